/* Choosing a baseline's views. */
#ifndef FDIV_MONITOR_CHOOSE_H
#define FDIV_MONITOR_CHOOSE_H

#include "ingest/windows.h"
#include "monitor/views.h"
#include "profile/groups.h"

typedef struct {
    const struct fdiv_profile *profile;
    const fdiv_sample *rows;     /* those that the profile counted; NULL if they are not at hand */
    const fdiv_windows *windows; /* of those rows; NULL if the length of a window is unknown */
    fdiv_span_of_rows every;     /* that length */
} fdiv_reference;

/* A reference while it is learnt. */
typedef struct {
    fdiv_reference reference;
    fdiv_baseline *baseline;
    size_t width;
    double **fine;         /* for each column, the effective rows in each of fdiv_fine_bins */
    fdiv_viewed_rows rows; /* all rows, or a profile's row sample, or none */
    fdiv_pair pair;        /* with all rows: their units */
    fdiv_effect *effects;  /* without: each column's design effect */
    fdiv_row_groups windows, parts; /* none unless ordinary variation may be learnt */
} fdiv_learning;

/* Fills the baseline's columns and views, with their bins but no scores. */
fdiv_status fdiv_choose_views(fdiv_job *job, fdiv_learning *self);

/* Until this call, the views of new values count the reference's rarest values as new. */
void fdiv_settle_new_values(const fdiv_learning *self);

#endif
