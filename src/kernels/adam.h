/* One step of Adam (Kingma and Ba, 2015), with clipping and Polyak averaging of the weights:
 * weight -= rate m / (sqrt(v) + epsilon), with m and v the bias-corrected moments. */
#ifndef FDIV_KERNELS_ADAM_H
#define FDIV_KERNELS_ADAM_H

#include "kernels/dispatch.h"

/* Every array holds `count` numbers, a multiple of FDIV_MAX_LANES. */
typedef struct {
    size_t count;
    float *weights;
    float *first, *second; /* the gradient's moments: zero at the start, like `steps` */
    size_t steps;
    const float *limits; /* if not NULL, each weight is clipped to this size */
    float *average;      /* if not NULL, it moves the share `averaging` of the way to the weights */
    float averaging;
} fdiv_adam;

typedef struct {
    /* Moves against the gradient. */
    void (*descend)(fdiv_adam *adam, const float *gradient, float rate);
} fdiv_adam_kernels;

FDIV_DECLARE_KERNELS(adam)

#endif
