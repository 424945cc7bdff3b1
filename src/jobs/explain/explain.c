/* The job `explain`: which columns caused a change, and in which rows. */
#include "data/subsample.h"
#include "data/weighted_rows.h"
#include "explain/contest.h"
#include "inference/tuning.h"
#include "jobs/explain/state.h"
#include "jobs/metric.h"
#include "jobs/readings.h"
#include "jobs/test.h"

enum { MOST_COLUMNS = 4096, MOST_ROWS = 32768, FEWEST_ROWS = 4096, MOST_CELLS = 1 << 21 };

static fdiv_status read_input(fdiv_job *job, const fdiv_samples *samples, fdiv_explain_state *self)
{
    fdiv_input_settings settings = {.effort = FDIV_SEARCH_BY_COLUMN | FDIV_SEARCH_THOROUGHLY,
                                    .is_lenient = true,
                                    .rounds_always = true};
    FDIV_TRY(fdiv_read_input(job, samples, self->options, settings, &self->input));
    const fdiv_pair *pair = self->input.pair;
    if (!pair)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "explain needs rows: give the table, or a profile with a row `sample`");
    if (pair->width > MOST_COLUMNS)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "explain takes at most %d columns, not %zu: choose some with `columns`",
                         MOST_COLUMNS, pair->width);
    return FDIV_OK;
}

/* A stratified sample of the rows that have a weight. */
static fdiv_status choose_rows(fdiv_job *job, fdiv_explain_state *self)
{
    const fdiv_pair *pair =
        self->input.pair->testable ? self->input.pair->testable : self->input.pair;
    size_t most = fdiv_min(fdiv_max(MOST_CELLS / pair->width, FEWEST_ROWS), MOST_ROWS);
    fdiv_rows rows[FDIV_SIDES];
    self->pair = pair;
    if (fdiv_max(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows) > most) {
        fdiv_pair *subset = FDIV_NEW(job, fdiv_pair, 1);
        for (int side = 0; side < FDIV_SIDES; side++) {
            fdiv_rows weighty;
            FDIV_TRY(fdiv_rows_with_weight(job, &pair->units.side[side], pair->side[side].rows,
                                           &weighty));
            FDIV_TRY(fdiv_stratified_rows(job, weighty.count, most, &rows[side]));
            uint32_t *picks = FDIV_NEW(job, uint32_t, rows[side].count);
            for (size_t i = 0; i < rows[side].count; i++)
                picks[i] = (uint32_t)fdiv_row_of(weighty, fdiv_row_of(rows[side], i));
            rows[side].picks = picks;
        }
        FDIV_TRY(fdiv_pair_take(job, pair, rows, subset));
        self->pair = subset;
    }
    if (self->pair == pair && !self->input.profiles)
        return FDIV_OK;
    return fdiv_note(
        job, "the explanation rests on a sample of %zu current rows and %zu of the reference",
        self->pair->side[FDIV_P].rows, self->pair->side[FDIV_Q].rows);
}

/* Unless the views leave no doubt, the table's own test must agree that something changed. */
static fdiv_status decide_if_different(fdiv_job *job, fdiv_explain_state *self)
{
    const fdiv_options *options = self->options;
    double margin =
        fdiv_rows_are_independent(&self->pair->units) && !fdiv_has_weights(&self->pair->units)
            ? FDIV_TUNED(explain_no_doubt)
            : 6 * FDIV_TUNED(explain_no_doubt);
    self->different = self->explanation.strongest > margin - log(options->level);
    if (self->different)
        return FDIV_OK;
    fdiv_test_outcome outcome;
    FDIV_TRY(self->input.profiles ? fdiv_test_counts(job, self->input.profiles, options, &outcome)
                                  : fdiv_test_rows(job, self->input.pair, options, NULL, &outcome));
    self->different = outcome.pvalue <= options->level;
    self->unclear = fdiv_test_is_unclear(self->input, &outcome, options->level, false);
    fdiv_column_set *altered = &self->explanation.best.altered;
    if (!self->different)
        return fdiv_column_set_new(job, self->pair->width, altered);
    bool is_faint = altered->count == 0 && outcome.pvalue <= options->level / 5;
    return is_faint ? fdiv_explain_faint_change(job, &self->explanation) : FDIV_OK;
}

static fdiv_status share_again(fdiv_job *job, const void *settings, fdiv_input input,
                               fdiv_interval_estimate *estimates)
{
    return fdiv_estimate_share(job, input.pair, settings, estimates, NULL);
}

/* A mix's segments are by the selected columns. Altered values that the other columns do not
 * confine get the rows that became commoner, by any columns, unless all rows were altered alike. */
static fdiv_status find_segments(fdiv_job *job, float *log_ratios, fdiv_explain_state *self)
{
    const fdiv_account *best = &self->explanation.best;
    const fdiv_pooled *pooled = &self->pooled;
    double level = self->options->level;
    if (best->selected.count > 0)
        return fdiv_find_segments(job, pooled, best->selected.has, level, &self->segments);
    const fdiv_cause *cause = &self->explanation.causes[best->altered.columns[0]];
    if (cause->kind != FDIV_CAUSE_RENAMING)
        FDIV_TRY(
            fdiv_confine_change(job, pooled, &best->altered, log_ratios, level, &self->segments));
    if (self->segments.count > 0)
        return fdiv_find_causes_within(job, &self->segments.items->rule, &self->explanation);
    return fdiv_touches_all_rows(cause)
               ? FDIV_OK
               : fdiv_find_segments(job, pooled, NULL, level, &self->segments);
}

static fdiv_status measure(fdiv_job *job, fdiv_explain_state *self)
{
    const fdiv_account *best = &self->explanation.best;
    fdiv_share_settings settings = {&best->altered, &best->selected, &self->divergence,
                                    self->options->confidence};
    float *log_ratios = FDIV_NEW(job, float, self->pooled.rows);
    FDIV_TRY(fdiv_estimate_share(job, self->pair, &settings, self->estimates, log_ratios));
    FDIV_TRY(fdiv_cover_other_readings(job, (fdiv_input){.pair = self->pair}, share_again,
                                       &settings, FDIV_SHARE_ESTIMATES, self->estimates));
    fdiv_stage(job, "finding segments", 0);
    return find_segments(job, log_ratios, self);
}

static fdiv_status run_explain(fdiv_job *job, const fdiv_options *options, void *samples,
                               fdiv_result *result)
{
    fdiv_explain_state *self = FDIV_NEW(job, fdiv_explain_state, 1);
    self->options = options;
    FDIV_TRY(fdiv_options_check(options, "explain", job->error));
    FDIV_TRY(fdiv_choose_one_divergence(job, options, "explain", &self->divergence));
    FDIV_TRY(read_input(job, samples, self));
    FDIV_TRY(choose_rows(job, self));
    fdiv_stage(job, "finding the columns", 0);
    FDIV_TRY(fdiv_pool(job, self->pair, &self->pooled));
    FDIV_TRY(fdiv_explain_by_values(job, &self->pooled, options->level, &self->explanation));
    FDIV_TRY(decide_if_different(job, self));
    if (self->explanation.best.altered.count > 0) {
        FDIV_TRY(fdiv_complete_explanation(job, &self->explanation));
        FDIV_TRY(measure(job, self));
    }
    FDIV_TRY(fdiv_put_explanation(job, self, result));
    FDIV_TRY(fdiv_put_metric(job, self->input.pair, options, result));
    fdiv_put_problems(result, self->input);
    fdiv_put_number(result, "confidence", options->confidence);
    fdiv_put_number(result, "level", options->level);
    fdiv_put_input(result, self->input);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_explain(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                         fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "explain", run_explain, &(fdiv_samples){p, q}, result,
                               error);
}
