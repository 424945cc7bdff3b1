/* The rank divergence as something to minimise: a differentiable loss, and transport. */
#ifndef FDIV_LOSS_H
#define FDIV_LOSS_H

#include "fdiv.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- The differentiable loss --------------------------------------------------------------- */

/* Two matrices of one type, each row after row with no gaps, and where the answers go. */
typedef struct {
    fdiv_type type;
    size_t width, x_rows, y_rows;
    const void *x, *y;
    void *value;           /* one number of the same type */
    void *grad_x, *grad_y; /* shaped as x and y; NULL where not wanted */
    uint64_t draw;         /* each draw has directions of its own: count the steps in it */
} fdiv_batches;

/* The sliced soft-rank divergence of x from y, and its gradient. */
fdiv_status fdiv_loss(const fdiv_batches *batches, const fdiv_options *options, fdiv_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
