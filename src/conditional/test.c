#include "conditional/test.h"

#include "conditional/views.h"
#include "ratio/ratio.h"

/* A stratum of n rows of P and m of Q tells as much as 2 n m / (n + m) rows on each side. */
static fdiv_status count_balanced_rows(fdiv_job *job, const fdiv_adjustment *adjustment,
                                       double *rows)
{
    const fdiv_pooled_sample *sample = adjustment->sample;
    double *counts = FDIV_NEW(job, double, FDIV_SIDES * adjustment->strata.count), expected = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        counts[2 * adjustment->strata.of_row[i] + (size_t)fdiv_side_in(sample, i)] +=
            sample->weight[i];
        expected += 2 * sample->variance[i];
    }
    for (const double *n = counts; n < counts + 2 * adjustment->strata.count; n += 2)
        *rows += 2 * n[0] * n[1] / (n[0] + n[1]);
    *rows = fmin(*rows, expected) / fdiv_largest_design_effect(&sample->pair->units);
    return FDIV_OK;
}

fdiv_status fdiv_test_balanced(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                               const float *critic, size_t draws, fdiv_conditional_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    fdiv_pooled_sample sample;
    fdiv_adjustment adjustment;
    fdiv_covariance_test test;
    fdiv_stage(job, "testing given the columns", 1);
    FDIV_TRY(fdiv_pool_sample(job, pair, balance, &sample));
    FDIV_TRY(fdiv_adjustment_fit(job, &sample, &adjustment));
    *outcome = (fdiv_conditional_outcome){
        .outside = balance->outside,
        .lacks_features = adjustment.lacks_features,
        .is_subsample = sample.is_subsample,
        .rows = {sample.taken[FDIV_P].count, sample.taken[FDIV_Q].count}};
    FDIV_TRY(count_balanced_rows(job, &adjustment, &outcome->balanced_rows));
    outcome->is_empty = balance->outside == 1 || outcome->balanced_rows == 0;
    FDIV_TRY(fdiv_covariance_start(job, &adjustment, draws, &test));
    if (critic && !outcome->is_empty) {
        float *view = fdiv_covariance_add(&test, FDIV_FAMILY_critic, 0, 0);
        for (size_t i = 0; i < sample.rows; i++)
            view[i] = tanhf(critic[fdiv_pooled_row_in(&sample, i)] / 4);
    }
    FDIV_TRY(outcome->is_empty ? FDIV_OK : fdiv_add_views(job, &test));
    FDIV_TRY(fdiv_covariance_finish(job, &test, &outcome->test));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* The critic learns under overlap weights (Li, Morgan and Zaslavsky, 2018): 1 - e in P and e in Q.
 * They are bounded, and leave the sides alike in X. */
fdiv_status fdiv_test_given(fdiv_job *job, const fdiv_pair *pair, size_t draws,
                            fdiv_conditional_outcome *outcome)
{
    fdiv_arena mark = job->arena;
    fdiv_balance balance;
    fdiv_pair weighted;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_balance_given(job, pair, &balance));
    double *factors = FDIV_NEW(job, double, fdiv_pooled_rows(pair));
    for (size_t row = 0; row < fdiv_pooled_rows(pair); row++) {
        double chance = fdiv_propensity(&balance, row, balance.rows);
        factors[row] = row < pair->side[FDIV_P].rows ? 1 - chance : chance;
    }
    FDIV_TRY(fdiv_pair_reweigh(job, pair, factors, &weighted));
    FDIV_TRY(balance.outside == 1 ? FDIV_OK : fdiv_fit_ratio(job, &weighted, NULL, &fit));
    FDIV_TRY(fdiv_test_balanced(job, pair, &balance, fit ? fit->all.of_row : NULL, draws, outcome));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
