/* Polynomials of a feature that are orthonormal on a sample, by the Stieltjes procedure. The kernel
 * `expand` of kernels/learning.h evaluates them. */
#ifndef FDIV_FEATURES_POLYNOMIALS_H
#define FDIV_FEATURES_POLYNOMIALS_H

#include "base/job.h"
#include "kernels/learning.h"

/* `count` is a multiple of FDIV_MAX_LANES, and the weights add up to 1. A feature with k distinct
 * values gets k - 1 polynomials, and the rest are 0. */
fdiv_status fdiv_polynomials_fit(fdiv_job *job, const float *x, const float *weights, size_t count,
                                 fdiv_polynomials *polynomials);

#endif
