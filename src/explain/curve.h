/* A curve through the residuals of a model of the sides, along one column's bins. It is either an
 * effect for each bin, or the first terms of a cosine series in the rank, as in Neyman's smooth
 * test. */
#ifndef FDIV_EXPLAIN_CURVE_H
#define FDIV_EXPLAIN_CURVE_H

#include "explain/evidence.h"

/* Gives each bin's effect under the curve that gains most beyond its cost, and returns that cost in
 * nats. */
double fdiv_fit_residual_curve(const fdiv_side_model *model, const fdiv_pooled_column *column,
                               float effects[FDIV_BYTE_BINS]);

#endif
