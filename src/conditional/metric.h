/* The change in the mean of a column L, split as Oaxaca (1973) and Blinder (1973) split a wage gap.
 * With X the other columns and m(x) = E_Q[L | X = x],
 *
 *     E_P L - E_Q L = (E_P m - E_Q L) + (E_P L - E_P m) = mix + conditional.
 *
 * conditional/outcome.h estimates E_P m. */
#ifndef FDIV_CONDITIONAL_METRIC_H
#define FDIV_CONDITIONAL_METRIC_H

#include "data/pair.h"

typedef struct {
    double value, low, high;
} fdiv_mean_estimate;

typedef struct {
    /* Where P has no such column, `current` is E_P m, and `conditional` is unset. */
    bool is_predicted;
    fdiv_mean_estimate current, reference, mix, conditional;
    double outside;             /* the share of P that lies where Q has no rows */
    size_t lacking[FDIV_SIDES]; /* the rows that were left out, for want of a value */
} fdiv_metric_split;

/* For the pair's `keys.metric`. */
fdiv_status fdiv_split_metric(fdiv_job *job, const fdiv_pair *pair, double confidence,
                              fdiv_metric_split *split);

#endif
