/* A pair with fewer rows. */
#ifndef FDIV_TABLE_SUBSET_H
#define FDIV_TABLE_SUBSET_H

#include "table/pair.h"

/* A copy of the given rows of each side. */
fdiv_status fdiv_pair_take(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows rows[FDIV_SIDES],
                           fdiv_pair *subset);

/* A copy of one in `divisor` of each side's blocks, at random and in their order. With the same
 * seed, a larger divisor gives a subset of a smaller one's rows. */
fdiv_status fdiv_pair_subset(fdiv_job *job, const fdiv_pair *pair, size_t divisor,
                             fdiv_pair *subset);

#endif
