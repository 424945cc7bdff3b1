/* The rows that learners fit on, as features in memory: all of them, or a bounded subsample. */
#ifndef FDIV_RATIO_TRAINING_SET_H
#define FDIV_RATIO_TRAINING_SET_H

#include "data/weighted_rows.h"
#include "ratio/binned_features.h"

/* Units are dealt into subfolds, two to a fold. The pilot trains on the first three and is
 * validated on the fourth. The rest are its holdout, on which not even the features are fitted. */
enum { FDIV_MOST_STORED_FOLDS = 5 }; /* of a stored model */
enum { FDIV_FOLDS = 4, FDIV_SUBFOLDS = 2 * FDIV_FOLDS, FDIV_VALIDATION = 3, FDIV_HOLDOUT = 4 };

typedef struct {
    const fdiv_pair *pair;
    uint8_t *of_row; /* P's rows come first, here and wherever both sides' are numbered together */
    double most_design_effect; /* 1 for independent rows of equal weight; infinite with weights */
    double unit_size;          /* the same, without the weights */
} fdiv_subfolds;

/* `unit_size` is the largest design effect that the units can have. */
fdiv_status fdiv_subfolds_deal(fdiv_job *job, const fdiv_pair *pair, double unit_size,
                               fdiv_subfolds *subfolds);

/* A stratified sample of a side's rows outside the holdout, to fit the features on. */
fdiv_status fdiv_rows_for_features(fdiv_job *job, fdiv_subfolds subfolds, int side,
                                   fdiv_rows *rows);

/* Each subfold's rows lie together, shuffled, and padded to whole vectors. */
typedef struct {
    const fdiv_layout *layout;
    fdiv_tile rows;
    fdiv_binned_features binned;
    fdiv_sparse_indicators indicators;
    float *side;      /* the effective weight in P, minus that in Q, 0 for padding */
    uint32_t *source; /* each row's number in the pair */
    size_t starts[FDIV_SUBFOLDS + 1];
    double counts[FDIV_SUBFOLDS][FDIV_SIDES]; /* of effective rows */
    double mean_weight;
    fdiv_subfolds subfolds;
} fdiv_training_set;

fdiv_status fdiv_training_set_build(fdiv_job *job, fdiv_subfolds subfolds,
                                    const fdiv_features *features, fdiv_training_set *set);

#endif
