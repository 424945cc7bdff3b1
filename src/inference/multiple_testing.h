/* Step-down adjustments of p-values. Both hold the family-wise error rate, however the tests depend
 * on each other. Tests are ordered from the strongest, and an adjusted p-value is raised to the
 * largest before it. */
#ifndef FDIV_INFERENCE_MULTIPLE_TESTING_H
#define FDIV_INFERENCE_MULTIPLE_TESTING_H

#include "base/job.h"

/* Holm (1979), in place: the k-th least of m p-values is multiplied by m - k + 1. */
fdiv_status fdiv_adjust_holm(fdiv_job *job, double *pvalues, size_t tests);

/* The share of `count` statistics, one for each permutation, that reach `observed`, rounding aside.
 */
double fdiv_permutation_pvalue(const float *statistics, size_t count, float observed);

/* Westfall and Young's (1993) max-T, from statistics[test * pitch + permutation], the observed one
 * first: a test is held against the maximum of itself and all weaker tests. Unlike Holm's method,
 * this is not coarse for many tests, and costs nothing for tests that repeat each other. */
fdiv_status fdiv_adjust_westfall_young(fdiv_job *job, const float *statistics, size_t pitch,
                                       size_t permutations, size_t tests, double *pvalues);

#endif
