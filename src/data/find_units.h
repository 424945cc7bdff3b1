/* Deciding a pair's units, for every job by the same rules. */
#ifndef FDIV_DATA_FIND_UNITS_H
#define FDIV_DATA_FIND_UNITS_H

#include "data/pair.h"
#include "options/options.h"

/* Hashing every row would take longer than a rank estimate does, and a few duplicates only widen
 * its interval a little. A critic or a permutation test can pick out even a few. */
typedef enum { FDIV_SEARCH_QUICKLY, FDIV_SEARCH_THOROUGHLY } fdiv_search_effort;

/* Sets the pair's units, with a note where they are not single rows: first the blocks, and then
 * each duplicate joins the unit of the row that it repeats. */
fdiv_status fdiv_find_units(fdiv_job *job, const fdiv_options *options, fdiv_search_effort effort,
                            fdiv_pair *pair);

/* The first step alone, for the first `sides` sides: blocks of `given` rows or, if that is 0, as
 * long as the rows' serial dependence needs. */
fdiv_status fdiv_find_blocks(fdiv_job *job, size_t given, int sides, fdiv_pair *pair);

/* The second step alone, without a note. */
fdiv_status fdiv_join_duplicates(fdiv_job *job, const fdiv_options *options,
                                 fdiv_search_effort effort, fdiv_pair *pair);

#endif
