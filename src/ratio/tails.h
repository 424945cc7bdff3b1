/* The rows of one side that lie in the other's far tail, where a classifier has too few rows to
 * learn the ratio from.
 *
 * Along a column or a direction, the other side's last rows are fitted by a normal tail, or by a
 * heavier Weibull tail (peaks over a threshold). Where that tail expects k of the other side's rows
 * further out, a row's depth is 1 - ln k. The far tail has the rows of positive depth. */
#ifndef FDIV_RATIO_TAILS_H
#define FDIV_RATIO_TAILS_H

#include "data/pair.h"

typedef struct {
    double rows;      /* effective, and less as many as the other side's rows there predict */
    double log_ratio; /* their mean in their own side's favour, by the fitted tail */
    double score;     /* their mean held-out score */
    double surplus;   /* its rows past the other side's last that no smooth end explains */
    double outside;   /* those that lie very deep, or past an end where the other side's crowd */
} fdiv_tail;

/* In the column of numbers in which the side reaches furthest past the other's last few rows.
 * `scores` has P's rows and then Q's. */
fdiv_status fdiv_tail_of_columns(fdiv_job *job, const fdiv_pair *pair, const float *scores,
                                 int side, fdiv_tail *tail);

/* Along the direction from the other side's mean to that of the rows which outscore all of it. */
fdiv_status fdiv_tail_of_direction(fdiv_job *job, const fdiv_pair *pair, const float *scores,
                                   int side, fdiv_tail *tail);

#endif
