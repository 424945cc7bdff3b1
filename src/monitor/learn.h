/* Learning a baseline from a reference. */
#ifndef FDIV_MONITOR_LEARN_H
#define FDIV_MONITOR_LEARN_H

#include "monitor/choose.h"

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
