/* A compander: a uniform quantiser after a monotone compression, which cuts the whole real line
 * into steps that are narrow near a centre and widen outward. */
#ifndef FDIV_KERNELS_COMPANDER_H
#define FDIV_KERNELS_COMPANDER_H

#include "kernels/dispatch.h"

#include <stddef.h>
#include <stdint.h>

/* Let y = (x - centre) * scale. Without octaves, x falls in step floor(steps / 2 (1 + y / (1 +
 * |y|))), which spends few steps well on a bell shape. With them, each side of the centre has so
 * many doublings of 1 + |y|, each cut evenly, as in the mu-law: that suits tails and peaks of any
 * kind. The step never decreases as x grows, and NaN falls in step number `steps`. */
typedef struct {
    double centre, scale;
    int32_t steps; /* even; with octaves, twice their number times a power of two */
    int32_t octaves;
} fdiv_compander;

enum { FDIV_BELL_VALUES = 64 };

/* A robust centre of some values, and their distances from it: the geometric mean and the largest.
 */
typedef struct {
    float centre, typical, farthest;
} fdiv_bell;

/* `steps` has room for `count` rounded up to FDIV_MAX_LANES. */
typedef struct {
    /* With octaves. */
    void (*quantise)(const fdiv_compander *compander, const double *x, size_t count,
                     int32_t *steps);
    /* Without octaves, for x that is never NaN and is padded as `steps` is. */
    void (*quantise_floats)(const fdiv_compander *compander, const float *x, size_t count,
                            int32_t *steps);
    /* The same, and adds 1 to the count of each x's step. */
    void (*count_floats)(const fdiv_compander *compander, const float *x, size_t count,
                         int32_t *steps, uint32_t *counts);
    /* The same, but adds each x's weight. */
    void (*weigh_floats)(const fdiv_compander *compander, const float *x, size_t count,
                         int32_t *steps, const int64_t *weights, int64_t *sums);
    /* Of the first `count` values, which have a spread near 1. The rest must be 0. */
    fdiv_bell (*fit_bell)(const float x[FDIV_BELL_VALUES], size_t count);
} fdiv_compander_kernels;

FDIV_DECLARE_KERNELS(compander)

#endif
