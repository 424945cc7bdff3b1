/* The grid on which soft ranks are taken, for processors and GPUs alike.
 *
 * A slice's values are standardised, squashed into (-1, 1) and spread over evenly spaced nodes by
 * a cubic B-spline. From there on the cost does not depend on the number of rows.
 * rank/bernstein.h averages the same basis over intervals, and so has no gradient by a row. */
#ifndef FDIV_KERNELS_SOFT_GRID_H
#define FDIV_KERNELS_SOFT_GRID_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FDIV_INLINE static __device__ __forceinline__
#else
#define FDIV_INLINE static inline
#endif

enum {
    FDIV_NODE_RUN = 16, /* nodes come in whole runs */
    FDIV_MARGIN = 3,    /* nodes beyond each end: one for the spline, two for deconvolving it */
    FDIV_KNEE = 2       /* z is squashed to z / (FDIV_KNEE + |z|) */
};

typedef struct {
    int order, nodes;
    const double *sigmoids;  /* of h - g steps at [nodes + g - h], for nodes g and h */
    const double *binomials; /* C(order, n) / FDIV_BASIS_FACTOR^order */
} fdiv_grid;

/* b_{n,K}(u) = binomials[n] (FDIV_BASIS_FACTOR (1 - u))^K (u / (1 - u))^n. With that factor, and u
 * mirrored where it is well above a half, every factor stays within a double up to K = 1024. */
#define FDIV_BASIS_FACTOR 1.5

FDIV_INLINE void fdiv_grid_fill_binomials(int order, double *binomials)
{
    double binomial = pow(FDIV_BASIS_FACTOR, -order);
    for (int n = 0; 2 * n <= order; n++) {
        binomials[n] = binomials[order - n] = binomial;
        binomial *= (double)(order - n) / (n + 1);
    }
}

/* Coefficient n, in the same basis, of the derivative of the polynomial with coefficients c. */
FDIV_INLINE double fdiv_grid_derivative(int order, const double *c, int n)
{
    return (n > 0 ? n * (c[n] - c[n - 1]) : 0) + (n < order ? (order - n) * (c[n + 1] - c[n]) : 0);
}

/* The spline's knot span s lies between nodes s + FDIV_MARGIN and s + FDIV_MARGIN + 1. */
FDIV_INLINE int fdiv_grid_spans(int nodes)
{
    return nodes - 2 * FDIV_MARGIN - 1;
}

/* Standardises a value as z = (value - centre) * scale. */
typedef struct {
    double centre, scale;
} fdiv_centre_scale;

/* What a pass over rows adds up. */
typedef struct {
    double sum[3];
} fdiv_sums;

/* How the loss responds to a fit that was made under the weights of an earlier fit: the
 * derivatives by its centre and by its spread, each over the total weight. */
typedef struct {
    fdiv_centre_scale earlier, fitted;
    double by_centre, by_spread;
} fdiv_refit;

#endif
