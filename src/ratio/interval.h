/* From a fit's figures to the default estimate's value and interval. docs/auto.md has the formula,
 * and `make tune` fits its constants.
 *
 * The formula works on one scale for all divergences: a divergence stands for the kl of a normal
 * shift that has that divergence. The root of that kl has a nearly constant standard error, and no
 * sum on the scale can leave a divergence's range. */
#ifndef FDIV_RATIO_INTERVAL_H
#define FDIV_RATIO_INTERVAL_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "inference/tuning.h"

/* All are doubles, which bench/tune.py keeps as an array. */
typedef struct {
    /* Of one divergence, on the common scale: */
    double seen, error;        /* the plug-in sum, and the standard error of its root */
    double variational;        /* E_P f'(r) + E_Q [f(r) - r f'(r)] */
    double least, least_error; /* the same with clipped ratios, and at most the variational form */
    double tail;         /* what `seen` gains by the log ratio of a far tail (ratio/tails.h) */
    double tail_rows;    /* the independent rows in that tail */
    double past;         /* what it gains by more nats on the rows past all of the other side */
    double at_least;     /* 1 where the divergence may be infinite, and otherwise 0 */
    double is_different; /* 1 where the evidence suffices at the confidence, and otherwise 0 */
    double t;            /* Student's quantile for the confidence */

    /* Of the fit, in nats of kl where they are sizes: */
    double evidence;
    double noise, most_noise; /* 1/N + 1/M, times the columns' mean and largest design effect */
    double rows;              /* the independent rows of the smaller side */
    double features;
    double mean_kl;        /* of both directions: the size of the difference that the critic sees */
    double variance;       /* of a fold's logit */
    double flexible_share; /* of the stack's held-out gain, which the flexible learners add */
    double moments;        /* the kl in the moments (ratio/moments.h) */
    double moments_seen;   /* the most of that which the critic accounts for */
    double terms;          /* the number of moments, measured or not */
} fdiv_figures;

double fdiv_to_common_scale(const fdiv_divergence *divergence, double mean);

/* Sets the value, the ends and `at_least`. */
void fdiv_find_interval(const fdiv_divergence *divergence, const fdiv_figures *at,
                        const fdiv_fitted *constants, fdiv_interval_estimate *estimate);

#endif
