/* Polynomial moments of bins, and the banded products that turn them into a histogram. */
#ifndef FDIV_KERNELS_MOMENTS_H
#define FDIV_KERNELS_MOMENTS_H

#include "kernels/dispatch.h"

#include <stddef.h>

enum { FDIV_TERMS = 12 };

/* The bins that meet the range [low, high] of Q's counts, on which x runs from -1 to 1. Bin i
 * spreads its p[i + 1] - p[i] rows of P evenly from q[i] to q[i + 1], and only the part within the
 * range counts. Both arrays, and those written for each bin, have FDIV_MAX_LANES of slack. */
typedef struct {
    const double *p, *q;
    size_t count;
    double low, high;
} fdiv_stretch;

/* For each bin, its part of the mean of a polynomial, of the mean of another, and of the mean of
 * that other times a ramp that rises from 0 to 1 across the bin. */
typedef struct {
    double *first, *second, *ramped;
} fdiv_bin_means;

typedef struct {
    /* moments[k] = the sum of x^k over P's rows. */
    void (*gather)(const fdiv_stretch *stretch, double moments[FDIV_TERMS]);
    /* Adds to `means`, for the polynomials with these coefficients; the second's last is 0. */
    void (*average)(const fdiv_stretch *stretch, const double first[FDIV_TERMS],
                    const double second[FDIV_TERMS], fdiv_bin_means means);
    /* `rows` is FDIV_TERMS by `length`, a multiple of FDIV_MAX_LANES / 2. */
    void (*add_rows)(const double *rows, size_t length, const double weights[FDIV_TERMS],
                     double *sum);
    void (*dot_rows)(const double *rows, size_t length, const double *with,
                     double dots[FDIV_TERMS]);
} fdiv_moments_kernels;

FDIV_DECLARE_KERNELS(moments)

#endif
