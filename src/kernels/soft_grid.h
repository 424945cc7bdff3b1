/* The grid on which soft ranks are taken, for processors and GPUs alike.
 *
 * A slice's values are standardised, squashed into (-1, 1) and spread over evenly spaced nodes by
 * a cubic B-spline. From there on the cost does not depend on the number of rows. */
#ifndef FDIV_KERNELS_SOFT_GRID_H
#define FDIV_KERNELS_SOFT_GRID_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FDIV_SHARED static __device__ __forceinline__
#else
#define FDIV_SHARED static inline
#endif

enum {
    FDIV_NODE_RUN = 16, /* nodes come in whole runs */
    FDIV_MARGIN = 3,    /* nodes beyond each end: one for the spline, two for sharpening it */
    FDIV_KNEE = 2       /* z is squashed to z / (FDIV_KNEE + |z|) */
};

typedef struct {
    int order, nodes;
    const double *sigmoids;  /* of h - g steps at [nodes + g - h], for nodes g and h */
    const double *binomials; /* C(order, n) / FDIV_LIFT^order */
} fdiv_grid;

/* b_{n,K}(u) = binomials[n] (FDIV_LIFT (1 - u))^K (u / (1 - u))^n. With the lift, and u mirrored
 * where it is well above a half, every factor stays within a double up to K = 1024. */
#define FDIV_LIFT 1.5

FDIV_SHARED void fdiv_grid_fill_binomials(int order, double *binomials)
{
    double binomial = pow(FDIV_LIFT, -order);
    for (int n = 0; 2 * n <= order; n++) {
        binomials[n] = binomials[order - n] = binomial;
        binomial *= (double)(order - n) / (n + 1);
    }
}

/* Coefficient n, in the same basis, of the derivative of the polynomial with coefficients c. */
FDIV_SHARED double fdiv_grid_derivative(int order, const double *c, int n)
{
    return (n > 0 ? n * (c[n] - c[n - 1]) : 0) + (n < order ? (order - n) * (c[n + 1] - c[n]) : 0);
}

/* Cell c lies between nodes c + FDIV_MARGIN and c + FDIV_MARGIN + 1. */
FDIV_SHARED int fdiv_grid_cells(int nodes)
{
    return nodes - 2 * FDIV_MARGIN - 1;
}

/* Standardises a value as z = (value - centre) * unit. */
typedef struct {
    double centre, unit;
} fdiv_window;

/* What a pass over rows adds up. */
typedef struct {
    double sum[3];
} fdiv_sums;

/* How the loss responds to a window that was fitted under the weights of an earlier one: the
 * derivatives by its centre and by its spread, each over the total weight. */
typedef struct {
    fdiv_window earlier, fitted;
    double by_centre, by_spread;
} fdiv_refit;

#endif
