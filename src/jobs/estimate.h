/* Writing estimates to a result, for every job that gives one. */
#ifndef FDIV_JOBS_ESTIMATE_H
#define FDIV_JOBS_ESTIMATE_H

#include "jobs/curve.h"

/* Puts `value`, `interval` and `lower_bound`. */
void fdiv_put_estimate(fdiv_result *record, const fdiv_divergence *divergence,
                       fdiv_interval_estimate estimate);

/* Puts the whole result of an estimate. `curves` has one for each divergence, or is NULL. */
fdiv_status fdiv_put_estimates(fdiv_job *job, const fdiv_method *method,
                               const fdiv_method_input *input,
                               const fdiv_method_estimate *estimates, const fdiv_curve *curves,
                               fdiv_result *result);

#endif
