/* Duplicates have two readings that no data can tell apart: they were resampled from fewer draws,
 * or each is a draw of its own. Estimates take the first, and their intervals cover both. */
#ifndef FDIV_JOBS_DUPLICATES_H
#define FDIV_JOBS_DUPLICATES_H

#include "inference/estimate.h"
#include "jobs/input.h"

typedef fdiv_status fdiv_estimator(fdiv_job *job, const void *context, fdiv_input input,
                                   fdiv_interval_estimate *estimates);

/* Where the input has a second reading, makes the `count` estimates again under that, and
 * stretches each interval over the second. Nothing else changes: no value, bound or `at_least`.
 * The estimator's memory and notes are dropped. A parallel task may call this if its estimator
 * makes no notes. */
fdiv_status fdiv_cover_duplicates_as_data(fdiv_job *job, fdiv_input input,
                                          fdiv_estimator *estimator, const void *context,
                                          size_t count, fdiv_interval_estimate *estimates);

#endif
