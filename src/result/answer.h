/* Running a job that ends in a result. */
#ifndef FDIV_RESULT_ANSWER_H
#define FDIV_RESULT_ANSWER_H

#include "options/options.h"
#include "result/result.h"

/* What most jobs are asked about. */
typedef struct {
    const fdiv_sample *p, *q;
} fdiv_samples;

/* Fills `result`, which starts as an empty record. */
typedef fdiv_status fdiv_answer(fdiv_job *job, const fdiv_options *options, void *asked,
                                fdiv_result *result);

/* As fdiv_run. `result` is left NULL unless all goes well. */
fdiv_status fdiv_run_answer(const fdiv_options *options, const char *layout, fdiv_answer *answer,
                            void *asked, fdiv_result **result, fdiv_error *error);

#endif
