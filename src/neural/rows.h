/* Both samples as the shallow network trains on them: scaled into a box, and shuffled once, fold by
 * fold, so that a batch is a run of neighbours. */
#ifndef FDIV_NEURAL_ROWS_H
#define FDIV_NEURAL_ROWS_H

#include "base/random.h"
#include "data/folds.h"
#include "features/map.h"
#include "kernels/shallow.h"

/* Rows are dealt into groups that are independent of each other, which gives a value its variance.
 * Group g belongs to fold g modulo the number of folds. */
enum { FDIV_SHALLOW_GROUPS = 100, FDIV_SHALLOW_FOLDS = 20 };

typedef struct {

    size_t starts[FDIV_SHALLOW_FOLDS + 1]; /* of the folds, in the shuffled order */
    float *x;                              /* the features, or NULL if they would be too large */
    size_t pitch;
    uint32_t *order; /* without `x`: the table's rows, in the shuffled order */
} fdiv_shuffled;

typedef struct {
    const fdiv_pair *pair;
    fdiv_feature_map encoding;
    bool linear; /* the box is [0, 1]; if not, each column of numbers is tamed into a centred one */
    double radius; /* no feature is larger in size */
    fdiv_folds groups;
    size_t folds;
    fdiv_shuffled side[FDIV_SIDES];
} fdiv_shallow_rows;

/* `count` folds from `first` on, going round from the last to fold 0. */
typedef struct {
    size_t first, count;
} fdiv_fold_range;

/* The same for one side's shuffled rows. */
typedef struct {
    size_t first, count;
} fdiv_arc;

/* Rows that are not `split` form one fold, and are scaled linearly. */
fdiv_status fdiv_shallow_rows_prepare(fdiv_job *job, const fdiv_pair *pair, bool split,
                                      fdiv_shallow_rows *rows);

static inline uint32_t fdiv_shallow_group(const fdiv_shallow_rows *rows, int side, size_t row)
{
    return (uint32_t)fdiv_fold_of(&rows->groups, side, row);
}

static inline size_t fdiv_shallow_fold(const fdiv_shallow_rows *rows, int side, size_t row)
{
    return rows->folds <= 1 ? 0 : fdiv_shallow_group(rows, side, row) % (uint32_t)rows->folds;
}

fdiv_arc fdiv_shallow_arc(const fdiv_shallow_rows *rows, int side, fdiv_fold_range range);

/* Scratch for one thread to run a network of this shape on these rows. */
typedef struct {
    float *features, *hidden;
} fdiv_shallow_room;

fdiv_status fdiv_shallow_room_new(fdiv_job *job, const fdiv_shallow *shape,
                                  fdiv_shallow_room *room);

/* A tile of up to FDIV_TILE_ROWS of the table's own rows. */
fdiv_shallow_tile fdiv_shallow_encode(const fdiv_shallow_rows *rows, int side, fdiv_rows which,
                                      fdiv_shallow_room room);

/* A tile of up to `most` shuffled rows, from the arc's row `at` on, going round. */
fdiv_shallow_tile fdiv_neural_next_tile(const fdiv_shallow_rows *rows, int side, fdiv_arc arc,
                                        size_t at, size_t most, fdiv_shallow_room room);

#endif
