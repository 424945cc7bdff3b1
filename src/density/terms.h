/* A model-based divergence as it is added up from its terms, with their errors. */
#ifndef FDIV_DENSITY_TERMS_H
#define FDIV_DENSITY_TERMS_H

#include "density/misfit.h"
#include "density/prepare.h"

/* Why models give no estimate. */
#define FDIV_TOO_WIDE "there are over 512 columns"
#define FDIV_TOO_FEW "the independent rows are too few"
#define FDIV_OUTSIDE "one sample reaches outside the other's range"
#define FDIV_SINGULAR "the rows lie on a curve or a surface, and have no density"
#define FDIV_POOR_FIT "no model fits the rows closely enough"
#define FDIV_HOLE "one sample has too few rows around the other"

typedef struct {
    double confidence, value;
    double variance, welch; /* the sum of each variance's square over its degrees of freedom */
    double below, above;    /* the sums of the squared allowances */
    double doubt;           /* the allowance for the optimism, which cancels as that does */
    bool has_ties;
    bool has_few_rows;     /* too few for an estimate; half as many can still check a finite one */
    bool checks_finite_kl; /* the caller sets it, where the classifier's interval is closed */
    const char *failure;
    /* What the kl may be, even if a late check fails. Where that is the check of P's model, the sum
     * is too low: any other density in P's place gives less (Gibbs's inequality). */
    double possible_kl;
} fdiv_terms;

void fdiv_add_variance(fdiv_terms *sum, double variance, double freedom);
void fdiv_allow(fdiv_terms *sum, double below, double above);
fdiv_interval_estimate fdiv_sum_up(const fdiv_terms *sum);

/* Prepares the rows of side `first` and of the other side or, with `x_width`, of the first alone.
 */
fdiv_status fdiv_read_points(fdiv_job *job, const fdiv_pair *pair, int first, size_t x_width,
                             fdiv_points *sides, fdiv_terms *sum, fdiv_prepared *prepared);

/* `misfit` stays as it is if the model fails before that is measured. */
fdiv_status fdiv_check_model(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                             double most_misfit, fdiv_terms *sum, fdiv_misfit *misfit);

/* Adds `sign` times E ln p. The model's log densities go to the rows' `terms`, and the corrections
 * to the sum. */
fdiv_status fdiv_add_negative_entropy(fdiv_job *job, const fdiv_density *model,
                                      const fdiv_points *points, double sign, double *terms,
                                      fdiv_terms *sum);

fdiv_status fdiv_add_mean(fdiv_job *job, const fdiv_points *points, const double *terms,
                          fdiv_terms *sum);

#endif
