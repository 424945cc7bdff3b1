#include "profile/compare.h"

#include "data/find_problems.h"
#include "data/missing.h"
#include "ingest/near_values.h"
#include "profile/short_series.h"
#include "profile/views.h"

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q)
{
    return (p && p->profile) || (q && q->profile);
}

static fdiv_status check_options(fdiv_job *job, const fdiv_options *options)
{
    const char *name = options->exact                                 ? "exact"
                       : options->curve || options->is_set.half_width ? "curve"
                       : options->by.count                            ? "by"
                       : options->own_directions.values               ? "directions"
                                                                      : NULL;
    return name ? FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                            "`%s` needs rows, and a profile has only counts", name)
                : FDIV_OK;
}

/* Format version 1 does not say whether the reference has as many. */
static bool are_duplicates_in_doubt(const fdiv_counts counts[FDIV_SIDES])
{
    return !fdiv_repeats_suit_a_chain(&counts[FDIV_P]) && !counts[FDIV_Q].is_version_1 &&
           counts[FDIV_P].grouping.duplicates == FDIV_DUPLICATES_IN_DOUBT &&
           counts[FDIV_Q].grouping.duplicates == FDIV_DUPLICATES_IN_DOUBT;
}

/* Biased directions serve only those who ask for them by name. */
static fdiv_status bin_directions(fdiv_job *job, const fdiv_sides *sides,
                                  fdiv_comparison *comparison)
{
    comparison->directions_are_biased = fdiv_directions_are_biased(sides);
    if (comparison->directions_are_biased && strcmp(sides->options->method, "sliced") != 0)
        return FDIV_OK;
    if (comparison->directions_are_biased)
        FDIV_TRY(fdiv_note(job, "the frame was fitted on the categories of one table, so its "
                                "directions may overstate a difference in rare or new ones"));
    return fdiv_bin_counted_directions(job, sides, comparison);
}

/* Makes the pair what ingest would make of its rows. Their codes are then no longer the frame's. */
static fdiv_status prepare_rows(fdiv_job *job, const fdiv_sides *sides,
                                const fdiv_joined_labels *labels)
{
    fdiv_pair *pair = sides->pair;
    for (size_t j = 0; j < pair->width; j++)
        FDIV_TRY(pair->columns[j].labels ? fdiv_adopt_labels(job, sides, j, &labels[j]) : FDIV_OK);
    for (int side = 0; side < FDIV_SIDES; side++)
        pair->side[side].missing = FDIV_NEW(job, size_t, pair->width);
    FDIV_TRY(fdiv_count_missing(job, pair->side, FDIV_SIDES, pair->width));
    FDIV_TRY(fdiv_pair_count_labels(job, pair));
    FDIV_TRY(fdiv_merge_near_values(job, pair, false));
    return FDIV_OK;
}

/* Streamed rows are read leniently for any job, so a strict job gets its error here. Format version
 * 1 has no summaries, and says only how often a compared column is missing. */
static fdiv_status summarise_sides(fdiv_job *job, const fdiv_sides *sides)
{
    for (fdiv_checked_column *column = sides->pair->checked; column; column = column->next)
        for (int side = 0; side < FDIV_SIDES; side++) {
            const fdiv_counts *counts = &sides->counts[side];
            fdiv_summary *summary = &column->side[side];
            if (summary->lacking > 0 || column->place >= counts->summaries.count)
                continue;
            *summary = counts->summaries.items[column->place];
            if (summary->error && !sides->is_lenient)
                return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s", summary->error);
            if (summary->rows > 0 || column->cause)
                continue;
            summary->rows = (double)counts->rows;
            summary->cells[FDIV_CELL_UNKNOWN] =
                summary->rows - (double)counts->missing[column->place];
        }
    return FDIV_OK;
}

#define REMOVE(items, at, later)                                                                   \
    memmove((items) + (at), (items) + (at) + 1, (later) * sizeof *(items))

/* Some columns are set aside only once both sides are counted. */
static fdiv_status review_columns(fdiv_job *job, const fdiv_sides *sides,
                                  const fdiv_joined_labels *labels, fdiv_comparison *comparison)
{
    fdiv_pair *pair = sides->pair;
    bool is_chosen = sides->options->columns.count || sides->options->categorical.count;
    for (size_t j = pair->width; j-- > 0;) {
        size_t later = pair->width - j - 1, before = pair->width;
        FDIV_TRY(fdiv_schema_review(job, pair, j, is_chosen ? NULL : &labels[j].column,
                                    comparison->columns[j].histogram.count == 0));
        if (pair->width == before)
            continue;
        REMOVE(comparison->columns, j, later);
        REMOVE(comparison->column_noise, j, later);
        REMOVE(comparison->missing, j, later);
        REMOVE(sides->columns, j, later);
        REMOVE(sides->is_serial, j, later);
    }
    comparison->width = pair->width;
    comparison->ignored_count = pair->ignored_count;
    return FDIV_OK;
}

fdiv_status fdiv_compare_profiles(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                  const fdiv_options *options, fdiv_comparison_settings settings,
                                  fdiv_comparison *comparison)
{
    FDIV_TRY(check_options(job, options));
    if (!p || !q)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "a profile needs another sample to be compared with");
    const struct fdiv_profile *profile = (q->profile ? q : p)->profile;
    const fdiv_frame *frame = profile->frame;
    fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
    fdiv_sides sides = {options, frame, .is_lenient = settings.is_lenient,
                        .is_window = settings.is_window, .pair = pair};
    fdiv_schema schema = frame->schema;
    schema.cluster = profile->counts.grouping.cluster;
    schema.time = profile->counts.grouping.time;
    schema.weights = profile->counts.grouping.weights;
    schema.cluster_is_given = profile->counts.grouping.cluster_is_given;
    const fdiv_summaries *summaries[] = {p->profile ? &p->profile->counts.summaries : NULL,
                                         q->profile ? &q->profile->counts.summaries : NULL};
    FDIV_TRY(fdiv_schema_match(job, &schema, q->profile ? FDIV_Q : FDIV_P, q->profile ? p : q,
                               summaries, options, &sides.columns, pair));
    sides.with_directions =
        settings.wants_directions && frame->projection.count && pair->width == frame->schema.width;
    fdiv_sample samples[] = {*p, *q};
    samples[FDIV_P].label = p->label ? p->label : fdiv_side_name(FDIV_P);
    samples[FDIV_Q].label = q->label ? q->label : fdiv_side_name(FDIV_Q);
    FDIV_TRY(fdiv_take_sides(job, samples, &sides));
    FDIV_TRY(summarise_sides(job, &sides));
    const fdiv_table *of_p = &pair->side[FDIV_P], *of_q = &pair->side[FDIV_Q];
    const fdiv_dependence *found = sides.dependence;
    *comparison = (fdiv_comparison){
        .labels = {of_p->label, of_q->label},
        .units = fdiv_units_of_effects(
            &sides, (fdiv_effect[]){found[FDIV_P].largest, found[FDIV_Q].largest}),
        .columns = FDIV_NEW(job, fdiv_binned_column, pair->width),
        .column_noise = FDIV_NEW(job, fdiv_view_noise, pair->width),
        .missing = FDIV_ALLOCATE(job, pair->width, sizeof *comparison->missing),
        .ignored = pair->ignored,
        .sample_rows = {of_p->rows, of_q->rows},
        .rows = pair,
        .sample = of_p->rows && of_q->rows ? pair : NULL};
    for (int side = 0; side < FDIV_SIDES; side++)
        comparison->units.side[side].block =
            sides.batches[side] ? sides.own_units[side].side->block : found[side].block;
    comparison->units.duplicates_are_in_doubt = are_duplicates_in_doubt(sides.counts);
    fdiv_joined_labels *labels = FDIV_NEW(job, fdiv_joined_labels, pair->width);
    for (size_t j = 0; j < pair->width; j++) {
        FDIV_TRY(pair->columns[j].labels ? fdiv_join_labels(job, &sides, j, &labels[j]) : FDIV_OK);
        FDIV_TRY(fdiv_bin_counted_column(job, &sides, j, &labels[j], comparison));
    }
    FDIV_TRY(sides.with_directions ? bin_directions(job, &sides, comparison) : FDIV_OK);
    bool uses_rows = comparison->sample && settings.uses_rows;
    FDIV_TRY(uses_rows ? prepare_rows(job, &sides, labels) : FDIV_OK);
    FDIV_TRY(review_columns(job, &sides, labels, comparison));
    FDIV_TRY(uses_rows ? fdiv_find_sample_units(job, &sides) : FDIV_OK);
    FDIV_TRY(fdiv_find_short_counted(job, &sides, comparison));
    return fdiv_find_problems(job, pair->checked, &comparison->units, &comparison->problems);
}
