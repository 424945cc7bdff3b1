/* The density ratio r = dP/dQ of the given columns X alone, which is the propensity score
 * (Rosenbaum and Rubin, 1983) on another scale, and the weights that balance X between the sides.
 */
#ifndef FDIV_CONDITIONAL_BALANCE_H
#define FDIV_CONDITIONAL_BALANCE_H

#include "data/pair.h"

typedef struct {
    double *log_ratios;      /* held out, for P's rows and then Q's */
    double rows[FDIV_SIDES]; /* Kish's effective rows, N and M */
    double edge;             /* the log ratio past which Q has hardly any rows */
    double unsupported; /* the share of P past a point where Q ends, and does not just thin out */
    double outside;     /* the share of P past all of Q's rows, for either reason */
} fdiv_balance;

/* The columns that have `is_given`. */
fdiv_status fdiv_select_given(fdiv_job *job, const fdiv_pair *pair, fdiv_pair *given);

/* `given` has only the given columns. */
fdiv_status fdiv_balance_fit(fdiv_job *job, const fdiv_pair *given, fdiv_balance *balance);

/* A row's share of its side's weight. */
static inline double fdiv_share_of(const fdiv_side_units *units, size_t row)
{
    return fdiv_weight_of(units, row) / (double)units->rows;
}

/* The chance that a row with these values of X is from P. */
static inline double fdiv_propensity(const fdiv_balance *balance, size_t row)
{
    return 1 / (1 + balance->rows[FDIV_Q] / balance->rows[FDIV_P] * exp(-balance->log_ratios[row]));
}

/* The ratio, truncated so that no row of Q outweighs the rest (Ionides, 2008). */
double fdiv_truncated_ratio(const fdiv_balance *balance, size_t row);

/* The pair with each row's weight multiplied by its factor; P's factors come first. Each side must
 * keep some weight. */
fdiv_status fdiv_pair_reweigh(fdiv_job *job, const fdiv_pair *pair, const double *factors,
                              fdiv_pair *weighted);

#endif
