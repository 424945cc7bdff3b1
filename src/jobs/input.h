/* What a job compares: reading it, and describing it in the result. */
#ifndef FDIV_JOBS_INPUT_H
#define FDIV_JOBS_INPUT_H

#include "data/find_units.h"
#include "result/run.h"

/* Two samples of rows as a pair, with its units. */
fdiv_status fdiv_read_pair(fdiv_job *job, const fdiv_samples *samples, const fdiv_options *options,
                           fdiv_search_effort effort, fdiv_pair *pair);

/* Puts what was compared: `samples`, `rows`, `columns`, `ignored`, `missing` and `block`. */
void fdiv_put_pair(fdiv_result *record, const fdiv_pair *pair);

#endif
