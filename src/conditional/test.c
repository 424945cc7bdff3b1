#include "conditional/test.h"

#include "conditional/regression.h"
#include "conditional/views.h"
#include "ratio/ratio.h"

/* A stratum of n rows of P and m of Q tells as much as 2 n m / (n + m) rows on each side. */
static fdiv_status count_balanced_rows(fdiv_job *job, const fdiv_adjustment *adjustment,
                                       double *rows)
{
    const fdiv_pooled_sample *sample = adjustment->sample;
    double *counts = FDIV_NEW(job, double, FDIV_SIDES * adjustment->strata.count), expected = 0,
           seen = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        counts[2 * adjustment->strata.of_row[i] + (size_t)fdiv_side_in(sample, i)] +=
            sample->weight[i];
        expected += 2 * sample->variance[i];
    }
    for (const double *n = counts; n < counts + 2 * adjustment->strata.count; n += 2)
        seen += 2 * n[0] * n[1] / (n[0] + n[1]);
    *rows = fmin(seen, expected) / fdiv_largest_design_effect(&sample->pair->units);
    return FDIV_OK;
}

typedef struct {
    fdiv_conditioning *state;
    const float *critic;
    size_t draws;
    fdiv_covariance_history history;
} testing;

static fdiv_status run_views(fdiv_job *job, testing *at)
{
    fdiv_conditional_outcome *outcome = &at->state->outcome;
    fdiv_arena mark = job->arena;
    fdiv_adjustment adjustment;
    fdiv_covariance_test test;
    fdiv_stage(job, "testing given the columns", 1);
    FDIV_TRY(fdiv_adjustment_fit(job, &at->state->sample, &at->state->settings, &adjustment));
    FDIV_TRY(count_balanced_rows(job, &adjustment, &outcome->balanced_rows));
    outcome->lacks_features = adjustment.lacks_features;
    outcome->is_empty = outcome->outside == 1 || outcome->balanced_rows == 0;
    FDIV_TRY(fdiv_covariance_start(job, &adjustment, at->draws, &at->history, &test));
    if (at->critic && !outcome->is_empty) {
        float *view = fdiv_covariance_add(&test, FDIV_FAMILY_critic, 0, 0);
        for (size_t i = 0; i < at->state->sample.rows; i++)
            view[i] = tanhf(at->critic[i] / 4);
    }
    FDIV_TRY(outcome->is_empty ? FDIV_OK : fdiv_add_views(job, &test));
    FDIV_TRY(fdiv_covariance_finish(job, &test, &outcome->test));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status learn_term(fdiv_job *job, const fdiv_pair *pooled, const float *view,
                              fdiv_adjustment_settings *settings)
{
    size_t rows = pooled->side[FDIV_Q].rows;
    double *targets = FDIV_NEW(job, double, rows), *scores = FDIV_NEW(job, double, rows);
    for (size_t i = 0; i < rows; i++)
        targets[i] = view[i];
    settings->learnt[settings->learnt_count++] = scores;
    return fdiv_learn_regression(job, pooled, targets, scores);
}

/* Where the selection of rows and another column share an interaction of the given columns, the
 * errors of e and of the adjustment align. So a finding must survive when the learners regress its
 * view, and its column, on X. That is repeated while it makes the best view's score fall. */
static fdiv_status confirm(fdiv_job *job, testing *at)
{
    const fdiv_covariance_history *history = &at->history;
    const fdiv_pooled_sample *sample = &at->state->sample;
    fdiv_adjustment_settings *settings = &at->state->settings;
    fdiv_pair pooled;
    FDIV_TRY(fdiv_pool_given(job, sample, &pooled));
    float before = INFINITY;
    while (pooled.width > 1 && settings->learnt_count + 2 <= FDIV_MOST_LEARNT &&
           at->state->outcome.test.pvalue <= FDIV_TUNED(given_confirm_level) &&
           history->best_score < 0.9F * before) {
        const fdiv_column_map *column = &sample->map.column[history->best_name.first];
        const float *number = fdiv_feature_in(sample, column->first);
        before = history->best_score;
        if (history->best_family != FDIV_FAMILY_critic && !column->one_hot &&
            number != settings->strata.guide)
            FDIV_TRY(learn_term(job, &pooled, settings->strata.guide = number, settings));
        FDIV_TRY(learn_term(job, &pooled, history->best_values, settings));
        FDIV_TRY(run_views(job, at));
    }
    return FDIV_OK;
}

fdiv_status fdiv_conditioning_start(fdiv_job *job, const fdiv_pair *pair, fdiv_conditioning *state)
{
    *state =
        (fdiv_conditioning){.settings.strata.least_units = (size_t)FDIV_TUNED(given_stratum_units)};
    bool is_subsample = false;
    fdiv_pair given;
    FDIV_TRY(fdiv_bound_rows(job, pair, &state->pair, &is_subsample));
    FDIV_TRY(fdiv_select_given(job, &state->pair, &given));
    FDIV_TRY(fdiv_balance_fit(job, &given, &state->balance));
    state->outcome.outside = state->balance.outside;
    for (int side = 0; is_subsample && side < FDIV_SIDES; side++)
        state->outcome.sampled[side] = state->pair.side[side].rows;
    return fdiv_pool_sample(job, &state->pair, &state->balance, &state->sample);
}

fdiv_status fdiv_conditioning_test(fdiv_job *job, fdiv_conditioning *state, const float *critic,
                                   size_t draws)
{
    testing at = {state,
                  critic,
                  draws,
                  {.first_scores = FDIV_NEW(job, float, fdiv_most_views(&state->sample) + 1),
                   .best_values = FDIV_NEW(job, float, state->sample.rows)}};
    state->settings.learnt_count = 0;
    state->settings.strata.guide = NULL;
    FDIV_TRY(run_views(job, &at));
    return confirm(job, &at);
}

/* The critic learns under overlap weights (Li, Morgan and Zaslavsky, 2018): 1 - e in P and e in Q.
 * They are bounded, and leave the sides alike in X. */
fdiv_status fdiv_test_given(fdiv_job *job, const fdiv_pair *pair, size_t draws,
                            fdiv_conditional_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    fdiv_conditioning state;
    fdiv_pair weighted;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_conditioning_start(job, pair, &state));
    double *factors = FDIV_NEW(job, double, state.sample.rows);
    for (size_t i = 0; i < state.sample.rows; i++) {
        double chance = fdiv_propensity(&state.balance, i);
        factors[i] = fdiv_side_in(&state.sample, i) == FDIV_P ? 1 - chance : chance;
    }
    FDIV_TRY(fdiv_pair_reweigh(job, &state.pair, factors, &weighted));
    FDIV_TRY(state.balance.outside == 1 ? FDIV_OK : fdiv_fit_ratio(job, &weighted, NULL, &fit));
    FDIV_TRY(fdiv_conditioning_test(job, &state, fit ? fit->all.of_row : NULL, draws));
    *outcome = state.outcome;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
