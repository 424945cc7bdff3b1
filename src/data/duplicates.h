/* Rows that repeat another more often than chance explains, as after resampling.
 *
 * Independent rows of a coarse distribution tie too, but in two ways that duplicates do not. Their
 * ties fall on either side at random, where duplicates keep to one side or pair off across the
 * sides. And where values are rounded, rows that differ by one step are about twice as common as
 * rows that tie. */
#ifndef FDIV_DATA_DUPLICATES_H
#define FDIV_DATA_DUPLICATES_H

#include "data/pair.h"

/* Judges by a subsample, of `least` rows of each side or more. `original` is left NULL if there are
 * no duplicates, and else gets the first row that each one repeats, or itself. Rows are numbered
 * through P and then Q. */
fdiv_status fdiv_find_duplicates(fdiv_job *job, const fdiv_pair *pair, size_t least,
                                 uint32_t **original);

#endif
