/* Gathering a table's numbers, however they are held, into scaled float features. */
#ifndef FDIV_KERNELS_SCALING_H
#define FDIV_KERNELS_SCALING_H

#include "kernels/dispatch.h"
#include "kernels/layout.h"

typedef struct {
    fdiv_values values;
    double centre, scale;
    float *out;
} fdiv_scaled_column;

typedef struct {
    /* out[i] = (x - centre) * scale, kept within the limit and 0 for NaN, where x is in row
     * picks[first + i] or, without picks, first + i. */
    void (*scale)(const fdiv_scaled_column *columns, size_t width, const uint32_t *picks,
                  size_t first, size_t count, float limit);
} fdiv_scaling_kernels;

FDIV_DECLARE_KERNELS(scaling)

#endif
