/* What the estimators have in common. */
#ifndef FDIV_JOBS_METHOD_H
#define FDIV_JOBS_METHOD_H

#include "data/pair.h"
#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "jobs/input.h"

typedef struct {
    const fdiv_pair *pair;
    const fdiv_options *options;
    fdiv_divergences divergences;
    fdiv_result **records; /* one for each divergence, for the method to fill */
} fdiv_question;

/* Starts each record with fdiv_put_estimate, then adds `estimand` and its own fields. */
typedef fdiv_status fdiv_method(fdiv_job *job, const fdiv_question *question);

fdiv_method fdiv_estimate_by_rank, fdiv_estimate_by_slices, fdiv_estimate_by_network,
    fdiv_estimate_by_auto;

/* Before and after a method: these make `records`, and put the fields that every estimate has. */
fdiv_status fdiv_open_records(fdiv_job *job, fdiv_question *question, fdiv_result *result);
void fdiv_close_records(const fdiv_job *job, const fdiv_question *question);

void fdiv_put_estimate(fdiv_result *record, const fdiv_divergence *divergence,
                       fdiv_interval_estimate figures);

#endif
