/* Both samples as the network trains on them: features in a bounded box, shuffled once within each
 * fold, so that a batch is a run of neighbours. Weighted rows are resampled by weight, and a row's
 * copies stay in its fold. */
#ifndef FDIV_NEURAL_ROWS_H
#define FDIV_NEURAL_ROWS_H

#include "data/folds.h"
#include "features/map.h"
#include "kernels/shallow.h"

/* Units are dealt at random into groups, whose sums give the estimate its variance. Group g belongs
 * to fold g modulo the number of folds. */
enum { FDIV_NEURAL_GROUPS = 100, FDIV_NEURAL_FOLDS = 20 };

typedef struct {
    size_t starts[FDIV_NEURAL_FOLDS + 1]; /* of the folds, in the shuffled order */
    float *x;                             /* the features, or NULL if they would be too large */
    size_t pitch;
    uint32_t *order; /* without `x`: the table's rows, in the shuffled order */
} fdiv_shuffled_rows;

typedef struct {
    const fdiv_pair *pair;
    fdiv_feature_map map;
    bool linear;   /* the box is [0, 1]; if not, the features are centred and near normal */
    double radius; /* no feature is larger in size */
    fdiv_folds groups;
    size_t folds;
    fdiv_shuffled_rows side[FDIV_SIDES];
} fdiv_neural_rows;

/* `count` folds or shuffled rows from `first` on, wrapping round from the last to number 0. */
typedef struct {
    size_t first, count;
} fdiv_cyclic_range;

/* Without a holdout the rows form one fold, and are scaled linearly. */
fdiv_status fdiv_neural_rows_prepare(fdiv_job *job, const fdiv_pair *pair, bool has_holdout,
                                     fdiv_neural_rows *rows);

static inline size_t fdiv_neural_fold(const fdiv_neural_rows *rows, int side, size_t row)
{
    uint32_t folds = (uint32_t)rows->folds; /* a narrow division is quicker */
    return folds <= 1 ? 0 : (uint32_t)fdiv_fold_of(&rows->groups, side, row) % folds;
}

fdiv_cyclic_range fdiv_neural_rows_in(const fdiv_neural_rows *rows, int side,
                                      fdiv_cyclic_range folds);

/* For one thread to run a network of one shape. */
typedef struct {
    float *features, *hidden;
} fdiv_neural_workspace;

fdiv_status fdiv_neural_workspace_new(fdiv_job *job, const fdiv_shallow *shape,
                                      fdiv_neural_workspace *workspace);

/* A tile of up to FDIV_TILE_ROWS of the table's own rows. */
fdiv_shallow_tile fdiv_neural_map_tile(const fdiv_neural_rows *rows, int side, fdiv_rows which,
                                       fdiv_neural_workspace workspace);

/* A tile of up to `most` shuffled rows, from the range's row `at` on, wrapping round. */
fdiv_shallow_tile fdiv_neural_next_tile(const fdiv_neural_rows *rows, int side,
                                        fdiv_cyclic_range range, size_t at, size_t most,
                                        fdiv_neural_workspace workspace);

#endif
