/* The default estimate: one learnt log density ratio for all the columns together, from which any
 * divergence follows. */
#ifndef FDIV_RATIO_RATIO_H
#define FDIV_RATIO_RATIO_H

#include "data/column_effects.h"
#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "ratio/calibration.h"
#include "ratio/ensemble.h"
#include "ratio/interval.h"
#include "ratio/reach.h"

/* For mutual information, where Q is P with its columns from `x_width` on shuffled. */
typedef struct {
    size_t x_width;
    double unit_size; /* the `size` of P's units, before shuffling joined them */
} fdiv_shuffled_pair;

typedef struct {
    fdiv_ensemble ensemble;
    /* With little evidence of any difference, the density ratio's calibration shrinks to 0. An
     * interval must not, so estimates start from the unshrunk one. */
    fdiv_calibration calibration, unshrunk;
    fdiv_figures figures;            /* those that all divergences share */
    fdiv_scores all;                 /* the full cross-fit's */
    fdiv_scores validation, holdout; /* the pilot's */
    fdiv_column_effects columns;     /* what the critic has missed may lie in any column */
    double design_effect;            /* of the scores, beyond what effective weights allow for */
    double freedom;                  /* of that design effect; infinite where it is known to be 1 */
    bool bets_on_units;       /* the bound's bet is placed on whole units, and not row by row */
    double bet_design_effect; /* a bet on units must not know the holdout's */
    double evidence;          /* for any difference, as a log likelihood ratio */
    bool is_separated;        /* the scores sort every row by its side */
    fdiv_reach reach[FDIV_SIDES];
    double overlap; /* that of P's reach */
} fdiv_ratio_fit;

/* Whether a lower bound can be certified on these units, of which `unit_size` rows are dependent.
 */
bool fdiv_can_bet_on_units(const fdiv_units *units, double unit_size);

/* The fit lives in the job's arena, and borrows the pair. `shuffled` is NULL for two samples. */
fdiv_status fdiv_fit_ratio(fdiv_job *job, const fdiv_pair *pair, const fdiv_shuffled_pair *shuffled,
                           fdiv_ratio_fit **fitted);

/* A row's out-of-fold ln dP/dQ; P's rows come first. */
static inline double fdiv_held_out_log_ratio(const fdiv_ratio_fit *fit, size_t row)
{
    return fdiv_calibrate(&fit->calibration, fit->all.of_row[row]);
}

/* What the value and the interval are computed from. */
fdiv_status fdiv_ratio_figures(fdiv_job *job, const fdiv_ratio_fit *fit,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_figures *figures);

/* The influences, if wanted, live in the job's arena. They hold the scores and the bias correction
 * fixed. `high` is infinite where the value is only "at least". */
fdiv_status fdiv_ratio_estimate(fdiv_job *job, const fdiv_ratio_fit *fit,
                                const fdiv_divergence *divergence, double confidence,
                                bool wants_influence, fdiv_interval_estimate *estimate);

#endif
