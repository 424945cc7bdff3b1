/* From an estimate of the mutual information and a critic to an interval for any divergence.
 *
 * For kl the variance at a true value I is about noise + c I, as that of a noncentral chi-squared
 * is, and the interval has every I within z such deviations of the estimate (a score interval).
 *
 * Other divergences take the distribution of the density ratio from the critic, by the plug-in sum
 * over paired and shuffled rows. That distribution is then narrowed by a power, or spread by an
 * independent binary variable, until its kl is the estimate's or that of an end of the interval. */
#ifndef FDIV_INFORMATION_SCORED_H
#define FDIV_INFORMATION_SCORED_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "information/pairing.h"

/* One of the terms that add up to the mutual information, in nats. */
typedef struct {
    double value;
    double merit;      /* less a penalty for its noise: only what exceeds 0 is taken for real */
    double unresolved; /* what a finer model would add to `value` */
    double allowance;  /* how much more than that it might add */
    double noise;      /* the variance that fitting adds, even to independent columns */
} fdiv_information_term;

typedef struct {
    fdiv_information_term total;
    bool at_least;
    double design_effect;     /* with the weights' */
    const fdiv_units *paired; /* the units of P before shuffling joined them */
    const fdiv_pairing *pairing;
    const float *scores;    /* ln dP/dQ at the rows of P and, if they are needed, of Q */
    const float *influence; /* each paired row's term in the estimate */
    double binned;          /* the part of the total whose ratios a histogram only outlines */
    const char *model;      /* its name in results */
} fdiv_scored;

/* Whether any of the divergences needs the scores of Q. */
bool fdiv_needs_shuffled_scores(fdiv_divergences divergences);

/* Sets all but the lower bounds. */
fdiv_status fdiv_scored_intervals(fdiv_job *job, const fdiv_scored *scored,
                                  fdiv_divergences divergences, double confidence,
                                  fdiv_interval_estimate *estimates);

/* The standard error of the weighted mean of a number for each of the side's rows. The units are
 * numbered below `count`. */
fdiv_status fdiv_error_of_mean(fdiv_job *job, const fdiv_side_units *units, size_t count,
                               const float *of_row, double *error);

/* The two-sided quantile for such an error. */
double fdiv_quantile_for(const fdiv_side_units *units, double confidence);

#endif
