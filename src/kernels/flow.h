/* Transport's loops over particles. Arrays are padded to FDIV_MAX_LANES. */
#ifndef FDIV_KERNELS_FLOW_H
#define FDIV_KERNELS_FLOW_H

#include "kernels/dispatch.h"

#include <stdint.h>

/* Bins are even in value / (FDIV_FLOW_KNEE + |value|), so a fixed number covers any tail. */
enum { FDIV_FLOW_KNEE = 3 };

/* The proximal step's ranks, one for each of `count` levels, which is a multiple of FDIV_MAX_LANES
 * / 2. */
typedef struct {
    size_t count;
    const double *starts; /* U0 */
    const double *slopes; /* of D^(K) at the ranks */
    double order, curvature, size;
} fdiv_descent;

typedef struct {
    /* Turns each value into its position, from 0 to below `bins`, and counts it in its bin. */
    void (*count)(float *values, size_t rows, size_t bins, uint32_t *counts);
    /* Turns each position into what lies between the numbers at its bin's two edges. */
    void (*interpolate)(float *positions, size_t rows, const float *at_edges);
    /* Adds the moves, and noise of the given deviation, which `key` and the row decide. */
    void (*move)(float *values, const float *moves, size_t rows, float noise, uint32_t key);
    /* How far each rank lies between the numbers at its bin's two edges, from 0 to 1. It replaces
     * the rank. */
    void (*place_within)(const double *at_edges, const int32_t *bin_of, size_t count,
                         double *ranks);
    /* The move from each edge, from `first` on, to its place within another of the `bins`. */
    void (*find_moves)(size_t bins, size_t first, size_t count, const int32_t *bin_of,
                       const double *within, float *moves);
    /* One step of gradient descent. */
    void (*descend)(const fdiv_descent *descent, double *ranks);
} fdiv_flow_kernels;

FDIV_DECLARE_KERNELS(flow)

#endif
