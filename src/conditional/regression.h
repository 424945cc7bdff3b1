/* Regression by the density ratio's learners. With u the target scaled to [0, 1], the ratio of the
 * rows weighted by u to the same rows weighted by 1 - u is the odds of E[u | x], up to a constant.
 * A row stands on both sides of that pair, within one unit. */
#ifndef FDIV_CONDITIONAL_REGRESSION_H
#define FDIV_CONDITIONAL_REGRESSION_H

#include "data/pair.h"
#include "data/sorted.h"

/* Sorts a copy of the values, or of a subsample. */
fdiv_status fdiv_sort_copy(fdiv_job *job, const double *values, size_t count, fdiv_sorted *sorted);

/* The range of a side's weighted values without their tails, or with them if all the rest tie. */
typedef struct {
    double low, high;
} fdiv_bulk;

fdiv_status fdiv_find_bulk(fdiv_job *job, const double *values, const fdiv_side_units *units,
                           fdiv_bulk *bulk);

/* Learns from a target for each of Q's rows, clipped to its bulk. Sets a score that rises with the
 * target's mean, for P's rows, which may be none, and then for Q's, which are held out. */
fdiv_status fdiv_learn_regression(fdiv_job *job, const fdiv_pair *pair, const double *targets,
                                  double *scores);

#endif
