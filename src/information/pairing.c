#include "information/pairing.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/subsample.h"
#include "data/weighted_rows.h"

fdiv_status fdiv_shuffle(fdiv_job *job, size_t x_width, const fdiv_rows of[FDIV_VARIABLES],
                         fdiv_pair *pair)
{
    const fdiv_table *p = &pair->side[FDIV_P];
    fdiv_table *q = &pair->side[FDIV_Q];
    FDIV_TRY(fdiv_table_new(job, "shuffled", of[FDIV_X].count, pair->width, q));
    for (size_t j = 0; j < pair->width; j++) {
        q->values[j] = p->values[j];
        q->missing[j] = q->rows / p->rows * p->missing[j];
        FDIV_TRY(fdiv_values_take(job, of[j < x_width ? FDIV_X : FDIV_Y], &q->values[j]));
    }
    return FDIV_OK;
}

fdiv_status fdiv_shuffled_copy(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                               const fdiv_pairing *pairing, fdiv_pair *pair)
{
    size_t first = pairing->units.side[FDIV_P].rows, count = pairing->units.side[FDIV_Q].rows;
    *pair = *paired;
    pair->side[FDIV_P].label = "as paired";
    pair->units = pairing->units;
    return fdiv_shuffle(job, x_width,
                        (fdiv_rows[]){{pairing->source[FDIV_X], first, count},
                                      {pairing->source[FDIV_Y], first, count}},
                        pair);
}

/* More shuffled rows steady the estimate, while they are cheap and the sets stay many. */
size_t fdiv_copies_of_rows(const fdiv_pair *paired, size_t units)
{
    size_t rows = paired->side[FDIV_P].rows;
    return units >= 80 && rows <= 1 << 16 && rows * paired->width <= 1 << 21 ? 4 : 2;
}

fdiv_status fdiv_pairing_assign(fdiv_job *job, const fdiv_pair *paired, size_t copies,
                                const uint32_t *of_row, size_t count, const double *weights,
                                fdiv_pairing *pairing)
{
    pairing->units = paired->units;
    fdiv_side_units *p = &pairing->units.side[FDIV_P], *q = &pairing->units.side[FDIV_Q];
    *q = (fdiv_side_units){.rows = (copies - 1) * p->rows,
                           .mean_square_weight = 1,
                           .block = p->block,
                           .design_effect = p->design_effect};
    fdiv_values values = {(const char *)weights, sizeof(double), FDIV_FLOAT64};
    if (weights)
        FDIV_TRY(fdiv_units_weigh(job, values, (fdiv_rows){NULL, p->rows, q->rows}, q));
    return fdiv_units_assign(job, of_row, count, &pairing->units);
}

fdiv_status fdiv_units_to_pair(fdiv_job *job, const fdiv_side_units *units, fdiv_unit_rows *all)
{
    fdiv_rows kept;
    FDIV_TRY(fdiv_rows_with_weight(job, units, units->rows, &kept));
    FDIV_TRY(fdiv_group_by_unit(job, units, kept, all));
    if (all->units < 4)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "mutual information needs at least 4 independent rows, and there are %zu",
                         all->units);
    return FDIV_OK;
}

typedef struct {
    const fdiv_side_units *of_p;
    uint32_t *source[FDIV_VARIABLES], *set;
    double *weights; /* NULL where all are equal */
    fdiv_random random;
} builder;

/* Y starts at a random row of its unit, or else the rows' places in their units would stay paired.
 */
static void pair_units(builder *built, size_t copy, fdiv_rows own, fdiv_rows other, size_t set)
{
    size_t next = copy > 0 && other.count > 1 ? fdiv_random_below(&built->random, other.count) : 0;
    for (size_t i = 0; i < own.count; i++, next = next + 1 < other.count ? next + 1 : 0) {
        size_t x = fdiv_row_of(own, i), y = fdiv_row_of(other, next);
        size_t at = copy * built->of_p->rows + x;
        built->source[FDIV_X][at] = (uint32_t)x;
        built->source[FDIV_Y][at] = (uint32_t)y;
        built->set[at] = (uint32_t)set;
        if (built->weights)
            built->weights[at] = fdiv_weight_of(built->of_p, x) * fdiv_weight_of(built->of_p, y) *
                                 (double)other.count;
    }
}

/* Sets are runs of `size` units in `order`, and the last takes in those left over. In copy c of the
 * rows, each unit takes its Y from the unit c places on in its set. Copy 0 is P. */
static void pair_up(const fdiv_unit_rows *all, const uint32_t *order, size_t size, builder *built)
{
    size_t sets = all->units / size, rows = built->of_p->rows;
    for (size_t at = 0; all->rows.count < rows && at < size * rows; at++)
        built->set[at] = (uint32_t)(at % sets); /* for the rows without weight */
    for (size_t set = 0; set < sets; set++, order += size) {
        size_t length = set + 1 < sets ? size : all->units - set * size;
        for (size_t own = 0; own < length; own++)
            for (size_t copy = 0, other = own; copy < size; copy++) {
                pair_units(built, copy, fdiv_rows_of_unit(all, order[own]),
                           fdiv_rows_of_unit(all, order[other]), set);
                other = other + 1 < length ? other + 1 : 0;
            }
    }
}

fdiv_status fdiv_pair_within_sets(fdiv_job *job, const fdiv_pair *paired, fdiv_pairing *pairing)
{
    const fdiv_side_units *p = &paired->units.side[FDIV_P];
    fdiv_unit_rows all;
    FDIV_TRY(fdiv_units_to_pair(job, p, &all));
    size_t size = fdiv_copies_of_rows(paired, all.units), rows = size * p->rows;
    uint32_t *order = NULL, *arrays = FDIV_NEW(job, uint32_t, 3 * rows);
    *pairing = (fdiv_pairing){.source = {arrays, arrays + rows}};
    builder built = {p,
                     {arrays, arrays + rows},
                     arrays + 2 * rows,
                     .random = fdiv_random_stream(job->seed, "rows of a unit", 0)};
    if (p->weights || all.starts)
        built.weights = FDIV_NEW(job, double, rows);
    FDIV_TRY(fdiv_random_order(job, "shuffle", 1, all.units, all.units, &order));
    pair_up(&all, order, size, &built);
    return fdiv_pairing_assign(job, paired, size, built.set, all.units / size, built.weights,
                               pairing);
}
