/* Transport's loops over particles. Arrays are padded to FDIV_MAX_LANES. */
#ifndef FDIV_KERNELS_FLOW_H
#define FDIV_KERNELS_FLOW_H

#include "kernels/dispatch.h"

#include <stdint.h>

/* Bins are even in value / (FDIV_FLOW_KNEE + |value|), so a fixed number covers any tail. */
enum { FDIV_FLOW_KNEE = 3 };

typedef struct {
    /* Turns each value into its position, from 0 to below `bins`, and counts it in its bin. */
    void (*count)(float *values, size_t rows, size_t bins, uint32_t *counts);
    /* Turns each position into what lies between the numbers at its bin's two edges. */
    void (*interpolate)(float *positions, size_t rows, const float *at_edges);
    /* Adds the moves, and noise of the given deviation, which `key` and the row decide. */
    void (*move)(float *values, const float *moves, size_t rows, float noise, uint32_t key);
} fdiv_flow_kernels;

FDIV_DECLARE_KERNELS(flow)

#endif
