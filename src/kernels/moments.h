/* Polynomial moments of cells, and the banded products that turn them into a histogram. */
#ifndef FDIV_KERNELS_MOMENTS_H
#define FDIV_KERNELS_MOMENTS_H

#include "kernels/dispatch.h"

#include <stddef.h>

enum { FDIV_TERMS = 12 };

/* The cells that meet the range [low, high] of Q's counts, on which x runs from -1 to 1. Cell c
 * spreads its p[c + 1] - p[c] rows of P evenly from q[c] to q[c + 1], and only the part within the
 * range counts. Both arrays, and those written for each cell, have FDIV_MAX_LANES of slack. */
typedef struct {
    const double *p, *q;
    size_t count;
    double low, high;
} fdiv_stretch;

/* For each cell, its part of the mean of a polynomial, of the mean of another, and of the mean of
 * that other times a ramp that rises from 0 to 1 across the cell. */
typedef struct {
    double *first, *second, *ramped;
} fdiv_cell_means;

typedef struct {
    /* moments[k] = the sum of x^k over P's rows. */
    void (*gather)(const fdiv_stretch *stretch, double moments[FDIV_TERMS]);
    /* Adds to `means`, for the polynomials with these coefficients; the second's last is 0. */
    void (*average)(const fdiv_stretch *stretch, const double first[FDIV_TERMS],
                    const double second[FDIV_TERMS], fdiv_cell_means means);
    /* Centres `values` on their mean under the weights before[c + 1] - before[c], where before[0]
     * is 0, and returns their variance. Both arrays have FDIV_MAX_LANES of slack. */
    double (*centre)(const double *before, size_t count, double *values);
    /* `rows` is FDIV_TERMS by `length`, a multiple of FDIV_MAX_LANES / 2. */
    void (*add_rows)(const double *rows, size_t length, const double weights[FDIV_TERMS],
                     double *sum);
    void (*dot_rows)(const double *rows, size_t length, const double *with,
                     double dots[FDIV_TERMS]);
} fdiv_moments_kernels;

FDIV_DECLARE_KERNELS(moments)

#endif
