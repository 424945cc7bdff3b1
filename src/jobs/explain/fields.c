/* An explanation's fields in the result. */
#include "jobs/estimate.h"
#include "jobs/explain/state.h"
#include "jobs/report/parts.h"
#include "jobs/report/traits.h"

enum { MOST_DESCRIBED = 12 };

static const char *name_of(const fdiv_explain_state *self, size_t column)
{
    return self->pair->columns[column].name;
}

static void put_names(const fdiv_explain_state *self, const fdiv_column_set *set, fdiv_result *list)
{
    for (size_t k = 0; k < set->count; k++)
        fdiv_put_text(list, NULL, "%s", name_of(self, set->columns[k]));
}

/* Puts `kind`, `shifted`, `altered` and `selected`. */
static void put_account(const fdiv_explain_state *self, const fdiv_account *account,
                        fdiv_result *record)
{
    if (fdiv_kind_of(account))
        fdiv_put_text(record, "kind", "%s", fdiv_kind_of(account));
    else
        fdiv_put_nothing(record, "kind");
    fdiv_result *shifted = fdiv_put_list(record, "shifted");
    put_names(self, &account->altered, shifted);
    put_names(self, &account->selected, shifted);
    put_names(self, &account->altered, fdiv_put_list(record, "altered"));
    put_names(self, &account->selected, fdiv_put_list(record, "selected"));
}

static void put_alternative(const fdiv_explain_state *self, const fdiv_account *account,
                            fdiv_result *list)
{
    fdiv_result *record = fdiv_put_record(list, NULL);
    put_account(self, account, record);
    fdiv_put_text(record, "description", "%s", fdiv_describe_account(self, account).text);
}

static fdiv_status put_alternatives(fdiv_job *job, const fdiv_explain_state *self,
                                    fdiv_result *list)
{
    if (fdiv_kind_of(&self->explanation.rival))
        put_alternative(self, &self->explanation.rival, list);
    for (int of_mix = 0; of_mix < 2; of_mix++) {
        fdiv_account other = self->explanation.best;
        fdiv_column_set *set = of_mix ? &other.selected : &other.altered;
        const uint32_t *columns = set->columns;
        set->columns = FDIV_NEW(job, uint32_t, set->count + 1);
        for (const fdiv_exchange *it = set->exchanges; it < set->exchanges + set->exchange_count;
             it++) {
            for (size_t k = 0; k < set->count; k++)
                set->columns[k] = columns[k] == it->column ? it->other : columns[k];
            put_alternative(self, &other, list);
        }
    }
    return FDIV_OK;
}

/* An end lies between two values, so it does not matter whether it counts as inside. */
static void put_condition(const fdiv_explain_state *self, const fdiv_condition *condition,
                          fdiv_result *record)
{
    const fdiv_pooled_column *it = &self->pooled.columns[condition->column];
    fdiv_put_text(record, "column", "%s", it->column->name);
    if (!it->column->labels && !condition->passes[it->bins - 1]) {
        fdiv_condition_ends ends = fdiv_ends_of(&self->pooled, condition);
        const double gaps[2][2] = {{ends.below, ends.low}, {ends.above, ends.high}};
        for (int k = 0; k < 2; k++) {
            double end = isinf(gaps[k][1]) ? gaps[k][0] : gaps[k][0] / 2 + gaps[k][1] / 2;
            fdiv_put_number(record, k ? "high" : "low",
                            fdiv_restore_origin(it->column->origins, end).rounded);
        }
        return;
    }
    fdiv_result *labels = fdiv_put_list(record, "labels");
    for (size_t bin = 0; bin + 1 < it->bins; bin++)
        if (condition->passes[bin])
            fdiv_put_text(labels, NULL, "%s",
                          fdiv_name_of_bin(&self->pooled, condition->column, bin));
    if (condition->passes[it->bins - 1])
        fdiv_put_nothing(labels, NULL);
}

static void put_sides(fdiv_result *record, const char *name, const double values[FDIV_SIDES])
{
    fdiv_result *list = fdiv_put_list(record, name);
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_number(list, NULL, values[side]);
}

static void put_segment(const fdiv_explain_state *self, const fdiv_segment *segment,
                        fdiv_result *record)
{
    fdiv_put_text(record, "description", "%s", fdiv_describe_segment(self, segment).text);
    fdiv_result *conditions = fdiv_put_list(record, "conditions");
    for (size_t c = 0; c < segment->rule.count; c++)
        put_condition(self, &segment->rule.conditions[c], fdiv_put_record(conditions, NULL));
    put_sides(record, "shares", segment->shares);
    if (isnan(segment->change))
        fdiv_put_nothing(record, "change");
    else
        fdiv_put_number(record, "change", segment->change);
}

/* The two columns' levels, spread over the grid of a report's pair. */
static void put_grid(const fdiv_explain_state *self, const fdiv_cause *cause, fdiv_result *record)
{
    double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS];
    size_t wide = self->pooled.columns[cause->column].levels - 1,
           high = self->pooled.columns[cause->other].levels - 1;
    fdiv_cross_tabulate(&self->pooled, cause->column, cause->other, shares);
    put_sides(record, "correlation", cause->association);
    fdiv_result *grid = fdiv_put_record(record, "grid");
    for (int side = 0; side < FDIV_SIDES; side++) {
        double dots[FDIV_GRID * FDIV_GRID] = {0};
        for (size_t y = 0; y < high; y++)
            for (size_t x = 0; x < wide; x++)
                dots[(2 * y + 1) * FDIV_GRID / (2 * high) * FDIV_GRID +
                     (2 * x + 1) * FDIV_GRID / (2 * wide)] += shares[side][y][x];
        fdiv_put_array(grid, side == FDIV_P ? "p" : "q", dots, FDIV_COUNT(dots));
    }
}

static void put_cause(const fdiv_explain_state *self, const fdiv_cause *cause, bool is_drawn,
                      fdiv_result *record)
{
    static const char *const kinds[] = {
        [FDIV_CAUSE_SWAP] = "swap",       [FDIV_CAUSE_FACTOR] = "factor",
        [FDIV_CAUSE_OFFSET] = "offset",   [FDIV_CAUSE_DEFAULT] = "default",
        [FDIV_CAUSE_MISSING] = "missing", [FDIV_CAUSE_RENAMING] = "renamed",
        [FDIV_CAUSE_LINEAR] = "linear",   [FDIV_CAUSE_ROUNDING] = "rounded",
        [FDIV_CAUSE_CAP] = "capped",      [FDIV_CAUSE_FLOOR] = "floored",
        [FDIV_CAUSE_LINK] = "lost_link"};
    const fdiv_column *column = &self->pair->columns[cause->column];
    fdiv_put_text(record, "kind", "%s", kinds[cause->kind]);
    fdiv_result *columns = fdiv_put_list(record, "columns");
    fdiv_put_text(columns, NULL, "%s", column->name);
    if (cause->kind == FDIV_CAUSE_SWAP)
        fdiv_put_text(columns, NULL, "%s", name_of(self, cause->other));
    fdiv_put_text(record, "description", "%s", fdiv_describe_cause(self, cause).text);
    fdiv_put_number(record, "share", cause->share);
    if (!column->labels && cause->kind != FDIV_CAUSE_SWAP && cause->kind != FDIV_CAUSE_MISSING &&
        cause->kind != FDIV_CAUSE_LINK) /* a column with origins is never rescaled or rounded */
        fdiv_put_number(record, "amount",
                        fdiv_restore_origin(column->origins, cause->amount).rounded);
    if (cause->kind == FDIV_CAUSE_LINEAR)
        fdiv_put_number(record, "offset", cause->offset);
    if (cause->kind == FDIV_CAUSE_LINK)
        fdiv_put_text(record, "partner", "%s", name_of(self, cause->other));
    if (cause->kind == FDIV_CAUSE_LINK && is_drawn)
        put_grid(self, cause, record);
}

static void put_causes(const fdiv_explain_state *self, fdiv_result *list)
{
    const fdiv_column_set *altered = &self->explanation.best.altered;
    for (size_t k = 0; k < altered->count; k++) {
        const fdiv_cause *cause = &self->explanation.causes[altered->columns[k]];
        bool is_told = false;
        for (size_t earlier = 0; cause->kind == FDIV_CAUSE_SWAP && earlier < k; earlier++)
            is_told |= altered->columns[earlier] == cause->other;
        if (cause->kind && !is_told)
            put_cause(self, cause, k < MOST_DESCRIBED, fdiv_put_record(list, NULL));
    }
}

/* The first few columns, as a report describes them. */
static fdiv_status put_columns(fdiv_job *job, const fdiv_explain_state *self,
                               const fdiv_column_set *set, fdiv_result *by_column)
{
    for (size_t k = 0; k < fdiv_min(set->count, MOST_DESCRIBED); k++) {
        size_t j = set->columns[k];
        fdiv_arena mark = job->arena;
        bool *is_kept = FDIV_NEW(job, bool, self->pair->width);
        fdiv_pair alone;
        fdiv_binned_column *binned = NULL;
        is_kept[j] = true;
        FDIV_TRY(fdiv_pair_select(job, self->input.pair, is_kept, &alone));
        FDIV_TRY(fdiv_binned_of_pair(job, &alone, &binned));
        FDIV_TRY(fdiv_bin_column(job, &alone, 0, binned));
        fdiv_result *record = fdiv_put_record(by_column, name_of(self, j));
        FDIV_TRY(
            fdiv_put_changes(job, record, binned,
                             self->explanation.views.of_column[j] > self->explanation.threshold));
        fdiv_result *missing = fdiv_put_list(record, "missing");
        for (int side = 0; side < FDIV_SIDES; side++)
            fdiv_put_count(missing, NULL, fdiv_input_missing(self->input, j, side));
        fdiv_put_chart(record, binned);
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

static void put_shares(const fdiv_explain_state *self, fdiv_result *result)
{
    if (!fdiv_kind_of(&self->explanation.best)) {
        fdiv_put_nothing(result, "explained");
        fdiv_put_nothing(result, "joint");
        return;
    }
    fdiv_interval_estimate share = self->estimates[FDIV_EXPLAINED_SHARE],
                           whole = self->estimates[FDIV_WHOLE_DIVERGENCE];
    fdiv_result *explained = fdiv_put_record(result, "explained"),
                *joint = fdiv_put_record(result, "joint");
    fdiv_put_number(explained, "value", share.value);
    put_sides(explained, "interval",
              (double[]){fmin(share.low, share.value), fmax(share.high, share.value)});
    fdiv_put_text(joint, "divergence", "%s", self->divergence.name);
    fdiv_put_estimate(joint, &self->divergence, whole);
    fdiv_put_flag(joint, "at_least", whole.at_least);
}

fdiv_status fdiv_put_explanation(fdiv_job *job, const fdiv_explain_state *self, fdiv_result *result)
{
    const fdiv_account *best = &self->explanation.best;
    fdiv_put_text(result, "summary", "%s", fdiv_describe_explanation(self).text);
    fdiv_put_flag(result, "different", self->different);
    fdiv_put_flag(result, "unclear", self->unclear);
    fdiv_put_flag(result, "diffuse", fdiv_is_diffuse(self));
    put_account(self, best, result);
    put_shares(self, result);
    FDIV_TRY(put_alternatives(job, self, fdiv_put_list(result, "alternatives")));
    put_causes(self, fdiv_put_list(result, "causes"));
    fdiv_result *segments = fdiv_put_list(result, "segments");
    for (size_t k = 0; k < self->segments.count; k++)
        put_segment(self, &self->segments.items[k], fdiv_put_record(segments, NULL));
    fdiv_result *by_column = fdiv_put_record(result, "by_column");
    FDIV_TRY(put_columns(job, self, &best->altered, by_column));
    return put_columns(job, self, &best->selected, by_column);
}
