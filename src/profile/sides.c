#include "profile/sides.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "data/find_units.h"

/* ---- Counts -------------------------------------------------------------------------------- */

/* Rows are searched whole, and what that finds decides their groups. */
static fdiv_status find_own_units(fdiv_job *job, const fdiv_options *options, fdiv_batch *batch,
                                  bool is_beside_series, fdiv_units *units)
{
    fdiv_grouping *grouping = &batch->grouping;
    fdiv_pair alone = fdiv_batch_as_pair(batch);
    fdiv_key candidate = alone.keys.cluster;
    if (!grouping->cluster_is_given) {
        alone.keys.cluster = (fdiv_key){0};
        alone.keys.candidates = &candidate;
        alone.keys.candidate_count = grouping->has_clusters;
    }
    alone.side->is_sorted = FDIV_NEW(job, bool, alone.width);
    FDIV_TRY(fdiv_find_units(job, options, FDIV_SEARCH_QUICKLY, &alone));
    *units = alone.units;
    /* Rows that are few, or beside a series, may show more together with the other side. */
    if (!units->is_series && (is_beside_series || batch->table.rows < FDIV_ENOUGH_TO_SEARCH))
        FDIV_TRY(fdiv_batch_find_order(job, batch));
    else
        grouping->order = units->is_series ? FDIV_ROWS_SERIAL : FDIV_ROWS_SORTED;
    FDIV_TRY(units->is_series ? fdiv_batch_keep_sorted(job, alone.side, batch) : FDIV_OK);
    if (!fdiv_groups_by_key(grouping) && !grouping->has_time && units->side->largest > 1 &&
        units->side->block == 1 && !units->side->duplicates) {
        grouping->period = units->side->count;
        batch->units = units->side;
    }
    return FDIV_OK;
}

static fdiv_status take_rows(fdiv_job *job, fdiv_sides *sides, int side, const fdiv_sample *sample,
                             const fdiv_grouping *of_profile)
{
    fdiv_counts *counts = &sides->counts[side];
    fdiv_batch *batch = FDIV_NEW(job, fdiv_batch, 1);
    *batch = (fdiv_batch){sides->frame,           sample,
                          sides->columns,         sides->pair->width,
                          sides->with_directions, .grouping = fdiv_grouping_like(of_profile)};
    batch->grouping.has_repeats &= batch->width == sides->frame->schema.width;
    batch->is_lenient = sides->is_lenient;
    sides->batches[side] = batch;
    FDIV_TRY(fdiv_batch_read(job, sides->options, true, batch));
    fdiv_values key = batch->keys.cluster.values[FDIV_P];
    size_t same = sides->is_window && key.data;
    while (same > 0 && same < sample->rows && fdiv_value(key, same) == fdiv_value(key, 0))
        same++;
    if (same ==
        sample->rows) { /* one cluster shows no variance, so its rows stand for themselves */
        batch->keys.cluster = (fdiv_key){0};
        batch->grouping.has_clusters = false;
    }
    FDIV_TRY(find_own_units(job, sides->options, batch, of_profile->order == FDIV_ROWS_SERIAL,
                            &sides->own_units[side]));
    FDIV_TRY(fdiv_batch_find_repeats(job, batch));
    FDIV_TRY(fdiv_batch_count(job, batch, NULL, counts));
    fdiv_table *table = &sides->pair->side[side];
    *table = batch->table;
    table->values = memcpy(FDIV_NEW(job, fdiv_values, batch->width), table->values,
                           batch->width * sizeof *table->values);
    if (!counts->narrow)
        return FDIV_OK;
    counts->in_bin = FDIV_NEW(job, double, sides->frame->bin_count);
    size_t views = sides->with_directions ? fdiv_frame_views(sides->frame) : batch->width;
    for (size_t v = 0; v < views; v++) { /* only those that were counted */
        const size_t *first =
            sides->frame->first_bin + (v < batch->width ? fdiv_batch_column(batch, v) : v);
        for (size_t i = first[0]; i < first[1]; i++)
            counts->in_bin[i] = (int32_t)counts->narrow[i];
    }
    return FDIV_OK;
}

/* Blocks and the reading of duplicates can still be chosen once the rows are counted. */
static fdiv_status override_grouping(fdiv_job *job, const fdiv_options *options, const char *label,
                                     fdiv_grouping *grouping)
{
    fdiv_grouping asked = *grouping;
    FDIV_TRY(fdiv_grouping_apply(job, options, &asked));
    grouping->block = asked.block;
    grouping->duplicates = asked.duplicates;
    if (grouping->block.seconds && !grouping->has_time)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`block` is a duration, and the profile %s was made without `time`",
                         label);
    return FDIV_OK;
}

/* The side's table is the row sample, in the order of the profile's table. Rows from format version
 * 1 have no positions, so they are thinned until dependent rows are about one to a block. */
static fdiv_status take_profile(fdiv_job *job, fdiv_sides *sides, int side,
                                const fdiv_sample *sample)
{
    fdiv_counts *counts = &sides->counts[side];
    fdiv_table *table = &sides->pair->side[side];
    if (!fdiv_frames_agree(sides->frame, sample->profile->frame))
        return FDIV_FAIL(
            job->error, FDIV_BAD_INPUT,
            "profiles on different frames cannot be compared: make one `like` the other");
    if ((*counts = sample->profile->counts).rows == 0)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has no rows", sample->label);
    FDIV_TRY(override_grouping(job, sides->options, sample->label, &counts->grouping));
    size_t width = sides->pair->width, rows = counts->sampled;
    size_t block = counts->grouping.block.rows ? counts->grouping.block.rows : counts->old_block;
    for (size_t i = 0; block > 1 && i < rows; i++)
        if (isnan(counts->sampled_rows[i].time))
            rows = fdiv_min(rows, fdiv_pieces(counts->rows, block));
    FDIV_TRY(fdiv_table_new(job, sample->label, rows, width, table));
    table->is_drawn = true;
    size_t all = sides->frame->schema.width;
    double *times = FDIV_NEW(job, double, rows), *cells = FDIV_NEW(job, double, rows *width);
    uint32_t *order = FDIV_NEW(job, uint32_t, rows);
    fdiv_sampled_row *sampled = FDIV_NEW(job, fdiv_sampled_row, rows);
    sides->sampled_rows[side] = sampled;
    for (size_t i = 0; i < rows; i++) {
        order[i] = (uint32_t)i;
        times[i] = isnan(counts->sampled_rows[i].time) ? -1 : counts->sampled_rows[i].time;
    }
    FDIV_TRY(rows ? fdiv_sort_by_key(job, times, order, rows) : FDIV_OK);
    for (size_t i = 0; i < rows; i++) {
        sampled[i] = counts->sampled_rows[order[i]];
        for (size_t j = 0; j < width; j++)
            cells[j * rows + i] = counts->sample[order[i] * all + sides->columns[j]];
    }
    for (size_t j = 0; rows && j < width; j++)
        table->values[j] = (fdiv_values){(char *)(cells + j * rows), sizeof *cells, FDIV_FLOAT64};
    return FDIV_OK;
}

/* As with rows, one side may lack a key. But a profile's rows cannot get one afterwards. */
static fdiv_status check_key(fdiv_job *job, const fdiv_sides *sides, const char *option,
                             const char *asked, const bool has[FDIV_SIDES],
                             const char *const names[FDIV_SIDES])
{
    if (asked && !has[FDIV_P] && !has[FDIV_Q])
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`%s` names '%s', which neither side has: a profile must be made with it",
                         option, asked);
    for (int side = 0; asked && side < FDIV_SIDES; side++) {
        const char *label = sides->pair->side[side].label;
        if (sides->batches[side] || (names[side] && strcmp(names[side], asked) == 0))
            continue;
        if (has[side] && names[side])
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "`%s` names '%s', but the profile %s was made with '%s'", option,
                             asked, label, names[side]);
        if (!has[side])
            FDIV_TRY(fdiv_note(job,
                               "the profile %s was made without `%s`, so that applies only to "
                               "the other side",
                               label, option));
    }
    return FDIV_OK;
}

static fdiv_status check_keys(fdiv_job *job, const fdiv_sides *sides)
{
    const fdiv_options *options = sides->options;
    const fdiv_counts *counts = sides->counts;
    const fdiv_grouping *p = &counts[FDIV_P].grouping, *q = &counts[FDIV_Q].grouping;
    FDIV_TRY(check_key(job, sides, "cluster", options->cluster,
                       (bool[]){p->has_clusters, q->has_clusters},
                       (const char *[]){p->cluster, q->cluster}));
    FDIV_TRY(check_key(job, sides, "time", options->time, (bool[]){p->has_time, q->has_time},
                       (const char *[]){p->time, q->time}));
    FDIV_TRY(check_key(job, sides, "weights", options->weights,
                       (bool[]){counts[FDIV_P].squares, counts[FDIV_Q].squares},
                       (const char *[]){p->weights, q->weights}));
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_grouping *grouping = &counts[side].grouping;
        const char *label = sides->pair->side[side].label;
        if (!(counts[side].total.squares > 0))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s: all the weights are 0", label);
        if (fdiv_has_given_clusters(grouping) && counts[side].rows > 1 &&
            fdiv_filled_groups(sides->frame, &counts[side], *sides->columns) < 2)
            return FDIV_FAIL(
                job->error, FDIV_BAD_INPUT,
                "the rows of %s have too few values of `cluster`, which needs two or more", label);
    }
    return FDIV_OK;
}

static fdiv_status note_dependence(fdiv_job *job, const fdiv_sides *sides, int side)
{
    const fdiv_dependence *found = &sides->dependence[side];
    const fdiv_counts *counts = &sides->counts[side];
    const fdiv_grouping *grouping = &counts->grouping;
    const char *label = sides->pair->side[side].label;
    const char *column = sides->pair->columns[found->slowest].name;
    if (found->duplicates && !fdiv_repeats_suit_a_chain(counts))
        FDIV_TRY(fdiv_note(job,
                           "about %.2g %% of the rows of %s are duplicates, so each counts as one "
                           "observation with its original; `duplicates` overrides that",
                           100 * (double)found->duplicates / (double)counts->rows, label));
    if (sides->batches[side]) /* the search of the rows has made its notes */
        return FDIV_OK;
    if (found->block > 1 && found->serial == 1 && found->largest.effect >= (double)found->block)
        return fdiv_note(job,
                         "the rows behind %s depend on their neighbours, so each block of "
                         "%zu counts as one row; `block` overrides that",
                         label, found->block);
    if (fdiv_has_given_blocks(grouping) || fdiv_has_given_clusters(grouping))
        return FDIV_OK;
    if (found->block > 1)
        return fdiv_note(
            job,
            "the rows behind %s depend on their neighbours, most of all in column '%s', "
            "where %.3g rows count as one; `block` overrides that",
            label, column, found->largest.effect);
    if (found->hashed == 1 || !fdiv_groups_by_key(grouping))
        return FDIV_OK;
    if (grouping->has_clusters && grouping->cluster)
        return fdiv_note(job,
                         "rows behind %s with the same '%s' are correlated, so they count as one "
                         "observation; `block` overrides that",
                         label, grouping->cluster);
    return fdiv_note(job,
                     "the rows behind %s are several %s, so each counts as one observation; "
                     "`block` overrides that",
                     label, grouping->has_chains ? "chains" : "series that were saved in turn");
}

fdiv_status fdiv_take_sides(fdiv_job *job, const fdiv_sample samples[FDIV_SIDES], fdiv_sides *sides)
{
    size_t width = sides->pair->width;
    for (int side = 0; side < FDIV_SIDES; side++) {
        FDIV_TRY(samples[side].profile ? take_profile(job, sides, side, &samples[side])
                                       : take_rows(job, sides, side, &samples[side],
                                                   &samples[!side].profile->counts.grouping));
        sides->dependence[side].columns = FDIV_NEW(job, fdiv_effect, width);
    }
    FDIV_TRY(check_keys(job, sides));
    sides->is_serial = FDIV_NEW(job, bool, width);
    bool has_rows = sides->batches[FDIV_P] || sides->batches[FDIV_Q];
    fdiv_measure_dependence((fdiv_counted_pair){sides->frame,
                                                {&sides->counts[FDIV_P], &sides->counts[FDIV_Q]},
                                                sides->columns,
                                                width,
                                                has_rows && width < sides->frame->schema.width,
                                                sides->is_serial},
                            sides->dependence);
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(note_dependence(job, sides, side));
    fdiv_pair_set_blocks(sides->pair, 1, 1);
    return FDIV_OK;
}
