/* Sides that were saved with different precision: as float32, or as text with 6 to 15 digits. Where
 * values repeat, 1/3 and 0.333333 would seem to be two values, each on one side alone. */
#ifndef FDIV_INGEST_PRECISION_H
#define FDIV_INGEST_PRECISION_H

#include "data/pair.h"

/* What some values show of how they were saved. Both counts are INT_MAX at a double's precision. */
typedef struct {
    bool is_float;
    int digits, decimals;    /* the most that any value needs */
    bool has_fixed_decimals; /* those digits leave the largest value all those decimals */
} fdiv_precision;

fdiv_precision fdiv_precision_of(fdiv_type type, const double *values, size_t count);

/* Sets the column's `rounding` by `seen`, which is from few rows. Rounds copies of the
 * column as the less precise side was rounded, if that makes values of the two sides equal in a
 * sample of `most` rows, or if `rounds_always`. */
fdiv_status fdiv_match_precision(fdiv_job *job, fdiv_pair *pair, size_t column,
                                 const fdiv_precision seen[FDIV_SIDES], size_t most,
                                 bool rounds_always, bool *has_rounded);

/* Rounds a copy of a whole column as the less precise of two short parts of it was rounded. */
fdiv_status fdiv_match_precision_within(fdiv_job *job, fdiv_table *table, size_t column,
                                        const fdiv_rows parts[FDIV_SIDES]);

#endif
