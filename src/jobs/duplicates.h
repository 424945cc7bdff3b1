/* Duplicates have two readings that no data can tell apart: they were resampled from fewer draws,
 * or each is a draw of its own. Estimates take the first, and their intervals cover both. */
#ifndef FDIV_JOBS_DUPLICATES_H
#define FDIV_JOBS_DUPLICATES_H

#include "data/pair.h"
#include "inference/estimate.h"

typedef fdiv_status fdiv_estimator(fdiv_job *job, const void *context, const fdiv_pair *pair,
                                   fdiv_interval_estimate *estimates);

/* Where the pair has `units_as_data`, makes the `count` estimates again with those units, and
 * stretches each interval over the second. Nothing else changes: no value, bound or `at_least`.
 * The estimator's memory and notes are dropped. A parallel task may call this if its estimator
 * makes no notes. */
fdiv_status fdiv_cover_duplicates_as_data(fdiv_job *job, const fdiv_pair *pair,
                                          fdiv_estimator *estimator, const void *context,
                                          size_t count, fdiv_interval_estimate *estimates);

#endif
