/* The default estimate: one learnt log density ratio for all the columns together, from which any
 * divergence follows. */
#ifndef FDIV_RATIO_RATIO_H
#define FDIV_RATIO_RATIO_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "ratio/calibration.h"
#include "ratio/ensemble.h"
#include "ratio/scores.h"

/* For mutual information, where Q is P with its columns from `x_width` on shuffled. */
typedef struct {
    size_t x_width;
    double unit_size; /* the mean rows in a unit of P, before shuffling joined the units */
} fdiv_shuffled_pair;

typedef struct {
    fdiv_ensemble ensemble;
    fdiv_calibration calibration;
    fdiv_scores all;                 /* the full cross-fit's */
    fdiv_scores validation, holdout; /* the pilot's */
    bool rows_depend;                /* on each other, beyond what a shuffle does */
    double design_effect;
    double evidence; /* for any difference, as a log likelihood ratio */
    double mean_kl;  /* of both directions: the size of the difference that the critic sees */
    double gain, gain_error; /* in nats of kl, from half of the training rows to all */
    double flexibility;      /* from 0 to 1: how clearly the ratio needed flexible learners */
    bool is_separated;       /* the scores sort every row by its side */
    bool reaches_beyond[FDIV_SIDES]; /* this side has mass where the other may have none */
    double share_beyond[FDIV_SIDES]; /* of its rows, past every row of the other side */
} fdiv_ratio_fit;

/* The fit lives in the job's arena, and borrows the pair. `shuffled` is NULL for two samples. */
fdiv_status fdiv_fit_ratio(fdiv_job *job, const fdiv_pair *pair, const fdiv_shuffled_pair *shuffled,
                           fdiv_ratio_fit **fitted);

/* A row's out-of-fold ln dP/dQ; P's rows come first. */
static inline double fdiv_held_out_log_ratio(const fdiv_ratio_fit *fit, size_t row)
{
    return fdiv_calibrate(&fit->calibration, fit->all.of_row[row]);
}

/* The weight in the stack of each of fdiv_learners. */
static inline const double *fdiv_learner_weights(const fdiv_ratio_fit *fit)
{
    return fit->ensemble.full.stack.weights;
}

/* The influences, if wanted, live in the job's arena. They hold the scores and the bias correction
 * fixed. `high` is infinite where the value is only "at least". */
fdiv_status fdiv_ratio_estimate(fdiv_job *job, const fdiv_ratio_fit *fit,
                                const fdiv_divergence *divergence, double confidence,
                                bool wants_influence, fdiv_interval_estimate *estimate);

#endif
