/* "Do I have enough rows?": a learning curve, which is the estimate again on nested subsamples, and
 * for rank at other orders. */
#ifndef FDIV_JOBS_CURVE_H
#define FDIV_JOBS_CURVE_H

#include "jobs/method.h"

typedef struct fdiv_curve fdiv_curve;

/* Gives each divergence a curve that ends in its estimate on all rows. */
fdiv_status fdiv_trace_curves(fdiv_job *job, const fdiv_method *method,
                              const fdiv_method_input *input, const fdiv_method_estimate *estimates,
                              fdiv_curve **curves);

/* Puts `curve`, for the divergence with that index. */
void fdiv_put_curve(fdiv_result *record, const fdiv_options *options, const fdiv_curve *curves,
                    size_t index);

#endif
