/* The empirical Bayes prior of a surface's terms. The term of degrees a and b has the z-score
 *
 *     z_ab ~ N(0, 1 + s w_ab).
 *
 * Each pair of columns draws its scale s from a grid that includes 0, so a pair enters as a whole.
 * All pairs share the shape w, so terms that are too weak to show in one pair show in many. */
#ifndef FDIV_RATIO_LEARNERS_SURFACE_PRIOR_H
#define FDIV_RATIO_LEARNERS_SURFACE_PRIOR_H

#include "ratio/learners/learner.h"

/* The term of degrees a and b, each from 1, has the number (a - 1) FDIV_DEGREES + b - 1. */
enum { FDIV_SURFACE_TERMS = FDIV_DEGREES * FDIV_DEGREES };

typedef struct {
    uint32_t columns[2];
    float squares[FDIV_SURFACE_TERMS];      /* of the z-scores */
    double posterior[FDIV_PRIOR_VARIANCES]; /* of each scale */
} fdiv_column_pair;

typedef struct {
    fdiv_isa isa;
    fdiv_mixture_prior scales;
    double smooth[FDIV_SURFACE_TERMS]; /* the shape before any pair is seen */
    /* Under each scale: every term's s w / (1 + s w), and the sum of ln(1 + s w). */
    float shares[FDIV_PRIOR_VARIANCES][FDIV_SURFACE_TERMS];
    double log_determinants[FDIV_PRIOR_VARIANCES];
} fdiv_surface_prior;

void fdiv_surface_prior_start(fdiv_isa isa, fdiv_surface_prior *prior);

/* A few iterations of EM, which also set the pairs' posteriors. */
void fdiv_surface_prior_fit(fdiv_surface_prior *prior, fdiv_column_pair *pairs, size_t count);

void fdiv_surface_posterior(const fdiv_surface_prior *prior, fdiv_column_pair *pair);

/* The posterior mean of a term's coefficient, as a share of its estimate. */
double fdiv_surface_shrinkage(const fdiv_surface_prior *prior, const fdiv_column_pair *pair,
                              size_t term);

#endif
