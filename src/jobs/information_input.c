#include "jobs/information_input.h"

#include "base/text.h"
#include "data/duplicates.h"
#include "data/find_units.h"
#include "data/subsample.h"
#include "inference/tuning.h"
#include "information/ceiling.h"
#include "ingest/ingest.h"

static fdiv_status append_names(fdiv_job *job, fdiv_list more, fdiv_list *list)
{
    fdiv_list both = {FDIV_NEW(job, const char *, list->count + more.count), 0};
    for (size_t i = 0; i < list->count + more.count; i++)
        both.items[both.count++] = i < list->count ? list->items[i] : more.items[i - list->count];
    *list = both;
    return FDIV_OK;
}

/* Unless `x` names its columns, X is what the others leave of its table. */
static fdiv_status read_variable(fdiv_job *job, const fdiv_options *options,
                                 const fdiv_sample *const *samples, int v, fdiv_pair *variable)
{
    const fdiv_list chosen[] = {options->x, options->y, options->given};
    fdiv_ingest_settings own = fdiv_ingest_settings_of(options);
    own.columns = chosen[v].count || v == FDIV_Z ? chosen[v] : options->columns;
    own.may_lack_keys = samples[FDIV_Y] || samples[FDIV_Z];
    own.finds_candidates &= samples[v] != NULL;
    for (int other = FDIV_Y; v == FDIV_X && !chosen[v].count && other < FDIV_WITH_GIVEN; other++)
        FDIV_TRY(samples[other] ? FDIV_OK : append_names(job, chosen[other], &own.ignore));
    return fdiv_pair_of_one(job, samples[samples[v] ? v : FDIV_X],
                            (const char *[]){"X", "Y", "Z"}[v], own, variable);
}

static fdiv_status check_variables(fdiv_job *job, const fdiv_sample *const *samples,
                                   const fdiv_pair *variables, int count)
{
    const fdiv_table *x = variables[FDIV_X].side;
    for (const fdiv_pair *other = variables + 1; other < variables + count; other++)
        if (x->rows != other->side->rows)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "the rows must pair up, but %s has %zu and %s has %zu", x->label,
                             x->rows, other->side->label, other->side->rows);
    if (x->rows > INT32_MAX / 2)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has more than 2^30 rows", x->label);
    for (size_t k = 0; count > FDIV_Z && !samples[FDIV_Z] && k < variables[FDIV_Z].width; k++)
        for (int v = 0; v < (samples[FDIV_Y] ? 1 : FDIV_VARIABLES); v++)
            for (size_t j = 0; j < variables[v].width; j++)
                if (variables[v].columns[j].position == variables[FDIV_Z].columns[k].position)
                    return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                                     "column '%s' is in both `%c` and `given`",
                                     fdiv_shorten(variables[v].columns[j].name, 60).text, "xy"[v]);
    return FDIV_OK;
}

/* Any variable's key serves. Unless `option` is NULL, they must agree. */
static fdiv_status join_key(fdiv_job *job, const char *option, size_t rows, int v,
                            const fdiv_key *own, fdiv_key *key)
{
    *key = key->name ? *key : *own;
    for (size_t row = 0; option && own->name && row < rows; row++) {
        double first = fdiv_value(key->values[FDIV_P], row);
        double second = fdiv_value(own->values[FDIV_P], row);
        if (first != second && !(isnan(first) && isnan(second)))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "row %zu: %s differ in their `%s`, but the rows must pair up", row + 1,
                             v == FDIV_Z ? "Z and the others" : "X and Y", option);
    }
    return FDIV_OK;
}

static fdiv_status check_key(fdiv_job *job, const char *option, const char *named,
                             const fdiv_key *key)
{
    if (named && !key->name)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s`: neither X nor Y has a column '%s'",
                         option, fdiv_shorten(named, 60).text);
    return FDIV_OK;
}

static bool is_compared(const fdiv_pair *pair, const char *name)
{
    for (size_t j = 0; j < pair->width; j++)
        if (strcmp(pair->columns[j].name, name) == 0)
            return true;
    return false;
}

/* The keys are P's. Shuffled rows have none, but for the times that a given `block` may need. */
static fdiv_status join_keys(fdiv_job *job, const fdiv_options *options, const fdiv_pair *variables,
                             int count, fdiv_pair *pair)
{
    fdiv_keys *keys = &pair->keys;
    size_t rows = pair->side[FDIV_P].rows, most = 0;
    for (int v = 0; v < count; v++)
        most += variables[v].keys.candidate_count;
    fdiv_key *candidates = FDIV_NEW(job, fdiv_key, most);
    keys->candidates = candidates;
    for (int v = 0; v < count; v++) {
        const fdiv_keys *own = &variables[v].keys;
        FDIV_TRY(join_key(job, "cluster", rows, v, &own->cluster, &keys->cluster));
        FDIV_TRY(join_key(job, "weights", rows, v, &own->weights, &keys->weights));
        FDIV_TRY(join_key(job, options->time ? "time" : NULL, rows, v, &own->time, &keys->time));
        FDIV_TRY(join_key(job, NULL, rows, v, &own->chain, &keys->chain));
        for (size_t k = 0; k < own->candidate_count; k++)
            if (!is_compared(pair, own->candidates[k].name)) {
                candidates[keys->candidate_count] = own->candidates[k];
                candidates[keys->candidate_count++].values[FDIV_Q].data = NULL;
            }
    }
    keys->cluster.values[FDIV_Q].data = keys->weights.values[FDIV_Q].data = NULL;
    if (!options->is_set.block)
        keys->chain.values[FDIV_Q].data = keys->time.values[FDIV_Q].data = NULL;
    FDIV_TRY(check_key(job, "cluster", options->cluster, &keys->cluster));
    FDIV_TRY(check_key(job, "weights", options->weights, &keys->weights));
    return check_key(job, "time", options->time, &keys->time);
}

static fdiv_status prefix_name(fdiv_job *job, int v, const char **name)
{
    return fdiv_new_text(job, name, "%s: %s", (const char *[]){"x", "y", "given"}[v], *name);
}

static fdiv_status join(fdiv_job *job, const fdiv_pair *variables, int count, fdiv_pair *pair)
{
    size_t width = 0, ignored = 0;
    for (int v = 0; v < count; v++) {
        width += variables[v].width;
        ignored += variables[v].ignored_count;
    }
    *pair = (fdiv_pair){.columns = FDIV_NEW(job, fdiv_column, width),
                        .ignored = FDIV_NEW(job, fdiv_ignored, ignored)};
    fdiv_table *p = &pair->side[FDIV_P];
    FDIV_TRY(fdiv_table_new(job, "X and Y", variables->side->rows, width, p));
    for (int v = 0; v < count; v++) {
        const fdiv_pair *from = &variables[v];
        p->in_time_order |= from->side->in_time_order;
        for (size_t j = 0; j < from->width; j++, pair->width++) {
            p->values[pair->width] = from->side->values[j];
            p->missing[pair->width] = from->side->missing[j];
            pair->columns[pair->width] = from->columns[j];
            pair->columns[pair->width].is_given = v == FDIV_Z;
            pair->columns[pair->width].counts[FDIV_Q] = from->columns[j].counts[FDIV_P];
        }
        for (size_t i = 0; i < from->ignored_count; i++) {
            pair->ignored[pair->ignored_count] = from->ignored[i];
            FDIV_TRY(prefix_name(job, v, &pair->ignored[pair->ignored_count++].name));
        }
    }
    return FDIV_OK;
}

static fdiv_status shuffle_plainly(fdiv_job *job, size_t x_width, fdiv_pair *pair)
{
    size_t rows = pair->side[FDIV_P].rows;
    uint32_t *orders[FDIV_VARIABLES];
    for (size_t v = 0; v < FDIV_VARIABLES; v++)
        FDIV_TRY(fdiv_random_order(job, "shuffle", v, rows, rows, &orders[v]));
    return fdiv_shuffle(job, x_width,
                        (fdiv_rows[]){{orders[FDIV_X], 0, rows}, {orders[FDIV_Y], 0, rows}}, pair);
}

/* Duplicates show against a plain shuffle, which repeats rows only as chance does. The shuffle has
 * an arena of its own, since the units outlive it. */
static fdiv_status find_paired_units(fdiv_job *job, const fdiv_options *options, size_t x_width,
                                     fdiv_search_effort effort, fdiv_pair *pair)
{
    effort |= FDIV_SEARCH_Q_IS_SHUFFLE;
    fdiv_arena lasting = job->arena;
    job->arena = (fdiv_arena){0};
    fdiv_status status = shuffle_plainly(job, x_width, pair);
    fdiv_arena of_shuffle = job->arena;
    job->arena = lasting;
    if (status == FDIV_OK)
        status = fdiv_find_units(job, options, effort, pair);
    fdiv_arena_free(&of_shuffle);
    pair->side[FDIV_Q] = pair->side[FDIV_P];
    return status;
}

static fdiv_status find_repeats(fdiv_job *job, const fdiv_pair *pair, bool *has_repeats)
{
    size_t rows = pair->side[FDIV_P].rows, repeats = 0;
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    fdiv_hash_rows(pair->side[FDIV_P].values, pair->width, fdiv_all_rows(rows), hashes);
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, FDIV_NEW(job, uint32_t, rows), &repeats));
    *has_repeats = (double)repeats > FDIV_TUNED(information_repeats) * (double)rows;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* The search for duplicates is slow where shuffled rows match paired ones, as with a label, so it
 * is spared where hardly a row repeats. Only where duplicates were found is it worth asking whether
 * dependence explains them. */
fdiv_status fdiv_decide_paired_units(fdiv_job *job, const fdiv_options *options, size_t x_width,
                                     bool has_repeats, fdiv_pair *pair)
{
    const fdiv_pair before = *pair;
    size_t notes = job->shared->note_count;
    bool are_data = false;
    FDIV_TRY(find_paired_units(job, options, x_width,
                               has_repeats ? FDIV_SEARCH_THOROUGHLY : FDIV_SEARCH_TIES_ARE_DATA,
                               pair));
    if (!options->duplicates && pair->units.side[FDIV_P].duplicates > 0)
        FDIV_TRY(fdiv_dependence_explains_ties(job, pair, x_width, &are_data));
    if (!are_data)
        return FDIV_OK;
    *pair = before;
    job->shared->note_count = notes;
    return find_paired_units(job, options, x_width, FDIV_SEARCH_TIES_ARE_DATA, pair);
}

fdiv_status fdiv_find_whole_duplicates(fdiv_job *job, const fdiv_options *options,
                                       fdiv_variables *read)
{
    if (!read->has_repeats || read->widths[FDIV_X] == 1 ||
        (options->duplicates && strcmp(options->duplicates, "data") == 0))
        return FDIV_OK;
    fdiv_pair whole = read->paired;
    fdiv_duplicates *found = FDIV_NEW(job, fdiv_duplicates, 1);
    FDIV_TRY(shuffle_plainly(job, read->widths[FDIV_X], &whole));
    FDIV_TRY(fdiv_find_duplicates(job, &whole, whole.side->rows, true, found));
    if ((double)found->within[FDIV_P] < FDIV_TUNED(rare_rows_discrete) * (double)whole.side->rows)
        read->paired.known_duplicates = found;
    return FDIV_OK;
}

fdiv_status fdiv_read_variables(fdiv_job *job, const fdiv_options *options,
                                const fdiv_sample *const samples[FDIV_WITH_GIVEN],
                                fdiv_variables *read)
{
    if (!samples[FDIV_Y] && !((options->x.count || options->each) && options->y.count))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give either two samples, or one with `x` and `y` to name its columns");
    fdiv_pair variables[FDIV_WITH_GIVEN], *paired = &read->paired;
    int count = samples[FDIV_Z] || options->given.count ? FDIV_WITH_GIVEN : FDIV_VARIABLES;
    *read = (fdiv_variables){0};
    for (int v = count; v-- > 0;) { /* an unknown name is reported for its own option */
        FDIV_TRY(read_variable(job, options, samples, v, &variables[v]));
        read->widths[v] = variables[v].width;
    }
    FDIV_TRY(check_variables(job, samples, variables, count));
    FDIV_TRY(join(job, variables, count, paired));
    read->prefixed = FDIV_NEW(job, fdiv_column, paired->width);
    memcpy(read->prefixed, paired->columns, paired->width * sizeof *read->prefixed);
    fdiv_column *column = read->prefixed;
    for (int v = 0; v < count; v++)
        for (size_t j = 0; j < read->widths[v]; j++)
            FDIV_TRY(prefix_name(job, v, &column++->name));
    FDIV_TRY(find_repeats(job, paired, &read->has_repeats));
    return join_keys(job, options, variables, count, paired);
}
