/* The steps of a gated network that are not matrix products, with neurons running along the lanes.
 */
#ifndef FDIV_KERNELS_PERCEPTRON_H
#define FDIV_KERNELS_PERCEPTRON_H

#include "kernels/dispatch.h"

#include <stddef.h>

/* Each row has `neurons` outputs, a multiple of FDIV_MAX_LANES, and twice as many sums: first every
 * neuron's signal a, then every neuron's gate b. */
typedef struct {
    size_t rows, neurons;
    float *sums, *outputs;
} fdiv_layer;

typedef struct {
    /* Adds the biases to the sums and gives a b / sqrt(1 + b^2): a product near 0, and linear far
     * out. Leaves the output's slopes in place of the sums. */
    void (*activate)(fdiv_layer layer, const float *biases);
    /* out[i] += the sum over n of weights[n] times output n of row i */
    void (*read_out)(fdiv_layer layer, const float *weights, float *out);
    /* Turns the slopes into the gradient at the sums, given that at the outputs, and totals it. */
    void (*backpropagate)(fdiv_layer layer, const float *gradient, float *totals);
} fdiv_perceptron_kernels;

FDIV_DECLARE_KERNELS(perceptron)

#endif
