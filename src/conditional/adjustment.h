/* Regression adjustment: a view h of the rows becomes h - E[h | X], for the given columns X. The
 * regression is by least squares, weighted by e (1 - e) for the propensity e, on a level for each
 * stratum and on terms of X: its features, functions of e, splines and products. The strata serve a
 * few columns of any shape, and the terms serve many. */
#ifndef FDIV_CONDITIONAL_ADJUSTMENT_H
#define FDIV_CONDITIONAL_ADJUSTMENT_H

#include "conditional/strata.h"

enum { FDIV_VIEWS_AT_ONCE = 16, FDIV_MOST_LEARNT = 6 };

typedef struct {
    fdiv_strata_settings strata;
    bool is_linear; /* the only terms are the features */
    /* Functions of X that the learners found, as scores for the rows. Each gets a spline. */
    const double *learnt[FDIV_MOST_LEARNT];
    size_t learnt_count;
} fdiv_adjustment_settings;

typedef struct {
    const fdiv_pooled_sample *sample;
    fdiv_strata strata;
    float *shares;       /* of each row, in its stratum's weight */
    size_t count, lanes; /* of terms, and that padded */
    float *terms;        /* less their means by stratum, term after term */
    float *weighted;     /* the same times the weights, row after row */
    double *whitening;   /* of their Gram matrix */
    double total_weight;
    bool lacks_features; /* the given columns have more than the rows can adjust for */
    double *sums;        /* these three are workspace */
    float *coefficients, *fitted;
} fdiv_adjustment;

fdiv_status fdiv_adjustment_fit(fdiv_job *job, const fdiv_pooled_sample *sample,
                                const fdiv_adjustment_settings *settings,
                                fdiv_adjustment *adjustment);

/* In place, for up to FDIV_VIEWS_AT_ONCE views that lie the sample's `pitch` apart. */
void fdiv_remove_fit(const fdiv_adjustment *adjustment, float *views, size_t count);

/* A row's share in its own fit; only roughly, where that is small. */
double fdiv_leverage(const fdiv_adjustment *adjustment, size_t row);

/* Turns a row's residual into the one that a fit without the row would leave, up to a limit. */
static inline double fdiv_leave_one_out_factor(const fdiv_adjustment *adjustment, size_t row)
{
    return 1 / fmax(1 - fdiv_leverage(adjustment, row), 0.25);
}

/* Removes the fit, and scales each view to a weighted variance of 1, or to 0 if X all but
 * determines the view. Unless NULL, `left` gets the share of each variance that was left. */
void fdiv_adjust(const fdiv_adjustment *adjustment, float *views, size_t count, double *left);

#endif
