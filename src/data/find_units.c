#include "data/find_units.h"

#include "base/numeric.h"
#include "data/blocks.h"
#include "data/clusters.h"
#include "data/findings.h"
#include "data/interleaving.h"
#include "data/sorted_series.h"
#include "inference/tuning.h"

static fdiv_status describe_rows(fdiv_job *job, fdiv_findings *found)
{
    fdiv_pair *pair = found->pair;
    fdiv_pair_set_blocks(pair, 1, 1);
    found->rows = pair->units;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_side_units *own = &found->rows.side[side];
        fdiv_sequence *sequence = &found->sequences[side];
        fdiv_values weights = pair->keys.weights.values[side];
        if (weights.data)
            FDIV_TRY(fdiv_units_weigh(job, weights, fdiv_all_rows(own->rows), own));
        FDIV_TRY(fdiv_sequence_of(job, &pair->keys, side, own->rows, sequence));
        own->order = sequence->rows.picks;
        found->serial[side] =
            (fdiv_serial_side){.rows = sequence->rows,
                               .in_time_order = pair->side[side].in_time_order ||
                                                sequence->time.data || sequence->chains > 1};
    }
    return FDIV_OK;
}

/* ---- Series ------------------------------------------------------------------------------- */

static fdiv_status note_series(fdiv_job *job, const fdiv_findings *found, const fdiv_units *units,
                               int side)
{
    const fdiv_serial_side *serial = &found->serial[side];
    const fdiv_table *table = &found->pair->side[side];
    const char *column = found->pair->columns[serial->slowest].name;
    if (units->side[side].block == 1)
        return fdiv_note(job,
                         "the rows of each chain of %s depend on each other, most of all in column "
                         "'%s', so each of the %zu chains counts as one observation",
                         table->label, column, found->sequences[side].chains);
    return fdiv_note(job,
                     "the rows of %s depend on their neighbours, most of all in column '%s', so "
                     "they are taken in blocks of %zu; `block` overrides that",
                     table->label, column, units->side[side].block);
}

/* A few series that are saved in turn, and do not move together, are chains. */
static fdiv_status find_series(fdiv_job *job, fdiv_findings *found)
{
    bool are_reordered = false;
    FDIV_TRY(fdiv_find_serial_dependence(job, found->pair, found->serial));
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_serial_side *own = &found->serial[side];
        fdiv_sequence *sequence = &found->sequences[side];
        if (!own->times || own->period == 1 || (double)own->period >= FDIV_TUNED(cluster_fewest) ||
            sequence->chains > 1 ||
            fdiv_move_together(found->pair->side[side].values[own->slowest], own->rows,
                               own->period))
            continue;
        FDIV_TRY(fdiv_note(job, "the rows of %s look like %zu chains that were saved in turn",
                           found->pair->side[side].label, own->period));
        FDIV_TRY(fdiv_deinterleave(job, own->period, sequence));
        found->rows.side[side].order = sequence->rows.picks;
        *own = (fdiv_serial_side){.rows = sequence->rows, .in_time_order = true};
        are_reordered = true;
    }
    return are_reordered ? fdiv_find_serial_dependence(job, found->pair, found->serial) : FDIV_OK;
}

/* ---- Clusters ------------------------------------------------------------------------------ */

static fdiv_status adopt_clusters(fdiv_job *job, fdiv_findings *found)
{
    fdiv_pair *pair = found->pair;
    const char *key = found->key ? found->key->name : NULL;
    if (!key)
        return fdiv_note(job,
                         "the rows look like %zu series that were saved in turn, so each series "
                         "counts as one observation; `cluster` or `block` overrides that",
                         fdiv_max(found->serial[FDIV_P].period, found->serial[FDIV_Q].period));
    for (size_t j = 0; j < pair->width; j++) {
        if (pair->columns[j].name != key)
            continue;
        fdiv_pair_ignore(pair, j, FDIV_IGNORED_CLUSTER);
        for (fdiv_serial_side *side = found->serial; side < found->serial + FDIV_SIDES; side++)
            if (side->times) {
                memmove(side->times + j, side->times + j + 1,
                        (pair->width - j) * sizeof *side->times);
                side->slowest = 0;
                for (size_t k = 0; k < pair->width; k++)
                    side->slowest = side->times[k] > side->times[side->slowest] ? k : side->slowest;
            }
    }
    return fdiv_note(job,
                     "rows with the same '%s' are correlated, so they count as one observation; "
                     "`cluster` or `block` overrides that",
                     key);
}

/* ---- Deciding ------------------------------------------------------------------------------ */

/* The units that a column may have: the pair's; blocks that suit the slowest of the faster columns;
 * any clusters alone; and single rows. */
enum { SLOWEST, FASTER, CLUSTERS, ROWS };
_Static_assert(ROWS + 1 == FDIV_MOST_COLUMN_UNITS, "one for each class");

/* Clusters would make a column that is balanced within them seem far more precise than its rows do,
 * and a day that lacks an hour would count as drift. */
static fdiv_status classify_columns(fdiv_job *job, fdiv_findings *found, fdiv_units clusters,
                                    bool has_series)
{
    fdiv_pair *pair = found->pair;
    fdiv_units *classes = FDIV_NEW(job, fdiv_units, FDIV_MOST_COLUMN_UNITS);
    const fdiv_units **of_column = FDIV_NEW(job, const fdiv_units *, pair->width);
    bool *is_balanced = FDIV_NEW(job, bool, pair->width);
    classes[SLOWEST] = pair->units;
    classes[CLUSTERS] = clusters;
    classes[FASTER] = classes[ROWS] = found->rows;
    double least = FDIV_TUNED(series_over_clusters) * fdiv_largest_design_effect(&clusters);
    double longest = fdiv_largest_design_effect(&pair->units);
    fdiv_autocorrelation faster[FDIV_SIDES] = {0};
    FDIV_TRY(fdiv_measure_design_effects(job, pair, NULL, &clusters, is_balanced));
    for (int side = 0; has_series && side < FDIV_SIDES; side++)
        if (found->serial[side].times)
            FDIV_TRY(fdiv_measure_other_columns(job, pair, side, &found->serial[side]));
    for (size_t j = 0; j < pair->width; j++) {
        double time = fmax(fdiv_time_of(found, FDIV_P, j), fdiv_time_of(found, FDIV_Q, j));
        bool is_serial = has_series && time >= fmin(least, longest);
        size_t kind = is_serial
                          ? (time < longest / FDIV_TUNED(column_class_ratio) ? FASTER : SLOWEST)
                      : is_balanced[j] ? ROWS
                      : has_series     ? CLUSTERS
                                       : SLOWEST;
        for (int side = 0; kind == FASTER && side < FDIV_SIDES; side++)
            faster[side].time = fmax(faster[side].time, fdiv_time_of(found, side, j));
        of_column[j] = &classes[kind];
        pair->column_units = kind != SLOWEST ? of_column : pair->column_units;
    }
    FDIV_TRY(fdiv_block_series(job, found->sequences, faster, &classes[FASTER]));
    for (size_t kind = 0; pair->column_units && kind < FDIV_MOST_COLUMN_UNITS; kind++)
        FDIV_TRY(fdiv_join_duplicates(job, found, &classes[kind]));
    return FDIV_OK;
}

static fdiv_status keep_sorted_reading(fdiv_job *job, fdiv_findings *found, const char *key,
                                       fdiv_units clusters)
{
    *(found->as_sorted = FDIV_NEW(job, fdiv_units, 1)) = clusters;
    return fdiv_note(
        job,
        "the rows are sorted by '%s', so if blocks of them show a dependence, the value "
        "is that of the rows in any order; the interval covers both readings",
        key);
}

static fdiv_status detect(fdiv_job *job, fdiv_findings *found, fdiv_search_effort effort)
{
    fdiv_pair *pair = found->pair;
    const char *sort_key = NULL;
    FDIV_TRY(find_series(job, found));
    if (found->duplicates.are_consecutive)
        FDIV_TRY(fdiv_judge_consecutive(job, found));
    if (effort & FDIV_SEARCH_Q_IS_SHUFFLE && found->serial[FDIV_P].times &&
        found->serial[FDIV_P].period == 1)
        FDIV_TRY(fdiv_measure_within_sort_key(job, pair, &found->serial[FDIV_P], &sort_key));
    fdiv_units clusters = found->rows;
    size_t period[] = {found->serial[FDIV_P].period, found->serial[FDIV_Q].period};
    FDIV_TRY(fdiv_find_clusters(job, pair, period, &clusters, &found->key));
    bool has_clusters = fdiv_largest_design_effect(&clusters) > 1;
    FDIV_TRY(has_clusters ? adopt_clusters(job, found) : FDIV_OK);

    /* Clusters that are saved together look like a series too, whose time is about theirs. */
    fdiv_autocorrelation slowest[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        slowest[side] = (fdiv_autocorrelation){fdiv_longest_time(&found->serial[side]),
                                               found->serial[side].reach};
    double least =
        has_clusters ? FDIV_TUNED(series_over_clusters) * fdiv_largest_design_effect(&clusters) : 1;
    bool has_series = fmax(slowest[FDIV_P].time, slowest[FDIV_Q].time) > least;
    pair->units = has_series ? found->rows : clusters;
    FDIV_TRY(has_series ? fdiv_block_series(job, found->sequences, slowest, &pair->units)
                        : FDIV_OK);
    for (int side = 0; has_series && side < FDIV_SIDES; side++)
        FDIV_TRY(slowest[side].time > 1 ? note_series(job, found, &pair->units, side) : FDIV_OK);
    FDIV_TRY(has_series && sort_key ? keep_sorted_reading(job, found, sort_key, clusters)
                                    : FDIV_OK);
    if (effort & FDIV_SEARCH_BY_COLUMN && pair->width > 1 && (has_clusters || has_series))
        FDIV_TRY(classify_columns(job, found, clusters, has_series));
    return pair->units.is_series ? fdiv_find_short_series(job, found) : FDIV_OK;
}

static fdiv_status take_given_clusters(fdiv_job *job, const fdiv_findings *found, fdiv_units *units)
{
    const fdiv_pair *pair = found->pair;
    FDIV_TRY(fdiv_units_of_key(job, &pair->keys.cluster, units));
    for (int side = 0; side < FDIV_SIDES; side++)
        if (units->side[side].count == 1 && units->side[side].rows > 1)
            return FDIV_FAIL(
                job->error, FDIV_BAD_INPUT,
                "all rows of %s have the same '%s', and `cluster` needs two values or more",
                pair->side[side].label, pair->keys.cluster.name);
    return fdiv_measure_design_effects(job, pair, NULL, units, NULL);
}

/* Without either option, each row stays a unit. */
static fdiv_status take_given(fdiv_job *job, const fdiv_options *options, fdiv_findings *found)
{
    fdiv_pair *pair = found->pair;
    if (options->cluster && options->is_set.block)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "give `cluster` or `block`, not both");
    FDIV_TRY(describe_rows(job, found));
    pair->units = found->rows;
    if (pair->keys.cluster.name)
        return take_given_clusters(job, found, &pair->units);
    return options->is_set.block
               ? fdiv_take_given_blocks(job, pair, found->sequences, options->block, &pair->units)
               : FDIV_OK;
}

fdiv_status fdiv_take_given_units(fdiv_job *job, const fdiv_options *options, fdiv_pair *pair)
{
    return take_given(job, options, &(fdiv_findings){.pair = pair});
}

/* Its notes would repeat the pair's. */
static fdiv_status set_testable(fdiv_job *job, const fdiv_options *options,
                                fdiv_search_effort effort, const fdiv_findings *found)
{
    size_t notes = job->shared->note_count;
    FDIV_TRY(fdiv_find_units(job, options, effort, found->testable));
    job->shared->note_count = notes;
    found->pair->testable = found->testable->testable ? found->testable->testable : found->testable;
    return FDIV_OK;
}

fdiv_status fdiv_find_units(fdiv_job *job, const fdiv_options *options, fdiv_search_effort effort,
                            fdiv_pair *pair)
{
    fdiv_findings found = {.pair = pair};
    bool is_shuffle = effort & FDIV_SEARCH_Q_IS_SHUFFLE;
    FDIV_TRY(take_given(job, options, &found));
    if (options->duplicates ? strcmp(options->duplicates, "data") != 0
                            : !(effort & FDIV_SEARCH_TIES_ARE_DATA))
        FDIV_TRY(fdiv_find_duplicates(job, pair, effort & FDIV_SEARCH_THOROUGHLY ? 32768 : 128,
                                      is_shuffle, &found.duplicates));
    if (!found.duplicates.original && pair->known_duplicates)
        found.duplicates = *pair->known_duplicates;
    if (!pair->keys.cluster.name && !options->is_set.block)
        FDIV_TRY(detect(job, &found, effort));
    FDIV_TRY(found.testable ? set_testable(job, options, effort, &found) : FDIV_OK);
    pair->units_as_sorted = found.as_sorted;
    if (!found.duplicates.original)
        return FDIV_OK;
    fdiv_units *as_data = FDIV_NEW(job, fdiv_units, 1);
    *as_data = pair->units;
    FDIV_TRY(fdiv_join_duplicates(job, &found, &pair->units));
    FDIV_TRY(found.as_sorted ? fdiv_join_duplicates(job, &found, found.as_sorted) : FDIV_OK);
    const size_t *within = found.duplicates.within;
    pair->units.duplicates_are_in_doubt =
        !options->duplicates && !found.duplicates_are_serial &&
        (within[FDIV_P] > 0 || (within[FDIV_Q] > 0 && !is_shuffle));
    pair->units_as_data = pair->units.duplicates_are_in_doubt ? as_data : NULL;
    return fdiv_note_duplicates(job, &found, is_shuffle);
}
