/* From the caller's samples to a pair, in which each row is still a unit of its own. */
#ifndef FDIV_INGEST_INGEST_H
#define FDIV_INGEST_INGEST_H

#include "data/pair.h"
#include "ingest/sample.h"

/* The pair lives in the job's arena and borrows from the samples. With `by`, `q` is NULL and the
 * sides are two groups of the rows of `p`. */
fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            fdiv_ingest_settings settings, fdiv_pair *pair);

/* One sample on its own, as both sides of a pair. `label` names it if it has no label. */
fdiv_status fdiv_pair_of_one(fdiv_job *job, const fdiv_sample *sample, const char *label,
                             fdiv_ingest_settings settings, fdiv_pair *pair);

#endif
