/* From the caller's samples to a pair, in which each row is still a unit of its own. */
#ifndef FDIV_INGEST_INGEST_H
#define FDIV_INGEST_INGEST_H

#include "data/pair.h"
#include "options/options.h"

/* The pair lives in the job's arena and borrows from the samples. With the option `by`, `q` is
 * NULL and the sides are two groups of the rows of `p`. */
fdiv_status fdiv_pair_match(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                            const fdiv_options *options, fdiv_pair *pair);

/* Likewise, but a column that cannot be read is set aside as `failed`, while any other remains. */
fdiv_status fdiv_pair_match_leniently(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                      const fdiv_options *options, fdiv_pair *pair);

/* One sample on its own, as both sides of a pair. `label` names it if it has no label. */
fdiv_status fdiv_pair_of_one(fdiv_job *job, const fdiv_sample *sample, const char *label,
                             const fdiv_options *options, fdiv_pair *pair);

#endif
