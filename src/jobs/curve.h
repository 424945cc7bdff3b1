/* "Do I have enough rows?": a learning curve, which is the estimate again on nested subsamples, and
 * for rank at other orders. */
#ifndef FDIV_JOBS_CURVE_H
#define FDIV_JOBS_CURVE_H

#include "jobs/method.h"

enum { FDIV_MOST_POINTS = 16 };

/* The estimate is on the scale that users see. */
typedef struct {
    size_t rows[FDIV_SIDES], order;
    double value, low, high;
} fdiv_curve_point;

typedef struct {
    fdiv_curve_point points[FDIV_MOST_POINTS];
    size_t count;
} fdiv_curve_series;

typedef struct {
    fdiv_curve_series by_rows, by_order;
    double wanted_half_width;
    double directions_error; /* the part of the last half-width that more rows do not reduce */
} fdiv_curve;

/* Gives each divergence a curve that ends in its estimate on all rows. */
fdiv_status fdiv_trace_curves(fdiv_job *job, const fdiv_method *method,
                              const fdiv_method_input *input, const fdiv_method_estimate *estimates,
                              fdiv_curve **curves);

/* Puts `curve`. */
void fdiv_put_curve(fdiv_result *record, const fdiv_curve *curve);

#endif
