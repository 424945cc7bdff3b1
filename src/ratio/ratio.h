/* The default estimate: one learnt log density ratio for all the columns together, from which any
 * divergence follows. */
#ifndef FDIV_RATIO_RATIO_H
#define FDIV_RATIO_RATIO_H

#include "data/column_effects.h"
#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "inference/variance.h"
#include "ratio/calibration.h"
#include "ratio/ensemble.h"

/* The held-out scores of the rows in subfolds `first` to `end - 1`, counted by bin in
 * effective rows. */
typedef struct {
    fdiv_subfolds subfolds;
    const float *of_row;
    size_t first, end;
    fdiv_score_counts counts;
} fdiv_scores;

void fdiv_scores_count(fdiv_subfolds subfolds, const float *of_row, size_t first, size_t end,
                       fdiv_scores *scores);

/* Adds each row's term, times its effective weight, to its unit's sum. */
void fdiv_scores_sum_units(const fdiv_scores *scores, const fdiv_by_score *terms, double *sums);

/* The degrees of freedom of a variance over the units. */
double fdiv_scores_freedom(const fdiv_scores *scores);

/* Centres each side's terms in place, which makes them the influences on the terms' sum, and gives
 * the variance of that sum. `of_rows` is that of as many independent rows as are effective. */
fdiv_status fdiv_scores_variance(fdiv_job *job, const fdiv_scores *scores, fdiv_by_score *terms,
                                 fdiv_variance *variance);

/* Sums of effective weights that differ by a smaller share are equal. */
#define FDIV_ROUNDING 1e-10

/* For mutual information, where Q is P with its columns from `x_width` on shuffled. */
typedef struct {
    size_t x_width;
    double unit_size; /* the `size` of P's units, before shuffling joined them */
} fdiv_shuffled_pair;

typedef struct {
    fdiv_ensemble ensemble;
    fdiv_calibration calibration;
    fdiv_scores all;                 /* the full cross-fit's */
    fdiv_scores validation, holdout; /* the pilot's */
    fdiv_column_effects columns;     /* what the critic has missed may lie in any column */
    double design_effect;            /* of the scores, beyond what effective weights allow for */
    double freedom;                  /* of that design effect; infinite where it is known to be 1 */
    bool bets_on_units;       /* the bound's bet is placed on whole units, and not row by row */
    double bet_design_effect; /* a bet on units must not know the holdout's */
    double evidence;          /* for any difference, as a log likelihood ratio */
    double mean_kl; /* of both directions: the size of the difference that the critic sees */
    double gain, gain_error; /* in nats of kl, from half of the training rows to all */
    double flexibility;      /* from 0 to 1: how clearly the ratio needed flexible learners */
    bool is_separated;       /* the scores sort every row by its side */
    bool reaches_beyond[FDIV_SIDES]; /* this side has mass where the other may have none */
    double share_beyond[FDIV_SIDES]; /* of its rows, past every row of the other side */
    double overlap; /* the share of P within Q's last few rows; 1 unless P reaches beyond */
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

/* The influences, if wanted, live in the job's arena. They hold the scores and the bias correction
 * fixed. `high` is infinite where the value is only "at least". */
fdiv_status fdiv_ratio_estimate(fdiv_job *job, const fdiv_ratio_fit *fit,
                                const fdiv_divergence *divergence, double confidence,
                                bool wants_influence, fdiv_interval_estimate *estimate);

#endif
