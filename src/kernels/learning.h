/* What the learners of a log density ratio do to whole columns. Every `count` is a multiple of
 * FDIV_MAX_LANES. A row's `side` is its weight in P, minus its weight in Q, and 0 where it is to be
 * left out. */
#ifndef FDIV_KERNELS_LEARNING_H
#define FDIV_KERNELS_LEARNING_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stdint.h>

/* Feature f of row i is at[f * pitch + i]. */
typedef struct {
    const float *at;
    size_t pitch, width, count;
} fdiv_tile;

enum { FDIV_TILE = 256 }; /* the most rows that are mapped or scored in one call */

typedef struct {
    size_t first, count;
} fdiv_span;

static inline const float *fdiv_feature(fdiv_tile tile, size_t feature)
{
    return tile.at + feature * tile.pitch;
}

/* Some of the features. */
static inline fdiv_tile fdiv_tile_span(fdiv_tile tile, fdiv_span span)
{
    return (fdiv_tile){fdiv_feature(tile, span.first), tile.pitch, span.count, tile.count};
}

/* Up to FDIV_TILE rows from `first`. */
static inline fdiv_tile fdiv_tile_from(fdiv_tile tile, size_t first)
{
    size_t left = tile.count - first;
    return (fdiv_tile){tile.at + first, tile.pitch, tile.width,
                       left < FDIV_TILE ? left : FDIV_TILE};
}

/* Where a logistic fit stands: each row's logit of P, and minus the first and plus the second
 * derivative of its loss. */
typedef struct {
    size_t count;
    const float *side;
    float *logits, *residual, *weight;
} fdiv_logistic;

/* For a term t = a b: the sums of residual t, weight t and weight t^2. */
typedef struct {
    float slope, first, second;
} fdiv_term_sums;

/* Polynomials of t = x / sqrt(1 + x^2 / 2), which stays bounded in the tails. From p_0 = 1,
 *
 *     p_(k+1) = (slope t + shift) p_k - back p_(k-1),
 *
 * held within the limit. */
enum { FDIV_DEGREES = 8, FDIV_POLYNOMIAL_LIMIT = 6 };

typedef struct {
    float slope, shift, back;
} fdiv_recurrence;

typedef struct {
    fdiv_recurrence steps[FDIV_DEGREES];
} fdiv_polynomials;

/* A Student density's logarithm: constant - power ln(1 + distance / freedom), with
 * `freedom` its degrees of freedom. */
typedef struct {
    float constant, power, freedom;
} fdiv_student;

/* A layer of gated neurons. Each row has `neurons` outputs, a multiple of FDIV_MAX_LANES, and twice
 * as many sums: first every neuron's signal a, then every neuron's gate b. */
typedef struct {
    size_t rows, neurons;
    float *sums, *outputs;
} fdiv_layer;

/* The indicators that each row has set. Where most are 0, this sparse form is quicker to multiply.
 */
typedef struct {
    size_t slots;       /* for each row; 0 if the sparse form is not kept */
    uint32_t *features; /* [row][slot]: a feature's number plus 1, and then zeros */
    float value;        /* of an indicator that is set */
} fdiv_sparse_indicators;

typedef struct {
    /* Brings residuals and weights up to the logits, and gives the loss. */
    double (*refresh)(const fdiv_logistic *fit);
    fdiv_term_sums (*measure_term)(const fdiv_logistic *fit, const float *a, const float *b);
    /* Adds step (a b - mean) to the logits, and its first-order effect to the residuals. */
    void (*step_term)(const fdiv_logistic *fit, const float *a, const float *b, float mean,
                      float step);

    /* For each edge, sums the residuals and the weights of the rows whose x is not at or below it.
     * The edges are a multiple of 4. */
    void (*sum_above)(const fdiv_logistic *fit, const float *x, const float *edges, size_t count,
                      float *residuals, float *weights);

    float (*dot)(const float *a, const float *b, size_t count);
    /* out += factor a b */
    void (*add_product)(float *out, float factor, const float *a, const float *b, size_t count);
    /* out += factor a */
    void (*add_multiple)(float *out, float factor, const float *a, size_t count);

    /* Writes p_1 to p_degrees at x, as features that are `pitch` apart. */
    void (*expand)(const fdiv_polynomials *polynomials, size_t degrees, const float *x,
                   size_t count, float *out, size_t pitch);

    /* With a feature of ones after the tile's, adds the weighted sum of x_i x_j to
     * sums[i * (width + 1) + j], for j <= i. */
    void (*add_moments)(fdiv_tile tile, const float *weight, double *sums);

    /* The squared length of A (x - mean); `lower` holds A's lower triangle, row after row. */
    void (*distances)(fdiv_tile tile, const float *mean, const float *lower, float *out);
    void (*log_student)(fdiv_student law, const float *distances, size_t count, float *out);
    /* Turns each row's `components` logarithms, `count` apart, into shares, and gives the
     * logarithm of their total. */
    void (*softmax)(float *logs, size_t components, size_t count, float *log_total);

    /* Adds the product of the layer's rows of indicators with `weights`, which has as many numbers
     * for each feature as a row has sums, to the sums. Its transpose adds the sums to `weights`. */
    void (*add_sparse)(fdiv_layer layer, fdiv_sparse_indicators indicators, float *weights,
                       bool is_transposed);
    /* Adds the biases to the sums and gives a b / sqrt(1 + b^2): a product near 0, and linear far
     * out. Leaves the output's slopes in place of the sums. */
    void (*activate)(fdiv_layer layer, const float *biases);
    /* out[i] += the sum over n of weights[n] times output n of row i */
    void (*read_out)(fdiv_layer layer, const float *weights, float *out);
    /* Turns the slopes into the loss's gradient at the sums, given that which the next layer sends
     * to the outputs. Sets the gradients of the biases and of the weights to the score. */
    void (*backpropagate)(fdiv_layer layer, const float *from_next, const float *residuals,
                          const float *to_score, float *of_biases, float *of_to_score);
    /* Moves each weight `amount` nearer to 0, so that those which carry only noise stay there. */
    void (*soft_threshold)(float *weights, size_t count, float amount);

    /* Replaces FDIV_MAX_LANES interleaved series of `points` numbers, a power of two, with the
     * squared sizes of their discrete Fourier transforms. As many zeros must follow the series. */
    void (*power_spectra)(float *series, size_t points);
} fdiv_learning_kernels;

FDIV_DECLARE_KERNELS(learning)

#endif
