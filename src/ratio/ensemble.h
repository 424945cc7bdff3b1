/* The log density ratio by classification: if a classifier tells N rows of P from M rows of Q,
 *
 *     ln dP/dQ = its logit - ln(N / M).
 *
 * A pilot, fitted on half of the rows, picks the learners worth their time and serves the
 * finite-sample bound. The full cross-fit then learns from all the rows. */
#ifndef FDIV_RATIO_ENSEMBLE_H
#define FDIV_RATIO_ENSEMBLE_H

#include "ratio/cross_fit.h"
#include "ratio/moments.h"

typedef struct {
    fdiv_features features;
    fdiv_cross_fit pilot, full;
    /* The variance of a fold's logit, by the jackknife over the folds, as a mean over the rows with
     * weights p (1 - p). Half of it is the kl that the models' noise hides. */
    double variance;
    fdiv_moments moments; /* of the training set; a stored ensemble has none */
} fdiv_ensemble;

/* For each of a pair's rows, a log ratio from models that never saw the row, or NaN. */
typedef struct {
    float *full;
    float *pilot; /* from subfold FDIV_VALIDATION on */
} fdiv_held_out;

/* All lives in the job's arena, and borrows nothing from the pair. See fdiv_features_fit for
 * `x_width`. */
fdiv_status fdiv_ensemble_fit(fdiv_job *job, fdiv_subfolds subfolds, size_t x_width,
                              fdiv_ensemble *ensemble, fdiv_held_out *held_out);

/* The folds' mean log ratio for each row of a table with the pair's columns. */
fdiv_status fdiv_ensemble_score(fdiv_job *job, const fdiv_ensemble *ensemble,
                                const fdiv_table *table, double *out);

#endif
