/* Reading a batch, and searching its head for what decides how its rows are grouped. The head is
 * the same rows in memory, in a file and in a Dask collection, so all three get the same groups.
 * The search only says where to look: the groups' counts, over all rows, say how dependent each
 * column is. */
#include "profile/batch.h"

#include "base/dictionary.h"
#include "base/numeric.h"
#include "base/random.h"
#include "data/clusters.h"
#include "data/duplicates.h"
#include "data/interleaving.h"
#include "data/serial_dependence.h"
#include "data/sort_order.h"
#include "inference/tuning.h"

fdiv_status fdiv_grouping_apply(fdiv_job *job, const fdiv_options *options, fdiv_grouping *grouping)
{
    if (options->cluster && options->is_set.block)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "give `cluster` or `block`, not both");
    if (options->cluster || options->is_set.block) {
        grouping->cluster = options->cluster;
        grouping->cluster_is_given = options->cluster;
        grouping->block = options->block;
    }
    grouping->time = options->time ? options->time : grouping->time;
    grouping->weights = options->weights ? options->weights : grouping->weights;
    if (options->duplicates)
        grouping->duplicates = strcmp(options->duplicates, "data") == 0 ? FDIV_DUPLICATES_DATA
                                                                        : FDIV_DUPLICATES_RESAMPLED;
    return FDIV_OK;
}

fdiv_grouping fdiv_grouping_like(const fdiv_grouping *grouping)
{
    return (fdiv_grouping){.cluster = grouping->cluster,
                           .time = grouping->time,
                           .weights = grouping->weights,
                           .cluster_is_given = grouping->cluster_is_given,
                           .has_repeats = grouping->has_repeats};
}

fdiv_pair fdiv_batch_as_pair(const fdiv_batch *batch)
{
    fdiv_pair pair = {.width = batch->width,
                      .columns = batch->schema.columns,
                      .side = {batch->table, {.values = batch->table.values}},
                      .keys = batch->keys};
    pair.side->in_time_order = batch->grouping.in_time_order;
    fdiv_key *keys[] = {&pair.keys.cluster, &pair.keys.chain, &pair.keys.time, &pair.keys.weights};
    for (size_t k = 0; k < FDIV_COUNT(keys); k++)
        keys[k]->values[FDIV_Q] = (fdiv_values){0};
    fdiv_pair_set_blocks(&pair, 1, 1);
    return pair;
}

static fdiv_pair head_of(const fdiv_batch *batch)
{
    fdiv_pair head = fdiv_batch_as_pair(batch);
    head.side->rows = fdiv_min(batch->table.rows, fdiv_head_rows(batch->sample->width));
    fdiv_pair_set_blocks(&head, 1, 1);
    return head;
}

/* ---- A default key ------------------------------------------------------------------------- */

fdiv_status fdiv_choose_key(fdiv_job *job, const fdiv_pair *pair, const char **key)
{
    fdiv_arena mark = job->arena;
    fdiv_units units = pair->units;
    const fdiv_key *found = NULL;
    FDIV_TRY(fdiv_find_clusters(job, pair, (size_t[]){1, 1}, &units, &found));
    *key = found ? found->name : NULL;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Looks for a default key and for a timestamp, among the columns that the frame does not compare. A
 * column that it does compare goes with them, since a pair needs one. */
static fdiv_status search_others(fdiv_job *job, fdiv_batch *batch)
{
    const fdiv_schema *schema = &batch->frame->schema;
    fdiv_pair head = head_of(batch), of_others;
    fdiv_sample others = *batch->sample;
    if (!schema->has_names || others.width <= batch->width)
        return FDIV_OK;
    const char **names = FDIV_NEW(job, const char *, schema->width);
    for (size_t j = 0; j < schema->width; j++)
        names[j] = schema->columns[j].name;
    fdiv_dictionary compared;
    FDIV_TRY(fdiv_dictionary_of(job, names, schema->width, &compared));
    others.columns = FDIV_NEW(job, fdiv_given_column, others.width);
    others.rows = head.side->rows;
    others.width = 0;
    for (size_t j = 0, seen = 0; j < batch->sample->width; j++) {
        const fdiv_given_column *column = &batch->sample->columns[j];
        if (column->name &&
            (fdiv_dictionary_find(&compared, column->name) == compared.count || seen++ == 0))
            others.columns[others.width++] = *column;
    }
    fdiv_ingest_settings settings = {.missing = batch->schema.missing,
                                     .decimal = batch->schema.decimal,
                                     .dates = batch->schema.dates,
                                     .finds_candidates = true,
                                     .is_lenient = true,
                                     .keeps_empty = true};
    size_t notes = job->shared->note_count; /* those columns are none of the result's concern */
    fdiv_status status = fdiv_pair_of_one(job, &others, "the batch", settings, &of_others);
    job->shared->note_count = notes;
    if (status != FDIV_OK)
        return status == FDIV_BAD_INPUT ? FDIV_OK : status;
    batch->grouping.in_time_order |= of_others.side->in_time_order;
    if (batch->grouping.cluster)
        return FDIV_OK;
    fdiv_key *candidates = FDIV_NEW(job, fdiv_key, of_others.keys.candidate_count);
    head.keys = (fdiv_keys){.candidates = candidates};
    for (size_t k = 0; k < of_others.keys.candidate_count; k++)
        if (fdiv_dictionary_find(&compared, of_others.keys.candidates[k].name) == compared.count)
            candidates[head.keys.candidate_count++] = of_others.keys.candidates[k];
    return fdiv_choose_key(job, &head, &batch->grouping.cluster);
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* A side may lack a key that the other has, and the grouping then names the key already. */
static fdiv_status check_key(fdiv_job *job, const fdiv_batch *batch, const char *option,
                             const char *asked, const char *known, const fdiv_key *key)
{
    if (!asked || key->name || (known && strcmp(asked, known) == 0))
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s` names the column '%s', which %s lacks",
                     option, asked, batch->table.label);
}

fdiv_status fdiv_batch_read(fdiv_job *job, const fdiv_options *options, bool searches,
                            fdiv_batch *batch)
{
    fdiv_grouping *grouping = &batch->grouping, known = *grouping;
    fdiv_schema *schema = &batch->schema;
    const fdiv_keys *keys = &batch->keys;
    FDIV_TRY(fdiv_grouping_apply(job, options, grouping));
    *schema = batch->frame->schema;
    schema->width = batch->width;
    schema->columns = FDIV_NEW(job, fdiv_column, batch->width);
    for (size_t j = 0; j < batch->width; j++)
        schema->columns[j] = batch->frame->schema.columns[fdiv_batch_column(batch, j)];
    schema->missing = options->is_set.missing ? options->missing : schema->missing;
    schema->decimal = options->decimal ? options->decimal : schema->decimal;
    schema->dates = options->dates ? options->dates : schema->dates;
    schema->cluster = grouping->cluster;
    schema->time = grouping->time;
    schema->weights = grouping->weights;
    batch->labels = FDIV_NEW(job, fdiv_read_labels, batch->width);
    FDIV_TRY(fdiv_summaries_new(job, &batch->frame->schema, &batch->summaries));
    batch->summaries.is_lenient = batch->is_lenient;
    fdiv_batch_reading reading = {batch->first_row, batch->labels, &batch->summaries,
                                  batch->columns};
    FDIV_TRY(fdiv_schema_read(job, schema, batch->sample, "the batch", &batch->table, &reading));
    if (searches && !grouping->cluster_is_given && !fdiv_has_given_blocks(grouping))
        FDIV_TRY(search_others(job, batch));
    schema->cluster = grouping->cluster;
    FDIV_TRY(fdiv_schema_read_keys(job, schema, batch->sample, "the batch", &batch->keys));
    FDIV_TRY(check_key(job, batch, "cluster", options->cluster, known.cluster, &keys->cluster));
    FDIV_TRY(check_key(job, batch, "time", options->time, known.time, &keys->time));
    FDIV_TRY(check_key(job, batch, "weights", options->weights, known.weights, &keys->weights));
    if (grouping->block.seconds && !keys->time.name)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`block` is a duration, so `time` must name a column of %s",
                         batch->table.label);
    grouping->has_clusters = keys->cluster.name;
    grouping->has_chains = keys->chain.name;
    grouping->has_time = keys->time.name;
    return FDIV_OK;
}

void fdiv_batch_hash_units(const fdiv_batch *batch, fdiv_rows rows, uint64_t *hashes)
{
    const fdiv_keys *keys = &batch->keys;
    fdiv_values key = (keys->cluster.name ? keys->cluster : keys->chain).values[FDIV_P];
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = fdiv_row_of(rows, i);
        uint64_t position = batch->first_row + row, bits = 0;
        double x = key.data       ? fdiv_value(key, row)
                   : batch->units ? (double)fdiv_unit_of(batch->units, row)
                                  : (double)(position % batch->grouping.period);
        memcpy(&bits, &(double){x + 0.0}, sizeof bits);
        /* Numbers in a row get groups in turn, so that a few chains never share a group. */
        uint64_t whole = fabs(x) < 0x1p53 && x == (double)(int64_t)x ? (uint64_t)(int64_t)x : bits;
        hashes[i] = isnan(x) ? fdiv_mix(~position) /* a cluster of its own */
                             : fdiv_mix(whole / FDIV_HASHED_GROUPS + 1) + whole;
    }
}

/* ---- Searching ----------------------------------------------------------------------------- */

static fdiv_status look_sorted(fdiv_job *job, const fdiv_pair *head, bool *are_sorted)
{
    const size_t enough_rows = 1024;
    fdiv_rows all = fdiv_all_rows(head->side->rows), rows;
    FDIV_TRY(fdiv_runs_of(job, all, enough_rows, &rows));
    double *x = FDIV_NEW(job, double, rows.count);
    fdiv_sort_keys keys = {0};
    FDIV_TRY(fdiv_find_sort_keys(job, head->side, head->width, rows, x, &keys));
    *are_sorted = keys.first;
    for (size_t j = 0; j < head->width && !*are_sorted; j++) {
        fdiv_values_copy(head->side->values[j], rows, x);
        *are_sorted = fdiv_is_sorted_in_pieces(
            (fdiv_series){.x = x, .count = rows.count, .is_category = head->columns[j].labels});
    }
    return FDIV_OK;
}

fdiv_status fdiv_batch_keep_sorted(fdiv_job *job, const fdiv_table *searched, fdiv_batch *batch)
{
    bool *is_sorted = FDIV_NEW(job, bool, batch->grouping.width = batch->frame->schema.width);
    for (size_t j = 0; searched->rows >= FDIV_ENOUGH_TO_SEARCH && j < batch->width; j++)
        if (searched->is_sorted[j]) {
            is_sorted[fdiv_batch_column(batch, j)] = true;
            batch->grouping.is_sorted = is_sorted;
        }
    return FDIV_OK;
}

/* Keys that give the order need no search, since any trend along them counts. */
fdiv_status fdiv_batch_find_order(fdiv_job *job, fdiv_batch *batch)
{
    fdiv_grouping *grouping = &batch->grouping;
    if (fdiv_has_given_blocks(grouping) || grouping->has_time || grouping->has_chains ||
        fdiv_has_given_clusters(grouping))
        return FDIV_OK;
    fdiv_pair head = head_of(batch);
    head.side->is_sorted = FDIV_NEW(job, bool, head.width);
    fdiv_serial_side serial[FDIV_SIDES] = {
        {fdiv_all_rows(head.side->rows), .in_time_order = grouping->in_time_order}};
    FDIV_TRY(fdiv_find_serial_dependence(job, &head, serial));
    FDIV_TRY(serial->times ? fdiv_batch_keep_sorted(job, head.side, batch) : FDIV_OK);
    bool are_apart =
        (double)serial->period >= FDIV_TUNED(cluster_fewest) ||
        (serial->period > 1 && serial->times &&
         !fdiv_move_together(head.side->values[serial->slowest], serial->rows, serial->period));
    if (!fdiv_groups_by_key(grouping) && are_apart)
        grouping->period = serial->period;
    bool is_enough = head.side->rows >= FDIV_ENOUGH_TO_SEARCH, are_sorted = false;
    FDIV_TRY(!serial->times && !grouping->in_time_order &&
                     head.side->rows >= FDIV_TUNED(serial_fewest_rows)
                 ? look_sorted(job, &head, &are_sorted)
                 : FDIV_OK);
    fdiv_row_order order = serial->times ? FDIV_ROWS_SERIAL
                           : are_sorted  ? FDIV_ROWS_SORTED
                           : is_enough   ? FDIV_ROWS_INDEPENDENT
                                         : FDIV_ROWS_UNSEARCHED;
    grouping->order = order > grouping->order ? order : grouping->order;
    return FDIV_OK;
}

/* Sorting puts equal rows together too, but then nearly all steps go one way. */
static bool rises_and_falls(fdiv_values values, size_t rows)
{
    size_t rises = 0, falls = 0;
    for (size_t row = 1; row < rows; row++) {
        rises += fdiv_value(values, row) > fdiv_value(values, row - 1);
        falls += fdiv_value(values, row) < fdiv_value(values, row - 1);
    }
    return 4 * fdiv_min(rises, falls) > rises + falls;
}

/* An empty row stands for the other side, which then shares none of the ties. So the search leaves
 * out only the ties that rounding explains. */
fdiv_status fdiv_batch_find_repeats(fdiv_job *job, fdiv_batch *batch)
{
    const size_t searched_rows = 4096;
    if (batch->grouping.duplicates == FDIV_DUPLICATES_DATA)
        return FDIV_OK;
    fdiv_pair head = head_of(batch);
    FDIV_TRY(fdiv_table_new(job, "", 1, head.width, &head.side[FDIV_Q]));
    for (size_t j = 0; j < head.width; j++)
        head.side[FDIV_Q].values[j] = fdiv_all_missing();
    fdiv_duplicates found;
    FDIV_TRY(fdiv_find_duplicates(job, &head, searched_rows, false, &found));
    batch->grouping.has_ties |= found.tied > FDIV_TUNED(groups_many_ties);
    batch->grouping.has_repeats |= found.within[FDIV_P] > 0;
    for (size_t j = 0; found.within[FDIV_P] && found.are_consecutive && j < head.width; j++)
        batch->grouping.has_runs |=
            !head.columns[j].labels && rises_and_falls(head.side->values[j], head.side->rows);
    return FDIV_OK;
}
