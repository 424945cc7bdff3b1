/* The Bernstein rank histogram of order K: H(n) = E_P b(n, K, F(X)) for n = 0..K, where F is Q's
 * distribution function and b(n, K, u) = C(K, n) u^n (1 - u)^(K - n). A bin that covers a range of
 * F counts with the mean of b over that range, so ties are no evidence of a difference.
 *
 * Histograms are held as ratios t(n) = (K + 1) H(n), which are all 1 when P = Q.
 *
 * K costs nothing for each row: [0, 1] is cut into pieces so narrow that every b is a polynomial of
 * low degree on each, and bins enter only through their moments on the pieces. */
#ifndef FDIV_RANK_BERNSTEIN_H
#define FDIV_RANK_BERNSTEIN_H

#include "bins/histogram.h"
#include "kernels/cumulative.h"
#include "kernels/moments.h"

typedef struct {
    double low, high;
    size_t first, length; /* the n whose b is not negligible here */
    double *rows;         /* those b, at each of the piece's nodes */
} fdiv_basis_piece;

/* All that depends on K alone. */
typedef struct {
    size_t order;
    size_t room; /* arrays with a number for each n need this many, the rest of them 0 */
    size_t piece_count;
    fdiv_basis_piece *pieces;
    double *variance;                            /* of (K + 1) b(n, K, U), for uniform U */
    double lagrange[FDIV_TERMS][FDIV_MAX_LANES]; /* of the nodes' polynomials: [power][node] */
    const fdiv_moments_kernels *kernels;
    const fdiv_cumulative_kernels *cumulative;
} fdiv_basis;

/* A precise basis is good to about 1e-12, and the other, at a third of the cost, to 1e-5. */
fdiv_status fdiv_basis_new(fdiv_job *job, size_t order, bool precise, fdiv_basis *basis);

void fdiv_rank_histogram(const fdiv_basis *basis, const fdiv_histogram *counts, double *ratios);

/* The same by direct summation. Slow, but a ratio of 1e-100 keeps its digits, which matters to an f
 * that is steep at 0. */
fdiv_status fdiv_rank_histogram_directly(fdiv_job *job, size_t order, const fdiv_histogram *counts,
                                         double *ratios);

/* The histogram with `shift` added to every rank, and without the rows that then leave [0, 1]. */
void fdiv_shifted_histogram(const fdiv_basis *basis, const fdiv_histogram *counts, double shift,
                            double *ratios);

/* The derivative of the sum of slopes[n] H(n) with respect to each bin's share of P and of Q.
 * `influence` and `scratch` each have a number for each bin and FDIV_MAX_LANES more. */
void fdiv_rank_histogram_influence(const fdiv_basis *basis, const fdiv_histogram *counts,
                                   const double *slopes, double *influence[FDIV_SIDES],
                                   double *scratch);

/* When P = Q, ratio n has the variance variance[n] (1/N + 1/M). Ties lower it. `scratch` holds
 * twice the basis's room. */
void fdiv_rank_histogram_variance(const fdiv_basis *basis, const fdiv_histogram *counts,
                                  double *variance, double *scratch);

#endif
