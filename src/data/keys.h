/* The columns that say what a row is, and are not compared. */
#ifndef FDIV_DATA_KEYS_H
#define FDIV_DATA_KEYS_H

#include "base/sides.h"
#include "data/values.h"

/* Equal keys are equal numbers, on both sides alike, and NaN is a missing one. */
typedef struct {
    const char *name;               /* NULL if there is no such key */
    fdiv_values values[FDIV_SIDES]; /* without `data` on a side that lacks it */
} fdiv_key;

typedef struct {
    fdiv_key cluster;
    fdiv_key chain, time; /* never missing; the rows' order is by chain, and then by time */
    fdiv_key weights;     /* finite and not negative, and some are above 0 */
    fdiv_key metric;      /* as numbers; alone among the keys, it may be compared as well */
    /* Without `cluster`: columns of identifiers or dates whose values repeat. One that is compared
     * has the very pointer to its column's name. */
    const fdiv_key *candidates;
    size_t candidate_count;
} fdiv_keys;

#endif
