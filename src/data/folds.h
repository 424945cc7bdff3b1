/* Folds for cross-fitting. A unit lies in one fold, so that a critic cannot score held-out rows by
 * having seen their neighbours or duplicates. */
#ifndef FDIV_DATA_FOLDS_H
#define FDIV_DATA_FOLDS_H

#include "base/random.h"
#include "data/units.h"

enum { FDIV_MOST_FOLDS = 256 };

typedef struct {
    const fdiv_units *units;
    size_t count;
    const uint8_t *of_unit; /* NULL where units are so many that their hashes share them evenly */
    uint64_t key;
} fdiv_folds;

/* Deals the units at random into `count` folds, which get even shares of each side. With few units
 * some folds stay empty. */
fdiv_status fdiv_folds_deal(fdiv_job *job, const fdiv_units *units, size_t count,
                            fdiv_folds *folds);

/* The same at no cost in time or memory, but the shares are even only where units are many. */
static inline fdiv_folds fdiv_folds_by_hash(uint64_t seed, const fdiv_units *units, size_t count)
{
    return (fdiv_folds){units, count, NULL, fdiv_random_stream(seed, "folds", 1).state};
}

static inline size_t fdiv_fold_of(const fdiv_folds *folds, int side, size_t row)
{
    size_t unit = fdiv_unit_of(&folds->units->side[side], row);
    return folds->of_unit ? folds->of_unit[unit]
                          : fdiv_random_below(&(fdiv_random){folds->key + unit}, folds->count);
}

#endif
