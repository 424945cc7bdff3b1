/* Quantising the whole real line into bins that are narrow near a centre and widen outward. */
#ifndef FDIV_KERNELS_SQUASH_H
#define FDIV_KERNELS_SQUASH_H

#include "kernels/dispatch.h"

#include <stddef.h>
#include <stdint.h>

/* With y = (x - centre) * scale, x falls in bin floor(bins / 2 * (1 + y / (1 + |y|))), to within
 * float rounding. Bins never decrease as x grows, and NaN falls in bin number `bins`. */
typedef struct {
    double centre, scale;
    int32_t bins; /* even */
} fdiv_squash;

/* `bins` has room for `count` rounded up to FDIV_MAX_LANES. */
typedef struct {
    void (*bin)(const fdiv_squash *squash, const double *x, size_t count, int32_t *bins);
    /* For x that is never NaN, and is padded as `bins` is. */
    void (*bin_floats)(const fdiv_squash *squash, const float *x, size_t count, int32_t *bins);
    /* Adds 1 to the count of each x's bin. */
    void (*count_floats)(const fdiv_squash *squash, const float *x, size_t count, uint32_t *counts);
} fdiv_squash_kernels;

FDIV_DECLARE_KERNELS(squash)

#endif
