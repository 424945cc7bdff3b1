/* The method `auto`, for the other jobs that fit a density ratio. */
#ifndef FDIV_JOBS_ESTIMATE_RATIO_H
#define FDIV_JOBS_ESTIMATE_RATIO_H

#include "jobs/method.h"
#include "ratio/ratio.h"

/* Checks the options for `use`, and reads which divergences they ask for. */
fdiv_status fdiv_check_ratio_options(fdiv_job *job, const fdiv_options *options, const char *use,
                                     fdiv_divergences *divergences);

/* Puts the whole result of an estimate. */
fdiv_status fdiv_put_ratio_estimates(fdiv_job *job, const fdiv_method_input *input,
                                     const fdiv_ratio_fit *fit, fdiv_result *result);

/* Puts `learners`. */
void fdiv_put_learners(fdiv_result *record, const fdiv_ratio_fit *fit);

#endif
