/* The mean that a target would have over P, if it depended on the columns X as it does in Q. The
 * estimate is doubly robust (augmented inverse probability weighting; Robins, Rotnitzky and Zhao,
 * 1994): with r = dP/dQ of X and m(x) = E_Q[target | x], both cross-fitted, it is
 *
 *     the mean of m over P's rows + the mean of r (target - m) over Q's.
 *
 * Least squares with the weights r makes the second term 0. One such fit calibrates the learners'
 * score, and a second undoes their shrinkage of linear effects and of labels. */
#ifndef FDIV_CONDITIONAL_OUTCOME_H
#define FDIV_CONDITIONAL_OUTCOME_H

#include "conditional/balance.h"

typedef struct {
    double value;
    double *influence; /* of each unit */
    double deviation;  /* of the target about m */
    double doubt;      /* the likely size of the bias, from extrapolation and from the error of r */
} fdiv_expected_mean;

/* `targets` are those of Q's rows, and every column of the pair has `is_given`. */
fdiv_status fdiv_expect_mean(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                             const double *targets, fdiv_expected_mean *mean);

#endif
