/* The method `auto`, for the other jobs that fit a density ratio. */
#ifndef FDIV_JOBS_ESTIMATE_RATIO_H
#define FDIV_JOBS_ESTIMATE_RATIO_H

#include "jobs/method.h"
#include "jobs/readings.h"
#include "ratio/ratio.h"

/* Checks the options for `use`, and reads which divergences they ask for. */
fdiv_status fdiv_check_ratio_options(fdiv_job *job, const fdiv_options *options, const char *use,
                                     fdiv_divergences *divergences);

/* One interval for each of the input's divergences. */
fdiv_status fdiv_ratio_intervals(fdiv_job *job, const fdiv_method_input *input,
                                 const fdiv_ratio_fit *fit, fdiv_interval_estimate *intervals);

/* Puts the whole result of an estimate. Where `read`, the pair that the units were found for, has
 * duplicates, `refit` gives the intervals for their other reading. */
fdiv_status fdiv_put_ratio_estimates(fdiv_job *job, const fdiv_method_input *input,
                                     const fdiv_ratio_fit *fit, const fdiv_pair *read,
                                     fdiv_estimator *refit, const void *context,
                                     fdiv_result *result);

void fdiv_put_model_failure(fdiv_result *record, const fdiv_interval_estimate *estimate);

/* Puts `learners`. */
void fdiv_put_learners(fdiv_result *record, const fdiv_ratio_fit *fit);

#endif
