/* Matrix products, on features that run along rows. */
#ifndef FDIV_KERNELS_PRODUCT_H
#define FDIV_KERNELS_PRODUCT_H

#include "kernels/dispatch.h"

/* out[i][n] = sum over k of left[i][k] * right[k][n], for i < height, k < depth and n < length.
 * `left` may have any steps, so it can be a transpose. `length` is a multiple of FDIV_MAX_LANES.
 * Every n gets the same arithmetic, so equal columns of `right` give equal results. */
typedef struct {
    size_t height, depth, length;
    const float *left;
    size_t left_pitch, left_step;
    const float *right;
    size_t right_pitch;
    float *out;
    size_t out_pitch;
} fdiv_product;

enum { FDIV_HADAMARD_SIZE = 16 };

typedef struct {
    void (*multiply)(const fdiv_product *product);
    /* In place, over that many rows: row k becomes the sum over i of factors[i * step] times row i,
     * negated where i and k share an odd number of bits. `length` is as above. */
    void (*hadamard)(float *rows, size_t pitch, size_t length, const float *factors, size_t step);
} fdiv_product_kernels;

FDIV_DECLARE_KERNELS(product)

#endif
