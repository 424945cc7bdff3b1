/* Mutual information, I(X; Y) = D(P_XY || P_X P_Y): the divergence of the paired rows, P, from rows
 * whose Y is shuffled, Q. Y is swapped only within small sets of units, and each set becomes one
 * unit of the pair. So no row has its X and its Y in different folds, and the units are
 * independent, as the interval and the bound need.
 *
 * A shuffled row takes its X from a row of one unit, and its Y from a random one of the k rows of
 * another. Its weight is k times the product of those two rows' weights, so that Q is the product
 * of the weighted margins whatever the units' sizes. */

#include "base/random.h"
#include "base/text.h"
#include "data/subsample.h"
#include "data/weighted_rows.h"
#include "ingest/ingest.h"
#include "jobs/estimate_ratio.h"
#include "jobs/input.h"
#include "result/run.h"

enum { X, Y, VARIABLES };

static fdiv_status read_variables(fdiv_job *job, const fdiv_options *options,
                                  const fdiv_sample *const *samples, fdiv_pair variables[VARIABLES])
{
    const fdiv_list chosen[] = {options->x, options->y};
    if (!samples[Y] && !(chosen[X].count && chosen[Y].count))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "give either two samples, or one with `x` and `y` to name its columns");
    for (int v = 0; v < VARIABLES; v++) {
        fdiv_ingest_settings own = fdiv_ingest_settings_of(options);
        own.columns = chosen[v].count ? chosen[v] : options->columns;
        own.may_lack_keys = samples[Y] != NULL;
        own.finds_candidates &= samples[v] != NULL;
        FDIV_TRY(fdiv_pair_of_one(job, samples[samples[Y] ? v : X], v == X ? "X" : "Y", own,
                                  &variables[v]));
    }
    const fdiv_table *x = variables[X].side, *y = variables[Y].side;
    if (x->rows != y->rows)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "the rows must pair up, but %s has %zu and %s has %zu", x->label, x->rows,
                         y->label, y->rows);
    if (x->rows > INT32_MAX / 2)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%s has more than 2^30 rows", x->label);
    return FDIV_OK;
}

/* Either variable's key serves. `named` is the column that `option` names, or NULL. */
static fdiv_status join_key(fdiv_job *job, const char *option, const char *named, size_t rows,
                            const fdiv_key *x, const fdiv_key *y, fdiv_key *key)
{
    *key = x->name ? *x : *y;
    if (named && !key->name)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`%s`: neither X nor Y has a column '%s'",
                         option, fdiv_shorten(named, 60).text);
    for (size_t row = 0; option && x->name && y->name && row < rows; row++) {
        double of_x = fdiv_value(x->values[FDIV_P], row), of_y = fdiv_value(y->values[FDIV_P], row);
        if (of_x != of_y && !(isnan(of_x) && isnan(of_y)))
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "row %zu: X and Y differ in their `%s`, but the rows must pair up",
                             row + 1, option);
    }
    return FDIV_OK;
}

static bool is_compared(const fdiv_pair variables[VARIABLES], const char *name)
{
    for (const fdiv_pair *from = variables; from < variables + VARIABLES; from++)
        for (size_t j = 0; j < from->width; j++)
            if (strcmp(from->columns[j].name, name) == 0)
                return true;
    return false;
}

/* The keys are P's. Shuffled rows have none, but for the times that a given `block` may need. */
static fdiv_status join_keys(fdiv_job *job, const fdiv_options *options,
                             const fdiv_pair variables[VARIABLES], fdiv_keys *keys)
{
    const fdiv_keys *x = &variables[X].keys, *y = &variables[Y].keys;
    size_t rows = variables[X].side->rows;
    FDIV_TRY(
        join_key(job, "cluster", options->cluster, rows, &x->cluster, &y->cluster, &keys->cluster));
    FDIV_TRY(
        join_key(job, "weights", options->weights, rows, &x->weights, &y->weights, &keys->weights));
    FDIV_TRY(join_key(job, options->time ? "time" : NULL, options->time, rows, &x->time, &y->time,
                      &keys->time));
    FDIV_TRY(join_key(job, NULL, NULL, rows, &x->chain, &y->chain, &keys->chain));
    keys->cluster.values[FDIV_Q].data = keys->weights.values[FDIV_Q].data = NULL;
    if (!options->is_set.block)
        keys->chain.values[FDIV_Q].data = keys->time.values[FDIV_Q].data = NULL;
    fdiv_key *candidates = FDIV_NEW(job, fdiv_key, x->candidate_count + y->candidate_count);
    keys->candidates = candidates;
    for (size_t k = 0; k < x->candidate_count + y->candidate_count; k++) {
        fdiv_key key =
            k < x->candidate_count ? x->candidates[k] : y->candidates[k - x->candidate_count];
        key.values[FDIV_Q].data = NULL;
        if (!is_compared(variables, key.name))
            candidates[keys->candidate_count++] = key;
    }
    return FDIV_OK;
}

static fdiv_status prefix_name(fdiv_job *job, int v, const char **name)
{
    return fdiv_new_text(job, name, "%c: %s", "xy"[v], *name);
}

/* P gets the columns of X and then of Y; Q has no rows yet. */
static fdiv_status join(fdiv_job *job, const fdiv_pair variables[VARIABLES], fdiv_pair *pair)
{
    size_t width = variables[X].width + variables[Y].width;
    *pair =
        (fdiv_pair){.columns = FDIV_NEW(job, fdiv_column, width),
                    .ignored = FDIV_NEW(job, fdiv_ignored,
                                        variables[X].ignored_count + variables[Y].ignored_count)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        FDIV_TRY(fdiv_table_new(job, side == FDIV_P ? "X and Y" : "shuffled",
                                variables[X].side->rows, width, &pair->side[side]));
    }
    pair->side[FDIV_P].in_time_order =
        variables[X].side->in_time_order || variables[Y].side->in_time_order;
    for (int v = 0; v < VARIABLES; v++) {
        const fdiv_pair *from = &variables[v];
        for (size_t j = 0; j < from->width; j++, pair->width++) {
            pair->side[FDIV_P].values[pair->width] = from->side->values[j];
            pair->side[FDIV_P].missing[pair->width] = from->side->missing[j];
            pair->columns[pair->width] = from->columns[j];
            pair->columns[pair->width].counts[FDIV_Q] = from->columns[j].counts[FDIV_P];
        }
        for (size_t i = 0; i < from->ignored_count; i++) {
            pair->ignored[pair->ignored_count] = from->ignored[i];
            FDIV_TRY(prefix_name(job, v, &pair->ignored[pair->ignored_count++].name));
        }
    }
    return FDIV_OK;
}

/* Q becomes copies of P's rows, with X from the rows `of[X]` and Y from the rows `of[Y]`. */
static fdiv_status shuffle(fdiv_job *job, size_t x_width, const fdiv_rows of[VARIABLES],
                           fdiv_pair *pair)
{
    const fdiv_table *p = &pair->side[FDIV_P];
    fdiv_table *q = &pair->side[FDIV_Q];
    q->rows = of[X].count;
    for (size_t j = 0; j < pair->width; j++) {
        q->values[j] = p->values[j];
        q->missing[j] = q->rows / p->rows * p->missing[j];
        FDIV_TRY(fdiv_values_take(job, of[j < x_width ? X : Y], &q->values[j]));
    }
    return FDIV_OK;
}

static fdiv_status shuffle_plainly(fdiv_job *job, size_t x_width, fdiv_pair *pair)
{
    size_t rows = pair->side[FDIV_P].rows;
    uint32_t *orders[VARIABLES];
    for (size_t v = 0; v < VARIABLES; v++)
        FDIV_TRY(fdiv_random_order(job, "shuffle", v, rows, rows, &orders[v]));
    return shuffle(job, x_width, (fdiv_rows[]){{orders[X], 0, rows}, {orders[Y], 0, rows}}, pair);
}

/* Duplicates show against a plain shuffle, which repeats rows only as chance does. The shuffle has
 * an arena of its own, since the units outlive it. */
static fdiv_status find_paired_units(fdiv_job *job, const fdiv_options *options, size_t x_width,
                                     fdiv_pair *pair)
{
    fdiv_arena lasting = job->arena;
    job->arena = (fdiv_arena){0};
    fdiv_status status = shuffle_plainly(job, x_width, pair);
    fdiv_arena of_shuffle = job->arena;
    job->arena = lasting;
    if (status == FDIV_OK)
        status =
            fdiv_find_units(job, options, FDIV_SEARCH_THOROUGHLY | FDIV_SEARCH_Q_IS_SHUFFLE, pair);
    fdiv_arena_free(&of_shuffle);
    return status;
}

/* For the rows of P and then of Q: where their X and Y come from, their set and their weight. */
typedef struct {
    const fdiv_side_units *of_p;
    uint32_t *source[VARIABLES], *set;
    double *weights; /* NULL where all are equal */
    fdiv_random random;
} pairing;

/* Y starts at a random row of its unit, or else the rows' places in their units would stay paired.
 */
static void pair_units(pairing *paired, size_t copy, fdiv_rows own, fdiv_rows other, size_t set)
{
    size_t start =
        copy > 0 && other.count > 1 ? fdiv_random_below(&paired->random, other.count) : 0;
    for (size_t i = 0; i < own.count; i++) {
        size_t x = fdiv_row_of(own, i), y = fdiv_row_of(other, (start + i) % other.count);
        size_t at = copy * paired->of_p->rows + x;
        paired->source[X][at] = (uint32_t)x;
        paired->source[Y][at] = (uint32_t)y;
        paired->set[at] = (uint32_t)set;
        if (paired->weights)
            paired->weights[at] = fdiv_weight_of(paired->of_p, x) *
                                  fdiv_weight_of(paired->of_p, y) * (double)other.count;
    }
}

/* Sets are runs of `size` units in `order`, and the last takes in those left over. In copy c of the
 * rows, each unit takes its Y from the unit c places on in its set. Copy 0 is P. */
static void pair_up(const fdiv_unit_rows *all, const uint32_t *order, size_t size, pairing *paired)
{
    size_t sets = all->units / size, rows = paired->of_p->rows;
    for (size_t at = 0; all->rows.count < rows && at < size * rows; at++)
        paired->set[at] = (uint32_t)(at % sets); /* for the rows without weight */
    for (size_t place = 0; place < all->units; place++) {
        size_t set = fdiv_min(place / size, sets - 1), first = set * size;
        size_t length = set + 1 < sets ? size : all->units - first;
        for (size_t copy = 0; copy < size; copy++)
            pair_units(paired, copy, fdiv_rows_of_unit(all, order[place]),
                       fdiv_rows_of_unit(all, order[first + (place - first + copy) % length]), set);
    }
}

/* More shuffled rows steady the estimate, while they are cheap and the sets stay many. */
static fdiv_status shuffle_within_sets(fdiv_job *job, fdiv_pair *pair, fdiv_shuffled_pair *shuffled)
{
    fdiv_side_units *p = &pair->units.side[FDIV_P], *q = &pair->units.side[FDIV_Q];
    fdiv_rows kept;
    fdiv_unit_rows all;
    FDIV_TRY(fdiv_rows_with_weight(job, p, p->rows, &kept));
    FDIV_TRY(fdiv_group_by_unit(job, p, kept, &all));
    if (all.units < 4)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "mutual information needs at least 4 independent rows, and there are %zu",
                         all.units);
    size_t rows = p->rows;
    size_t size = all.units >= 80 && rows <= 1 << 16 && rows * pair->width <= 1 << 21 ? 4 : 2;
    shuffled->unit_size = p->size;
    uint32_t *order = NULL, *arrays = FDIV_NEW(job, uint32_t, 3 * size * rows);
    pairing paired = {p,
                      {arrays, arrays + size * rows},
                      arrays + 2 * size * rows,
                      .random = fdiv_random_stream(job->seed, "rows of a unit", 0)};
    if (p->weights || all.starts)
        paired.weights = FDIV_NEW(job, double, size *rows);
    FDIV_TRY(fdiv_random_order(job, "shuffle", 1, all.units, all.units, &order));
    pair_up(&all, order, size, &paired);
    fdiv_rows of[] = {{paired.source[X], rows, (size - 1) * rows},
                      {paired.source[Y], rows, (size - 1) * rows}};
    *q = (fdiv_side_units){.rows = of[X].count,
                           .mean_square_weight = 1,
                           .block = p->block,
                           .design_effect = p->design_effect};
    FDIV_TRY(shuffle(job, shuffled->x_width, of, pair));
    fdiv_values weights = {(const char *)paired.weights, sizeof(double), FDIV_FLOAT64};
    if (paired.weights)
        FDIV_TRY(fdiv_units_weigh(job, weights, (fdiv_rows){NULL, rows, q->rows}, q));
    return fdiv_units_assign(job, paired.set, all.units / size, &pair->units);
}

typedef struct {
    fdiv_method_input input;
    size_t x_width;
} request;

/* `pair` becomes a copy of `paired` with a Q of its own, and the sets as its units. */
static fdiv_status fit_shuffled(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                fdiv_pair *pair, fdiv_ratio_fit **fit)
{
    fdiv_shuffled_pair shuffled = {.x_width = x_width};
    *pair = *paired;
    pair->side[FDIV_P].label = "as paired";
    FDIV_TRY(fdiv_table_new(job, "shuffled", 0, pair->width, &pair->side[FDIV_Q]));
    FDIV_TRY(shuffle_within_sets(job, pair, &shuffled));
    return fdiv_fit_ratio(job, pair, &shuffled, fit);
}

static fdiv_status refit(fdiv_job *job, const void *context, fdiv_input paired,
                         fdiv_interval_estimate *intervals)
{
    const request *asked = context;
    fdiv_pair pair;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fit_shuffled(job, paired.pair, asked->x_width, &pair, &fit));
    return fdiv_ratio_intervals(job, &asked->input, fit, intervals);
}

static fdiv_status estimate_information(fdiv_job *job, const fdiv_options *options, void *samples,
                                        fdiv_result *result)
{
    fdiv_pair variables[VARIABLES], paired, pair;
    fdiv_ratio_fit *fit = NULL;
    request asked = {.input = {.pair = &pair, .options = options}};
    FDIV_TRY(fdiv_check_ratio_options(job, options, "mi", &asked.input.divergences));
    FDIV_TRY(read_variables(job, options, samples, variables));
    asked.x_width = variables[X].width;
    FDIV_TRY(join(job, variables, &paired));
    FDIV_TRY(join_keys(job, options, variables, &paired.keys));
    FDIV_TRY(find_paired_units(job, options, asked.x_width, &paired));
    for (size_t j = 0; j < paired.width; j++) /* after the notes, which name a column plainly */
        FDIV_TRY(prefix_name(job, j < asked.x_width ? X : Y, &paired.columns[j].name));
    FDIV_TRY(fit_shuffled(job, &paired, asked.x_width, &pair, &fit));
    return fdiv_put_ratio_estimates(job, &asked.input, fit, &paired, refit, &asked, result);
}

fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", estimate_information,
                               (const fdiv_sample *[]){x, y}, result, error);
}
