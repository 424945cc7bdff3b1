#include "ratio/learners/empirical_bayes.h"

#include "inference/tuning.h"

#include <math.h>

void fdiv_prior_posterior(fdiv_mixture_prior *prior, double values[FDIV_PRIOR_VARIANCES])
{
    double largest = values[0], total = 0;
    for (int s = 1; s < FDIV_PRIOR_VARIANCES; s++)
        largest = fmax(largest, values[s]);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        total += values[s] = prior->weights[s] * exp(values[s] - largest);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        prior->responsibilities[s] += values[s] /= total;
}

void fdiv_prior_update(fdiv_mixture_prior *prior)
{
    double total = 0, null = FDIV_TUNED(prior_null_count), other = FDIV_TUNED(prior_effect_count);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        total += prior->weights[s] = prior->responsibilities[s] + (s == 0 ? null : other);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++) {
        prior->weights[s] /= total;
        prior->responsibilities[s] = 0;
    }
}
