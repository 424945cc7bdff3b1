/* Quantising the whole real line into bins that are narrow near a centre and widen outward. */
#ifndef FDIV_KERNELS_SQUASH_H
#define FDIV_KERNELS_SQUASH_H

#include "kernels/dispatch.h"

#include <stddef.h>
#include <stdint.h>

/* Let y = (x - centre) * scale. Without octaves, x falls in bin floor(bins / 2 (1 + y / (1 +
 * |y|))), which spends few bins well on a bell shape. With them, each side of the centre has so
 * many doublings of 1 + |y|, each cut evenly, which suits tails and peaks of any kind. Bins never
 * decrease as x grows, and NaN falls in bin number `bins`. */
typedef struct {
    double centre, scale;
    int32_t bins; /* even; with octaves, twice their number times a power of two */
    int32_t octaves;
} fdiv_squash;

/* `bins` has room for `count` rounded up to FDIV_MAX_LANES. */
typedef struct {
    /* With octaves. */
    void (*bin)(const fdiv_squash *squash, const double *x, size_t count, int32_t *bins);
    /* Without octaves, for x that is never NaN and is padded as `bins` is. */
    void (*bin_floats)(const fdiv_squash *squash, const float *x, size_t count, int32_t *bins);
    /* The same, and adds 1 to the count of each x's bin. */
    void (*count_floats)(const fdiv_squash *squash, const float *x, size_t count, int32_t *bins,
                         uint32_t *counts);
} fdiv_squash_kernels;

FDIV_DECLARE_KERNELS(squash)

#endif
