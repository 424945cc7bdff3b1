/* Running a job that ends in a result. */
#ifndef FDIV_RESULT_RUN_H
#define FDIV_RESULT_RUN_H

#include "options/options.h"
#include "result/result.h"

/* The input of most jobs. */
typedef struct {
    const fdiv_sample *p, *q;
} fdiv_samples;

/* Fills `result`, which starts as an empty record. */
typedef fdiv_status fdiv_result_work(fdiv_job *job, const fdiv_options *options, void *context,
                                     fdiv_result *result);

/* As fdiv_run. `result` is left NULL unless all goes well. */
fdiv_status fdiv_run_for_result(const fdiv_options *options, const char *layout,
                                fdiv_result_work *work, void *context, fdiv_result **result,
                                fdiv_error *error);

#endif
