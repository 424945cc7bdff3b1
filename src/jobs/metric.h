/* The option `metric`: the split of the change in one column's mean. */
#ifndef FDIV_JOBS_METRIC_H
#define FDIV_JOBS_METRIC_H

#include "data/pair.h"
#include "options/options.h"
#include "result/result.h"

/* Puts `metric`, which is nothing without the option. The pair is the one that was read. */
fdiv_status fdiv_put_metric(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                            fdiv_result *result);

#endif
