/* The steps of a network that are not matrix products, with units running along the lanes. Every
 * `width` is a multiple of FDIV_MAX_LANES. */
#ifndef FDIV_KERNELS_PERCEPTRON_H
#define FDIV_KERNELS_PERCEPTRON_H

#include "kernels/dispatch.h"

#include <stddef.h>

/* Unit u of row i is at[i * width + u], and likewise its slope. */
typedef struct {
    size_t rows, width;
    float *at, *slopes;
} fdiv_layer;

typedef struct {
    /* Replaces x by y (1 + y / sqrt(y^2 + 4)) / 2, for y = x + bias: SiLU with a cheaper gate. */
    void (*activate)(fdiv_layer layer, const float *bias);
    /* out[i] = the sum over u of weights[u] times unit u of row i */
    void (*read_out)(fdiv_layer layer, const float *weights, float *out);
    /* Multiplies the layer's slopes by `gradients`, and sums the products over rows. */
    void (*pull_back)(fdiv_layer layer, const float *gradients, float *bias_gradient);
} fdiv_perceptron_kernels;

FDIV_DECLARE_KERNELS(perceptron)

#endif
