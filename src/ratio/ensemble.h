/* The learnt log density ratio, ln dP/dQ. A pilot, trained on half of the rows, picks the learners
 * worth their time and serves the finite-sample bound; five folds then learn from all the rows. */
#ifndef FDIV_RATIO_ENSEMBLE_H
#define FDIV_RATIO_ENSEMBLE_H

#include "ratio/cross_fit.h"

typedef struct {
    fdiv_features features;
    fdiv_panel pilot, folds;
} fdiv_ensemble;

/* For each of a pair's rows, a log ratio from models that never saw the row. */
typedef struct {
    float *of_folds;
    float *of_pilot; /* from part FDIV_TUNING on */
    /* The pilot's models as stacked on the parts from FDIV_TUNING on: against `of_folds`, it shows
     * what twice the rows gained. */
    float *of_half;
} fdiv_held_out;

/* All lives in the job's arena, and borrows nothing from the pair. */
fdiv_status fdiv_ensemble_fit(fdiv_job *job, const fdiv_plan *plan, fdiv_ensemble *ensemble,
                              fdiv_held_out *held_out);

/* The folds' mean log ratio for each row of a table with the pair's columns. */
fdiv_status fdiv_ensemble_score(fdiv_job *job, const fdiv_ensemble *ensemble,
                                const fdiv_table *table, double *out);

#endif
