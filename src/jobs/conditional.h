/* The option `given`, for the estimate and the test. */
#ifndef FDIV_JOBS_CONDITIONAL_H
#define FDIV_JOBS_CONDITIONAL_H

#include "conditional/test.h"
#include "jobs/input.h"

/* Replaces the input's pair with one in which the given columns have `is_given`. */
fdiv_status fdiv_mark_given(fdiv_job *job, const fdiv_options *options, const fdiv_pair **pair);

/* Puts `given` and `outside`. */
void fdiv_put_given(fdiv_result *record, const fdiv_pair *pair, double outside);

/* Notes what could not be compared. */
fdiv_status fdiv_note_given(fdiv_job *job, const fdiv_conditional_outcome *outcome);

#endif
