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

/* ---- Transport ----------------------------------------------------------------------------- */

/* The points after `step` steps, row after row, and their sliced divergence from the target. */
typedef struct {
    size_t step, rows, width;
    const double *points;
    double divergence;
} fdiv_snapshot;

/* Sees step 0, each multiple of `every`, and the last; it cancels the job by returning nonzero. */
typedef struct {
    int (*look)(const fdiv_snapshot *snapshot, void *context);
    void *context;
    size_t every;
} fdiv_observer;

/* Moves the rows of `source`, or Gaussian noise if it is NULL, onto the target's distribution. The
 * result's `points` has an array for each column. `observer` may be NULL. */
fdiv_status fdiv_transport(const fdiv_sample *source, const fdiv_sample *target,
                           const fdiv_options *options, const fdiv_observer *observer,
                           fdiv_result **result, fdiv_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
