/* How much a feature tells of the side, by the score test for a step function on its quantiles:
 * with G the sum of a step's residuals and H that of its weights, the sum of (G^2 / H - 1) / 2. */
#ifndef FDIV_FEATURES_STEP_FUNCTIONS_H
#define FDIV_FEATURES_STEP_FUNCTIONS_H

#include "features/derived.h"
#include "kernels/learning.h"

enum { FDIV_MOST_STEPS = 32, FDIV_THIN_ROWS = 2048 };

/* The columns' values on some rows, and a logistic fit to those rows. */
typedef struct {
    fdiv_tile mapped;
    double *raw;  /* laid out like `mapped` */
    size_t rows;  /* without the padding */
    size_t steps; /* a multiple of 4; the last is for rows without a value */
    fdiv_logistic fit;
    fdiv_normal_scores *margins; /* of each column; one without knots is not yet fitted */
} fdiv_step_fit;

static inline fdiv_operand fdiv_step_operand(const fdiv_step_fit *of, size_t column)
{
    return (fdiv_operand){of->raw + column * of->mapped.pitch, fdiv_feature(of->mapped, column),
                          &of->margins[column]};
}

/* Starts the fit, given the rows' sides, at the share of P. */
fdiv_status fdiv_step_fit_start(fdiv_job *job, const float *side, fdiv_step_fit *of);

/* Up to FDIV_THIN_ROWS evenly spaced rows, with fewer steps. */
fdiv_status fdiv_step_fit_thin(fdiv_job *job, const fdiv_step_fit *all, fdiv_step_fit *thin);

void fdiv_step_evaluate(const fdiv_step_fit *on, const fdiv_formula *formula, float *out);

/* In nats. With `logits`, the step function is added to them. */
double fdiv_step_gain(fdiv_isa isa, const fdiv_step_fit *on, const float *x, float *logits);

/* Of up to `most` evenly spaced values. `room` holds twice as many. */
fdiv_sorted fdiv_sort_some_floats(const float *x, size_t count, size_t most, double *room);

#endif
