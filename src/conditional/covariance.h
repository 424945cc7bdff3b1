/* The generalised covariance measure (Shah and Peters, 2020). With T 1 in P and 0 in Q, and
 * e(x) = E[T | X = x], a view h of the rows has the score
 *
 *     S = the sum over the rows of w (T - e) (h - E[h | X]).
 *
 * Its mean is 0 if the other columns given X are alike on both sides. The score is doubly robust:
 * its bias is the product of the errors of e and of E[h | X]. A wild bootstrap flips the signs of
 * whole units' terms, alike for all views, and permutation/combiner.h makes one test of them. */
#ifndef FDIV_CONDITIONAL_COVARIANCE_H
#define FDIV_CONDITIONAL_COVARIANCE_H

#include "conditional/adjustment.h"
#include "permutation/combiner.h"

/* What one run of the test leaves for the next, which has the same views under more adjustment. */
typedef struct {
    float *first_scores; /* standardised, in the views' order; the first run sets them */
    size_t runs;
    /* The view that stood out most, with its values before adjustment. */
    float best_score, *best_values;
    fdiv_view_family best_family;
    fdiv_view_name best_name;
} fdiv_covariance_history;

typedef struct {
    fdiv_covariance_history *history;
    const fdiv_adjustment *adjustment;
    fdiv_permutations draws; /* only their count, for the combiner */
    fdiv_combiner combiner;
    size_t groups;               /* of units, which share a sign */
    float *signs;                /* for each group, a lane for each draw */
    float *residuals;            /* w (T - e) */
    float *deficits[FDIV_SIDES]; /* times h^2: that side's expected term of the variance, less its
                                    own */
    float heaviest[FDIV_SIDES];
    /* The views that wait to be scored together. */
    size_t waiting, scored;
    fdiv_view_family families[FDIV_VIEWS_AT_ONCE];
    fdiv_view_name names[FDIV_VIEWS_AT_ONCE];
    float *views, *adjusted, *sums, *scores, *unit_sums;
} fdiv_covariance_test;

/* The test must stay where it is. */
fdiv_status fdiv_covariance_start(fdiv_job *job, const fdiv_adjustment *adjustment, size_t draws,
                                  fdiv_covariance_history *history, fdiv_covariance_test *test);

/* Gives the place for one more view, for the caller to fill at the sample's rows. */
float *fdiv_covariance_add(fdiv_covariance_test *test, fdiv_view_family family, size_t first,
                           size_t second);

fdiv_status fdiv_covariance_finish(fdiv_job *job, fdiv_covariance_test *test,
                                   fdiv_test_outcome *outcome);

#endif
