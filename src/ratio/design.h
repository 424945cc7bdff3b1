/* The rows that learners fit on, as features in memory: all of them, or a bounded random share. */
#ifndef FDIV_RATIO_DESIGN_H
#define FDIV_RATIO_DESIGN_H

#include "data/folds.h"
#include "ratio/features.h"

/* Rows are dealt into parts, two to a fold. The pilot learns from the first four and is tuned on
 * the fifth; nothing about it, not even the features, depends on the parts from FDIV_SEALED on. */
enum { FDIV_FOLDS = 5, FDIV_PARTS = 2 * FDIV_FOLDS, FDIV_TUNING = 4, FDIV_SEALED = 5 };

typedef struct {
    const fdiv_pair *pair;

    uint8_t *part_of_row;
    bool rows_depend;  /* in blocks, or as copies */
    double dependence; /* how many rows may carry only the news of one */
    size_t split;      /* see fdiv_features_fit */
} fdiv_plan;

fdiv_status fdiv_plan_make(fdiv_job *job, const fdiv_pair *pair, fdiv_plan *plan);

/* Each part's rows lie together, shuffled, and padded to whole vectors. */
typedef struct {
    fdiv_tile rows;
    float *side;      /* 1 in P, -1 in Q, 0 for padding */
    uint32_t *source; /* each row's number in the pair */
    size_t starts[FDIV_PARTS + 1];
    double counts[FDIV_PARTS][FDIV_SIDES];
} fdiv_design;

/* Fits the features on rows that are not sealed, and keeps them in the job's arena. */
fdiv_status fdiv_plan_features(fdiv_job *job, const fdiv_plan *plan, fdiv_features *features);

fdiv_status fdiv_design_build(fdiv_job *job, const fdiv_plan *plan, const fdiv_features *features,
                              fdiv_design *design);

#endif
