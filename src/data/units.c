#include "data/units.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/subsample.h"
#include "inference/tuning.h"

#include <string.h>

fdiv_units fdiv_units_of_blocks(const size_t rows[FDIV_SIDES], const size_t block[FDIV_SIDES])
{
    fdiv_units units = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t length = fdiv_max(fdiv_min(block[side], rows[side]), 1);
        units.side[side] = (fdiv_side_units){.rows = rows[side],
                                             .count = fdiv_pieces(rows[side], length),
                                             .largest = length,
                                             .size = (double)length,
                                             .first = units.count,
                                             .mean_square_weight = 1,
                                             .block = length,
                                             .design_effect = (double)length};
        units.count += units.side[side].count;
    }
    return units;
}

fdiv_status fdiv_units_assign(fdiv_job *job, const uint32_t *of_row, size_t count,
                              fdiv_units *units)
{
    fdiv_arena mark = job->arena;
    uint32_t *sizes = FDIV_NEW(job, uint32_t, count);
    for (fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++) {
        double pairs = 0;
        side->of_row = of_row;
        side->count = side->largest = 0;
        memset(sizes, 0, count * sizeof *sizes);
        for (size_t row = 0; row < side->rows; row++) {
            size_t size = ++sizes[*of_row++];
            side->count += size == 1;
            side->largest = fdiv_max(side->largest, size);
            pairs += (double)(2 * size - 1);
        }
        side->size = side->rows ? pairs / (double)side->rows : 1;
    }
    units->count = count;
    units->span_sides = units->side[FDIV_P].count + units->side[FDIV_Q].count > count;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_units_weigh(fdiv_job *job, fdiv_values weights, fdiv_rows rows,
                             fdiv_side_units *units)
{
    double *kept = FDIV_NEW(job, double, rows.count), count = (double)rows.count;
    fdiv_values_copy(weights, rows, kept);
    size_t unequal = 1;
    while (unequal < rows.count && kept[unequal] == kept[0])
        unequal++;
    if (unequal >= rows.count) /* equal weights are no weights */
        return FDIV_OK;
    double total = fdiv_sum(kept, rows.count);
    if (!isnormal(total)) { /* a power of two brings them into range */
        for (size_t i = 0; i < rows.count; i++)
            kept[i] = ldexp(kept[i], isinf(total) ? -64 : 64);
        total = fdiv_sum(kept, rows.count);
    }
    for (size_t i = 0; i < rows.count; i++)
        kept[i] = kept[i] / total * count;
    double squares = fdiv_dot(kept, kept, rows.count);
    units->weights = kept;
    units->mean_square_weight = squares / count;
    return FDIV_OK;
}

/* The taken rows, numbered among themselves, in the order that they have among all rows. */
static fdiv_status take_order(fdiv_job *job, const fdiv_side_units *from, fdiv_rows rows,
                              fdiv_side_units *taken)
{
    uint32_t *order = FDIV_NEW(job, uint32_t, rows.count);
    uint32_t *place = FDIV_NEW(job, uint32_t, from->rows); /* plus one */
    taken->order = order;
    for (size_t i = 0; i < rows.count; i++)
        place[fdiv_row_of(rows, i)] = (uint32_t)i + 1;
    for (size_t i = 0; i < from->rows; i++)
        if (place[from->order[i]])
            *order++ = place[from->order[i]] - 1;
    return FDIV_OK;
}

fdiv_status fdiv_units_take(fdiv_job *job, const fdiv_units *units,
                            const fdiv_rows rows[FDIV_SIDES], fdiv_units *taken)
{
    const fdiv_side_units *from = units->side;
    *taken = fdiv_units_of_blocks((size_t[]){rows[FDIV_P].count, rows[FDIV_Q].count},
                                  (size_t[]){from[FDIV_P].block, from[FDIV_Q].block});
    taken->is_series = units->is_series;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_values weights = {(const char *)from[side].weights, sizeof(double), FDIV_FLOAT64};
        if (weights.data)
            FDIV_TRY(fdiv_units_weigh(job, weights, rows[side], &taken->side[side]));
        if (from[side].order)
            FDIV_TRY(take_order(job, &from[side], rows[side], &taken->side[side]));
        taken->side[side].design_effect = from[side].design_effect;
    }
    if (fdiv_rows_are_independent(units))
        return FDIV_OK;

    uint32_t *of_row = FDIV_NEW(job, uint32_t, rows[FDIV_P].count + rows[FDIV_Q].count);
    uint32_t *new_number = FDIV_NEW(job, uint32_t, units->count), count = 0; /* plus one */
    for (size_t side = 0, at = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < rows[side].count; i++) {
            uint32_t *number = &new_number[fdiv_unit_of(&from[side], fdiv_row_of(rows[side], i))];
            *number = *number ? *number : ++count;
            of_row[at++] = *number - 1;
        }
    return fdiv_units_assign(job, of_row, count, taken);
}

/* Duplicates are perfectly correlated, while the ends of a block hardly are. */
double fdiv_likely_design_effect(const fdiv_side_units *units)
{
    return units->block > 1 ? fmax(units->size / FDIV_TUNED(block_per_time), 1) : units->size;
}

/* A counting sort, which keeps the rows of a unit in order. */
fdiv_status fdiv_group_by_unit(fdiv_job *job, const fdiv_side_units *units, fdiv_rows rows,
                               fdiv_unit_rows *grouped)
{
    *grouped = (fdiv_unit_rows){rows, NULL, rows.count};
    if (units->largest <= 1)
        return FDIV_OK;
    size_t numbers = 0;
    for (size_t i = 0; i < rows.count; i++)
        numbers = fdiv_max(numbers, fdiv_unit_of(units, fdiv_row_of(rows, i)) + 1);
    uint32_t *listed = FDIV_NEW(job, uint32_t, rows.count);
    uint32_t *starts = FDIV_NEW(job, uint32_t, numbers + 2);
    for (size_t i = 0; i < rows.count; i++)
        starts[fdiv_unit_of(units, fdiv_row_of(rows, i)) + 2]++;
    for (size_t unit = 0; unit < numbers; unit++)
        starts[unit + 2] += starts[unit + 1];
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = fdiv_row_of(rows, i);
        listed[starts[fdiv_unit_of(units, row) + 1]++] = (uint32_t)row;
    }
    *grouped = (fdiv_unit_rows){{listed, 0, rows.count}, starts, 0};
    for (size_t unit = 0; unit < numbers; unit++) /* drops the units without rows */
        if (starts[unit + 1] > starts[grouped->units])
            starts[++grouped->units] = starts[unit + 1];
    return FDIV_OK;
}

/* Where a unit starts among `all` the side's rows, which blocks need no list of. */
static size_t start_of(const fdiv_side_units *units, const fdiv_unit_rows *all, size_t unit)
{
    return all->starts ? all->starts[unit] : unit * units->block;
}

fdiv_status fdiv_sample_units(fdiv_job *job, const fdiv_side_units *units, size_t wanted,
                              fdiv_unit_rows *sample)
{
    const size_t enough_units = 64;
    fdiv_unit_rows all = {.units = units->rows / units->block};
    if (units->of_row)
        FDIV_TRY(fdiv_group_by_unit(job, units, fdiv_all_rows(units->rows), &all));
    size_t most = fdiv_min(units->largest, fdiv_max(wanted / enough_units, 2));
    size_t usual = fdiv_max(fdiv_min(most, units->rows / fdiv_max(all.units, 1)), 1);
    fdiv_rows chosen;
    FDIV_TRY(fdiv_stratified_rows(job, all.units, wanted / usual, &chosen));
    *sample = (fdiv_unit_rows){chosen, NULL, chosen.count};
    if (units->largest <= 1)
        return FDIV_OK;

    uint32_t *rows = FDIV_NEW(job, uint32_t, chosen.count * most);
    uint32_t *starts = FDIV_NEW(job, uint32_t, chosen.count + 1);
    fdiv_random random = fdiv_random_stream(0, "rows of units", 0);
    for (size_t k = 0; k < chosen.count; k++) {
        size_t unit = fdiv_row_of(chosen, k), first = start_of(units, &all, unit);
        size_t size = start_of(units, &all, unit + 1) - first, taken = fdiv_min(size, most);
        fdiv_random_stratified(&random, size, rows + starts[k], taken);
        starts[k + 1] = starts[k] + (uint32_t)taken;
        for (uint32_t *row = rows + starts[k]; row < rows + starts[k + 1]; row++)
            *row = (uint32_t)fdiv_row_of((fdiv_rows){all.rows.picks, first, size}, *row);
    }
    *sample = (fdiv_unit_rows){{rows, 0, starts[chosen.count]}, starts, chosen.count};
    return FDIV_OK;
}

fdiv_status fdiv_thin_units(fdiv_job *job, const fdiv_units *units, size_t divisor,
                            fdiv_rows rows[FDIV_SIDES])
{
    uint32_t *order = NULL;
    FDIV_TRY(fdiv_random_order(job, "thinning", 0, units->count, units->count, &order));
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *own = &units->side[side];
        uint32_t *picks = FDIV_NEW(job, uint32_t, own->rows);
        bool *is_kept = FDIV_NEW(job, bool, units->count);
        for (size_t row = 0; row < own->rows; row++)
            is_kept[fdiv_unit_of(own, row)] = true;
        for (size_t k = 0, seen = 0; k < units->count; k++)
            is_kept[order[k]] = is_kept[order[k]] && seen++ * divisor < own->count;
        rows[side] = (fdiv_rows){picks, 0, 0};
        for (size_t row = 0; row < own->rows; row++)
            if (is_kept[fdiv_unit_of(own, row)])
                picks[rows[side].count++] = (uint32_t)row;
    }
    return FDIV_OK;
}
