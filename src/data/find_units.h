/* Deciding a pair's units, for every job by the same rules. */
#ifndef FDIV_DATA_FIND_UNITS_H
#define FDIV_DATA_FIND_UNITS_H

#include "data/pair.h"
#include "options/options.h"

/* Hashing every row would take longer than a rank estimate does, and a few duplicates only widen
 * its interval a little. A critic or a permutation test can pick out even a few, and needs a
 * thorough search. Either may be joined with the other flags. */
typedef enum {
    FDIV_SEARCH_QUICKLY = 0,
    FDIV_SEARCH_THOROUGHLY = 1,
    FDIV_SEARCH_BY_COLUMN = 2,    /* also finds `column_units` */
    FDIV_SEARCH_Q_IS_SHUFFLE = 4, /* of P, and only shows what ties chance makes */
    FDIV_SEARCH_TIES_ARE_DATA = 8 /* no row is a duplicate */
} fdiv_search_effort;

/* Sets the pair's units and weights, with a note for what the options did not say. The units are
 * the clusters or blocks that are given, or else those with the largest design effect that are
 * found; and each duplicate joins the unit of the row that it repeats. A compared column that turns
 * out to be the clusters' key is set aside. A side without rows is left out. */
fdiv_status fdiv_find_units(fdiv_job *job, const fdiv_options *options, fdiv_search_effort effort,
                            fdiv_pair *pair);

/* The weights, and the units that `cluster` or `block` gives, with no search. */
fdiv_status fdiv_take_given_units(fdiv_job *job, const fdiv_options *options, fdiv_pair *pair);

#endif
