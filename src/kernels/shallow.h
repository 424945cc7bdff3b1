/* A network with one hidden layer, on tiles of rows that run across the vector lanes:
 *
 *     g(x) = sum over neurons of outer[i] activation(inner[i] . x + bias[i]) + affine . x + offset
 */
#ifndef FDIV_KERNELS_SHALLOW_H
#define FDIV_KERNELS_SHALLOW_H

#include "base/numeric.h"
#include "kernels/dispatch.h"

#include <stdbool.h>

enum {
    FDIV_TILE_ROWS = 256,
    FDIV_TILE_PITCH = FDIV_TILE_ROWS + FDIV_MAX_LANES, /* odd in cache lines, to use every set */
    FDIV_NEURON_GROUP = 4
};

/* Weights and gradients are arrays of `count` floats. Neuron i's inner weight for feature j is at
 * j * pitch + i, and the other parts start where their fields say. */
typedef struct {
    size_t features, width;
    bool relu; /* sigmoid neurons, which have no affine term, if false */
    size_t pitch, bias, outer, affine, offset, count;
} fdiv_shallow;

static inline fdiv_shallow fdiv_shallow_shape(size_t features, size_t width, bool relu)
{
    size_t pitch = fdiv_round_up(width, FDIV_NEURON_GROUP), bias = features * pitch;
    size_t affine = bias + 2 * pitch, offset = affine + (relu ? features : 0);
    return (fdiv_shallow){features, width,  relu,
                          pitch,    bias,   bias + pitch,
                          affine,   offset, fdiv_round_up(offset + 1, FDIV_MAX_LANES)};
}

/* The floats of scratch that the kernels need. */
static inline size_t fdiv_shallow_scratch(const fdiv_shallow *shape)
{
    return (shape->width + 1) * FDIV_TILE_PITCH;
}

/* What training minimises: the mean of one term over P's rows plus that of another over Q's. */
typedef enum {
    FDIV_LOSS_KL,        /* -g, and e^g - 1 */
    FDIV_LOSS_CHI2,      /* -g, and g + g^2 / 4 */
    FDIV_LOSS_HELLINGER, /* -g, and g / (1 - g), with g no more than `cut` */
    FDIV_LOSS_TV,        /* -g, and g, with g no larger in size than `cut` */
    FDIV_LOSS_LOGISTIC   /* ln(1 + e^-g), and ln(1 + e^g) */
} fdiv_loss_kind;

typedef struct {
    fdiv_loss_kind kind;
    float cut;
} fdiv_shallow_loss;

/* Rows `first` to `end` - 1, where feature j of row n is x[j * pitch + n]. They lie within
 * FDIV_TILE_PITCH of a multiple of FDIV_MAX_LANES, and the rows up to such multiples are finite.
 * Unlike the learners' tile, this one may start between vectors, as a batch starts at any row. */
typedef struct {
    const float *x;
    size_t pitch, first, end;
} fdiv_shallow_tile;

typedef struct {
    /* Leaves g of each row at the returned place in `scratch`. */
    const float *(*score)(const fdiv_shallow *shape, const float *weights, fdiv_shallow_tile tile,
                          float *scratch);
    /* Adds the gradient of the sum of the rows' terms. Its sigmoid is good to 3e-4. */
    void (*learn)(const fdiv_shallow *shape, const float *weights, fdiv_shallow_tile tile,
                  fdiv_shallow_loss loss, bool on_q, float *scratch, float *gradient);
    /* Adds `share` times the sum of `count` consecutive gradients to `total`. */
    void (*add_gradients)(const fdiv_shallow *shape, const float *gradients, size_t count,
                          float share, float *total);
} fdiv_shallow_kernels;

FDIV_DECLARE_KERNELS(shallow)

#endif
