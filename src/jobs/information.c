/* Mutual information, I(X; Y) = D(P_XY || P_X P_Y): the divergence of the paired rows, P, from rows
 * whose Y is shuffled, Q. Y is swapped only within small sets of units, and each set becomes one
 * unit of the pair. So no row has its X and its Y in different folds, and the units are
 * independent, as the interval and the bound need. */

#include "data/subsample.h"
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
        FDIV_TRY(fdiv_table_new(job, side == FDIV_P ? "as paired" : "shuffled",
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
            FDIV_TRY(prefix_name(job, v, &pair->columns[pair->width].name));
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
    q->rows = pair->units.side[FDIV_Q].rows = of[X].count;
    for (size_t j = 0; j < pair->width; j++) {
        q->values[j] = p->values[j];
        q->missing[j] = q->rows / p->rows * p->missing[j];
        FDIV_TRY(fdiv_values_take(job, of[j < x_width ? X : Y], &q->values[j]));
    }
    return FDIV_OK;
}

/* The paired rows, unit by unit. Duplicates show against a plain shuffle, which repeats rows only
 * as chance does. */
static fdiv_status find_paired_units(fdiv_job *job, const fdiv_options *options, fdiv_pair *pair,
                                     size_t x_width, fdiv_unit_rows *units)
{
    size_t rows = pair->side[FDIV_P].rows;
    uint32_t *orders[VARIABLES];
    for (size_t v = 0; v < VARIABLES; v++)
        FDIV_TRY(fdiv_random_order(job, "shuffle", v, rows, rows, &orders[v]));
    FDIV_TRY(
        shuffle(job, x_width, (fdiv_rows[]){{orders[X], 0, rows}, {orders[Y], 0, rows}}, pair));
    FDIV_TRY(fdiv_find_units(job, options, FDIV_SEARCH_THOROUGHLY, pair));
    return fdiv_group_by_unit(job, &pair->units.side[FDIV_P], fdiv_all_rows(rows), units);
}

/* For the rows of P and then of Q: where their X and Y come from, and their set. */
typedef struct {
    uint32_t *source[VARIABLES], *set;
} pairing;

/* Sets are runs of `size` units in `order`, and the last takes in those left over. In copy c of the
 * rows, each unit takes its Y from the unit c places on in its set. Copy 0 is P. */
static void pair_up(const fdiv_unit_rows *all, const uint32_t *order, size_t size, pairing paired)
{
    size_t sets = all->units / size;
    for (size_t place = 0; place < all->units; place++) {
        size_t set = fdiv_min(place / size, sets - 1), first = set * size;
        size_t length = set + 1 < sets ? size : all->units - first;
        fdiv_rows own = fdiv_rows_of_unit(all, order[place]);
        for (size_t copy = 0; copy < size; copy++) {
            fdiv_rows other =
                fdiv_rows_of_unit(all, order[first + (place - first + copy) % length]);
            for (size_t i = 0; i < own.count; i++) {
                size_t row = fdiv_row_of(own, i), at = copy * all->rows.count + row;
                paired.source[X][at] = (uint32_t)row;
                paired.source[Y][at] = (uint32_t)fdiv_row_of(other, i % other.count);
                paired.set[at] = (uint32_t)set;
            }
        }
    }
}

/* More shuffled rows steady the estimate, while they are cheap and the sets stay many. */
static fdiv_status shuffle_within_sets(fdiv_job *job, const fdiv_options *options, fdiv_pair *pair,
                                       fdiv_shuffled_pair *shuffled)
{
    fdiv_unit_rows all;
    FDIV_TRY(find_paired_units(job, options, pair, shuffled->x_width, &all));
    if (all.units < 4)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "mutual information needs at least 4 independent rows, and there are %zu",
                         all.units);
    size_t rows = pair->side[FDIV_P].rows;
    size_t size = all.units >= 80 && rows <= 1 << 16 && rows * pair->width <= 1 << 21 ? 4 : 2;
    shuffled->unit_size = (double)rows / (double)all.units;
    uint32_t *order = NULL, *arrays = FDIV_NEW(job, uint32_t, 3 * size * rows);
    pairing paired = {{arrays, arrays + size * rows}, arrays + 2 * size * rows};
    FDIV_TRY(fdiv_random_order(job, "shuffle", 1, all.units, all.units, &order));
    pair_up(&all, order, size, paired);
    fdiv_rows of[] = {{paired.source[X], rows, (size - 1) * rows},
                      {paired.source[Y], rows, (size - 1) * rows}};
    FDIV_TRY(shuffle(job, shuffled->x_width, of, pair));
    return fdiv_units_assign(job, paired.set, all.units / size, &pair->units);
}

static fdiv_status estimate_information(fdiv_job *job, const fdiv_options *options, void *samples,
                                        fdiv_result *result)
{
    fdiv_pair variables[VARIABLES], pair;
    fdiv_ratio_fit *fit = NULL;
    fdiv_method_input input = {.pair = &pair, .options = options};
    FDIV_TRY(fdiv_check_ratio_options(job, options, "mi", &input.divergences));
    FDIV_TRY(read_variables(job, options, samples, variables));
    FDIV_TRY(join(job, variables, &pair));
    fdiv_shuffled_pair shuffled = {.x_width = variables[X].width};
    FDIV_TRY(shuffle_within_sets(job, options, &pair, &shuffled));
    FDIV_TRY(fdiv_fit_ratio(job, &pair, &shuffled, &fit));
    return fdiv_put_ratio_estimates(job, &input, fit, result);
}

fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", estimate_information,
                               (const fdiv_sample *[]){x, y}, result, error);
}
