/* Small dense matrices, row after row. */
#ifndef FDIV_BASE_ALGEBRA_H
#define FDIV_BASE_ALGEBRA_H

#include <stddef.h>

/* Turns the sums of the kernel add_moments into a mean and a full covariance, and gives the total
 * weight. Where that is 0, so are they. */
double fdiv_mean_and_covariance(const double *sums, size_t size, double *mean, double *covariance);

/* Replaces a positive definite S by the lower triangular A with A S A' = I, and gives ln det A. */
double fdiv_whiten(double *matrix, size_t size);

/* Leaves the eigenvalues of a symmetric matrix on its diagonal, and the eigenvectors in the rows of
 * `vectors`. `scratch` holds 2 size numbers. */
void fdiv_diagonalise(double *matrix, size_t size, double *vectors, double *scratch);

/* out = a b' */
void fdiv_times_transpose(const double *a, const double *b, size_t size, double *out);

#endif
