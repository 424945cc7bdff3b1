/* The default estimate: one learnt log ratio for all the columns together, from which any
 * divergence follows. */
#ifndef FDIV_RATIO_RATIO_H
#define FDIV_RATIO_RATIO_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "ratio/calibration.h"
#include "ratio/ensemble.h"

typedef struct {
    fdiv_plan plan;
    fdiv_ensemble ensemble;
    fdiv_link link;
    /* For each row, P's first, the score of models that never saw it. fdiv_link_apply turns a score
     * into ln dP/dQ. */
    const float *scores;
    fdiv_scores all, tuning, sealed;
    double evidence;         /* for any difference, as a log likelihood ratio */
    double size;             /* of the difference that the critic sees: the mean of kl both ways */
    double gain, gain_error; /* in nats of kl, from half of the training rows to all */
    double flexibility;      /* from 0 to 1: how clearly the ratio needed flexible learners */
    bool is_separated;       /* the scores sort every row by its side */
    bool reaches_beyond[FDIV_SIDES]; /* this side has mass where the other may have none */
    double share_beyond[FDIV_SIDES]; /* of its rows, past every row of the other side */
} fdiv_joint;

/* The fit lives in the job's arena, and borrows the pair. */
fdiv_status fdiv_joint_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_joint **joint);
fdiv_status fdiv_joint_fit_plan(fdiv_job *job, const fdiv_plan *plan, fdiv_joint **joint);

/* A row's out-of-fold ln dP/dQ; P's rows come first. */
static inline double fdiv_joint_log_ratio(const fdiv_joint *joint, size_t row)
{
    return fdiv_link_apply(&joint->link, joint->scores[row]);
}

/* `high` is infinite where the value is only "at least". */
fdiv_status fdiv_joint_figures(fdiv_job *job, const fdiv_joint *joint,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_interval_estimate *figures);

#endif
