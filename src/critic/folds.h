/* Splitting rows so that a critic cannot score held-out rows by memory. Rows are numbered through
 * both sides, P's first. */
#ifndef FDIV_CRITIC_FOLDS_H
#define FDIV_CRITIC_FOLDS_H

#include "table/pair.h"

/* A unit is a set of rows that counts as independent of all others: usually one row, or else a run
 * of `block` rows, or a row with its copies on either side. */
typedef struct {
    size_t count;
    uint32_t *of_row;
    size_t copies;                /* rows that joined the unit of an equal row */
    size_t most_rows[FDIV_SIDES]; /* of each side, in one unit */
    bool span_sides;              /* some unit has rows of both */
} fdiv_units;

fdiv_status fdiv_units_find(fdiv_job *job, const fdiv_pair *pair, fdiv_units *units);

/* Sets `most_rows` and `span_sides`, for units that were made in some other way. */
fdiv_status fdiv_units_measure(fdiv_job *job, const fdiv_pair *pair, fdiv_units *units);

/* Deals whole units at random into `folds` folds, at most 256, which get even shares of each side.
 * With few units some folds stay empty. */
fdiv_status fdiv_folds_deal(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units,
                            size_t folds, uint8_t **fold_of_row);

#endif
