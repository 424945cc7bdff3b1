/* The points at which a table's distribution changed, each with its size and its columns. */
#include "base/numeric.h"
#include "base/random.h"
#include "changes/segmentation.h"
#include "data/blocks.h"
#include "data/clusters.h"
#include "inference/tuning.h"
#include "ingest/ingest.h"
#include "ingest/near_values.h"
#include "ingest/precision.h"
#include "ingest/windows.h"
#include "jobs/estimate.h"
#include "jobs/estimate_ratio.h"
#include "jobs/input.h"
#include "jobs/timeline.h"
#include "rank/rank.h"

enum { MOST_MEASURED_ROWS = 4096 }; /* of a segment, for the size of a change */

typedef struct {
    const fdiv_options *options;
    fdiv_divergence divergence;
    fdiv_pair table; /* on both sides, in time order */
    bool has_dates;  /* in its `time` */
    fdiv_changes changes;
} state;

static const char unnamed[] = "data";

static fdiv_status put_in_time_order(fdiv_job *job, fdiv_pair *table)
{
    fdiv_table *rows = &table->side[FDIV_P];
    fdiv_sequence sequence;
    FDIV_TRY(fdiv_sequence_of(job, &table->keys, FDIV_P, rows->rows, &sequence));
    if (!sequence.rows.picks)
        return FDIV_OK;
    for (size_t j = 0; j < table->width; j++)
        FDIV_TRY(fdiv_values_take(job, sequence.rows, &rows->values[j]));
    table->side[FDIV_Q] = *rows;
    fdiv_key *keys[] = {&table->keys.cluster, &table->keys.chain, &table->keys.time,
                        &table->keys.weights};
    for (size_t k = 0; k < FDIV_COUNT(keys); k++) {
        fdiv_values *values = keys[k]->values;
        FDIV_TRY(values->data ? fdiv_values_take(job, sequence.rows, values) : FDIV_OK);
        values[FDIV_Q] = values[FDIV_P];
    }
    return fdiv_note(job, "the rows were put in time order, and row numbers count in that order");
}

static bool are_units_given(const fdiv_options *options)
{
    return options->cluster || options->is_set.block;
}

/* The usual search for dependence would take the changes for it, so only given units are read. */
static fdiv_status read_table(fdiv_job *job, const fdiv_sample *sample, state *self)
{
    fdiv_pair *table = &self->table;
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(self->options);
    fdiv_sample labelled;
    settings.is_lenient = settings.checks_columns = true;
    FDIV_TRY(fdiv_sample_check(sample, unnamed, &labelled, job->error));
    FDIV_TRY(fdiv_pair_of_one(job, sample, unnamed, settings, table));
    FDIV_TRY(fdiv_read_times(job, &labelled, &settings, &(double *){NULL}, &self->has_dates));
    for (const fdiv_checked_column *it = table->checked; it; it = it->next)
        if (it->side[FDIV_P].unreadable > 0)
            FDIV_TRY(fdiv_note(
                job,
                "the cells of column '%s' that cannot be read count as missing: %.0f in all (%s)",
                it->name, it->side[FDIV_P].unreadable, it->side[FDIV_P].fault));
    FDIV_TRY(put_in_time_order(job, table));
    return fdiv_take_given_units(job, self->options, table);
}

static fdiv_row_span segment_at(const state *self, size_t k)
{
    const fdiv_changes *changes = &self->changes;
    return (fdiv_row_span){k > 0 ? changes->items[k - 1].start : 0,
                           k < changes->count ? changes->items[k].start
                                              : self->table.side[FDIV_P].rows};
}

/* The rows near a segment's ends may belong to its neighbours. */
static fdiv_rows middle_of(fdiv_row_span segment)
{
    size_t length = segment.to - segment.from, count = fdiv_min(length / 2, MOST_MEASURED_ROWS / 2);
    return (fdiv_rows){NULL, segment.from + (length - count) / 2, count};
}

/* Segments that differ only in their precision are rounded alike, in copies of those columns. */
static fdiv_status match_segments(fdiv_job *job, state *self)
{
    fdiv_pair *table = &self->table;
    for (size_t k = 0; k < self->changes.count; k++) {
        fdiv_rows parts[] = {middle_of(segment_at(self, k)), middle_of(segment_at(self, k + 1))};
        for (size_t j = 0; j < table->width; j++)
            if (!table->columns[j].labels && !table->columns[j].is_dates)
                FDIV_TRY(fdiv_match_precision_within(job, &table->side[FDIV_P], j, parts));
    }
    table->side[FDIV_Q] = table->side[FDIV_P];
    return fdiv_merge_near_values(job, table, false);
}

static fdiv_status find_changes(fdiv_job *job, state *self)
{
    const fdiv_pair *table = &self->table;
    bool are_given = are_units_given(self->options);
    FDIV_TRY(fdiv_find_changes(job, table, are_given, self->options->level, &self->changes));
    if (self->changes.count == 0)
        return FDIV_OK;
    fdiv_values *given = FDIV_NEW(job, fdiv_values, table->width);
    memcpy(given, table->side[FDIV_P].values, table->width * sizeof *given);
    FDIV_TRY(match_segments(job, self));
    for (size_t j = 0; j < table->width; j++)
        if (given[j].data != table->side[FDIV_P].values[j].data)
            return fdiv_find_changes(job, table, are_given, self->options->level, &self->changes);
    return FDIV_OK;
}

/* A stratified sample of segment `k` as P, and one of the segment before as Q. */
static fdiv_status take_neighbours(fdiv_job *job, const state *self, size_t k, fdiv_pair *pair)
{
    fdiv_rows rows[FDIV_SIDES];
    fdiv_autocorrelation found[FDIV_SIDES];
    for (size_t side = 0; side < FDIV_SIDES; side++) {
        fdiv_row_span all = segment_at(self, k - side);
        size_t length = all.to - all.from, count = fdiv_min(length, MOST_MEASURED_ROWS);
        uint32_t *picks = FDIV_NEW(job, uint32_t, count);
        fdiv_random random = fdiv_random_stream(job->seed, "segment", k - side);
        fdiv_random_stratified(&random, length, picks, count);
        for (size_t i = 0; i < count; i++)
            picks[i] += (uint32_t)all.from;
        rows[side] = (fdiv_rows){picks, 0, count};
        found[side] = (fdiv_autocorrelation){
            .time =
                1 + (double)count * fmin((self->changes.design_effect - 1) / (double)length, 0.5)};
    }
    FDIV_TRY(fdiv_pair_take(job, &self->table, rows, pair));
    if (self->changes.slowest == FDIV_NO_COLUMN)
        return FDIV_OK;
    fdiv_sequence sequences[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_sequence_of(job, &pair->keys, side, rows[side].count, &sequences[side]));
    return fdiv_block_series(job, sequences, found, &pair->units);
}

/* Puts `value`, `interval` and `by_column`. The rows chose the change, so no bound is certified. */
static fdiv_status put_size(fdiv_job *job, state *self, size_t k, fdiv_result *record)
{
    fdiv_arena mark = job->arena;
    fdiv_pair pair;
    fdiv_ratio_fit *fit = NULL;
    fdiv_interval_estimate estimate;
    FDIV_TRY(take_neighbours(job, self, k, &pair));
    FDIV_TRY(fdiv_fit_ratio(job, &pair, NULL, &fit));
    FDIV_TRY(fdiv_ratio_estimate(job, fit, &self->divergence, self->options->confidence, false,
                                 &estimate));
    estimate.lower_bound = NAN;
    fdiv_put_estimate(record, &self->divergence, estimate);
    fdiv_put_flag(record, "at_least", estimate.at_least);
    fdiv_result *by_column = fdiv_put_record(record, "by_column");
    fdiv_rank_settings settings = {.divergences = {&self->divergence, 1, false},
                                   .may_swap = fdiv_is_symmetric(&self->divergence),
                                   .confidence = self->options->confidence};
    for (size_t j = 0; j < pair.width; j++) {
        fdiv_rank_result found;
        FDIV_TRY(fdiv_rank_column(job, &settings, &pair, j, &found));
        fdiv_put_number(by_column, pair.columns[j].name,
                        fdiv_divergence_show(&self->divergence, found.estimates->interval.value));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* The first segment has none before it. */
static void put_no_change(const state *self, fdiv_result *record)
{
    static const char *const fields[] = {"value",    "interval", "lower_bound",
                                         "at_least", "pvalue",   "command"};
    for (size_t k = 0; k < FDIV_COUNT(fields); k++)
        fdiv_put_nothing(record, fields[k]);
    fdiv_result *by_column = fdiv_put_record(record, "by_column");
    for (size_t j = 0; j < self->table.width; j++)
        fdiv_put_nothing(by_column, self->table.columns[j].name);
}

/* A table without a file's name came from a program, and gets a call in Python. */
static fdiv_status put_command(fdiv_job *job, const state *self, size_t k, fdiv_result *record)
{
    const char *label = self->table.side[FDIV_P].label, *options = NULL;
    bool is_python = strcmp(label, unnamed) == 0;
    fdiv_list words;
    FDIV_TRY(fdiv_options_spell(job, self->options, &words));
    FDIV_TRY(fdiv_spell_for_explain(job, words, is_python, &options));
    FDIV_TRY(is_python ? FDIV_OK : fdiv_quote(job, label, false, &label));
    fdiv_put_text(record, "command",
                  is_python ? "fdiv.explain(%s%s, cut=[%zu, %zu, %zu])"
                            : "fdiv explain %s%s --cut %zu,%zu,%zu",
                  label, options, segment_at(self, k - 1).from, segment_at(self, k).from,
                  segment_at(self, k).to);
    return FDIV_OK;
}

static fdiv_status put_segment(fdiv_job *job, state *self, size_t k, fdiv_result *record)
{
    fdiv_row_span rows = segment_at(self, k);
    fdiv_values time = self->table.keys.time.values[FDIV_P];
    fdiv_put_count(record, "number", k);
    fdiv_put_time(record, "start", time.data ? fdiv_value(time, rows.from) : (double)rows.from,
                  self->has_dates);
    fdiv_put_count(record, "first_row", rows.from);
    fdiv_put_count(record, "rows", rows.to - rows.from);
    fdiv_put_flag(record, "alarm", k > 0);
    fdiv_result *drifted = fdiv_put_list(record, "drifted");
    if (k == 0) {
        put_no_change(self, record);
        return FDIV_OK;
    }
    const fdiv_change *change = &self->changes.items[k - 1];
    for (size_t i = 0; i < change->column_count; i++)
        fdiv_put_text(drifted, NULL, "%s", self->table.columns[change->columns[i]].name);
    fdiv_put_number(record, "pvalue", change->pvalue);
    FDIV_TRY(put_size(job, self, k, record));
    return put_command(job, self, k, record);
}

static fdiv_status note_limits(fdiv_job *job, const state *self)
{
    const fdiv_changes *changes = &self->changes;
    const fdiv_side_units *units = &self->table.units.side[FDIV_P];
    if ((double)units->rows / units->mean_square_weight < FDIV_TUNED(changes_fewest_rows))
        FDIV_TRY(fdiv_note(job, "the rows are too few to show any but the starkest change"));
    if (changes->slowest != FDIV_NO_COLUMN)
        FDIV_TRY(fdiv_note(
            job,
            "the rows depend on their neighbours, most of all in column '%s', so only what exceeds "
            "that ordinary variation counts as a change; `block` overrides that",
            self->table.columns[changes->slowest].name));
    return changes->has_more
               ? fdiv_note(job, "there are more changes than these, which are the clearest")
               : FDIV_OK;
}

static void put_table(const state *self, fdiv_result *result)
{
    const fdiv_pair *table = &self->table;
    fdiv_put_text(result, "divergence", "%s", self->divergence.name);
    fdiv_put_number(result, "confidence", self->options->confidence);
    fdiv_put_number(result, "level", self->options->level);
    fdiv_put_text(fdiv_put_list(result, "samples"), NULL, "%s", table->side[FDIV_P].label);
    fdiv_put_count(result, "rows", table->side[FDIV_P].rows);
    fdiv_result *columns = fdiv_put_list(result, "columns"),
                *ignored = fdiv_put_record(result, "ignored");
    for (size_t j = 0; j < table->width; j++)
        fdiv_put_text(columns, NULL, "%s", table->columns[j].name);
    for (size_t i = 0; i < table->ignored_count; i++)
        fdiv_put_text(ignored, table->ignored[i].name, "%s", table->ignored[i].reason);
}

static fdiv_status run_changes(fdiv_job *job, const fdiv_options *options, void *samples,
                               fdiv_result *result)
{
    state self = {.options = options};
    FDIV_TRY(fdiv_options_check(options, "changes", job->error));
    FDIV_TRY(fdiv_choose_one_divergence(job, options, "changes", &self.divergence));
    FDIV_TRY(read_table(job, ((const fdiv_samples *)samples)->p, &self));
    FDIV_TRY(find_changes(job, &self));
    FDIV_TRY(note_limits(job, &self));
    fdiv_result *starts = fdiv_put_list(result, "starts"),
                *windows = fdiv_put_list(result, "windows");
    for (size_t k = 0; k < self.changes.count; k++)
        fdiv_put_count(starts, NULL, self.changes.items[k].start);
    size_t notes = job->shared->note_count;
    for (size_t k = 0; k <= self.changes.count; k++)
        FDIV_TRY(put_segment(job, &self, k, fdiv_put_record(windows, NULL)));
    job->shared->note_count =
        notes; /* those of the sizes are about rows that the caller never gave */
    put_table(&self, result);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_change_points(const fdiv_sample *table, const fdiv_options *options,
                               fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "changes", run_changes, &(fdiv_samples){table, NULL},
                               result, error);
}
