/* A lower confidence bound on an f-divergence, by betting (Waudby-Smith and Ramdas, 2024). It holds
 * in finite samples, for any critic.
 *
 * For any guess t(x) at the ratio, D_f >= E_P f'(t) + E_Q [f(t) - t f'(t)]. Let z_u be unit u's
 * share of the sample version of that sum, less its share of a constant c. For a stake s that keeps
 * every 1 + s z_u positive, their product has a mean of at most exp(s (D_f - c)), so by Markov's
 * inequality D_f >= c + (sum of ln(1 + s z_u) - ln(1 / risk)) / s, except with probability `risk`.
 *
 * The bet is chosen on validation rows and placed on holdout rows, whose units must be independent
 * of each other, of the validation rows and of the critic. */
#ifndef FDIV_INFERENCE_BETTING_H
#define FDIV_INFERENCE_BETTING_H

#include "divergence/divergence.h"
#include "inference/score_bins.h"

typedef struct {
    const fdiv_score_counts *validation;
    const double *holdout_rows;   /* of each side */
    size_t unit_rows[FDIV_SIDES]; /* the most rows of each side in a unit; 0 to bet row by row */
    double confidence;
    /* On units it only guides the stake. Row by row it multiplies ln(1 / risk), which makes the
     * bound an approximation. */
    double design_effect;
} fdiv_bet_settings;

typedef struct {
    double stake, centre; /* s and c; the stake is 0 if no bet is expected to pay */
    double log_target;    /* ln(1 / risk) */
    fdiv_by_score gains;  /* what a holdout row adds to s z_u */
} fdiv_bet;

fdiv_status fdiv_bet_choose(fdiv_job *job, const fdiv_divergence *divergence,
                            fdiv_bet_settings settings, fdiv_bet *bet);

/* The bound from a bet with a stake: on independent rows, or on each unit's sum of `gains`. */
double fdiv_bet_on_rows(const fdiv_bet *bet, const fdiv_score_counts *holdout);
double fdiv_bet_on_units(const fdiv_bet *bet, const double *gains, size_t units);

#endif
