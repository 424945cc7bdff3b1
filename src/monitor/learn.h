/* Learning a baseline from a reference. */
#ifndef FDIV_MONITOR_LEARN_H
#define FDIV_MONITOR_LEARN_H

#include "ingest/windows.h"
#include "monitor/baseline.h"
#include "profile/batch.h"

typedef struct {
    const struct fdiv_profile *profile;
    const fdiv_sample *rows;     /* those that the profile counted; NULL if they are not at hand */
    const fdiv_windows *windows; /* of those rows; NULL if the length of a window is unknown */
    fdiv_span_of_rows every;     /* that length */
} fdiv_reference;

/* The baseline lives in the job's arena, and borrows the profile's frame. */
fdiv_status fdiv_learn_baseline(fdiv_job *job, const fdiv_options *options,
                                fdiv_reference reference, fdiv_baseline *baseline);

/* Reads all the columns of a profile's frame, and its keys, leniently. */
fdiv_status fdiv_read_like(fdiv_job *job, const fdiv_options *options,
                           const struct fdiv_profile *profile, const fdiv_sample *rows,
                           fdiv_batch *batch);

/* 0 for a whole window, and near 1 for one of FDIV_WINDOW_PARTS of it. */
double fdiv_shortness(const fdiv_baseline *baseline, const fdiv_window *window);

#endif
