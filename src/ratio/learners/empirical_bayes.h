/* Empirical Bayes with a scale mixture of normals: each of many effects has the prior
 * sum_s w_s N(0, v_s), on a fixed grid of variances with v_0 = 0, and EM fits the weights w to the
 * effects. It suits a few large effects as well as many small ones. */
#ifndef FDIV_RATIO_LEARNERS_EMPIRICAL_BAYES_H
#define FDIV_RATIO_LEARNERS_EMPIRICAL_BAYES_H

enum { FDIV_PRIOR_VARIANCES = 8 };

typedef struct {
    double weights[FDIV_PRIOR_VARIANCES];
    double responsibilities[FDIV_PRIOR_VARIANCES]; /* summed over the effects */
} fdiv_mixture_prior;

/* The E step for one effect: replaces its log likelihood under each variance with that variance's
 * posterior probability, and adds these to the responsibilities. */
void fdiv_prior_posterior(fdiv_mixture_prior *prior, double values[FDIV_PRIOR_VARIANCES]);

/* The M step, with pseudo-counts that favour no effect. It also gives a zeroed prior its start. */
void fdiv_prior_update(fdiv_mixture_prior *prior);

#endif
