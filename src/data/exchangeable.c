#include "data/exchangeable.h"

#include "base/numeric.h"
#include "data/subsample.h"
#include "inference/tuning.h"

_Static_assert(FDIV_FIRST_GROUP + FDIV_MOST_GROUPS <= UINT16_MAX, "a group's number fits of_row");

/* A unit with rows on both sides counts as one of each. Its two parts are alike, so that only makes
 * the test more cautious. */
static fdiv_status list_units(fdiv_job *job, const fdiv_side_units *units, fdiv_unit_rows *all)
{
    FDIV_TRY(fdiv_group_by_unit(job, units, fdiv_all_rows(units->rows), all));
    all->units -= !units->of_row && units->rows % units->block != 0; /* a last, short block */
    return FDIV_OK;
}

static fdiv_status group_alike_units(fdiv_job *job, const fdiv_units *units,
                                     fdiv_exchangeable *groups)
{
    const size_t fewest_groups = 32;
    size_t rows_of_p = units->side[FDIV_P].rows;
    uint16_t *of_row = FDIV_NEW(job, uint16_t, rows_of_p + units->side[FDIV_Q].rows);
    groups->of_row = of_row;
    for (size_t row = 0; row < rows_of_p; row++)
        of_row[row] = FDIV_STAYS_IN_P;
    fdiv_arena mark = job->arena;
    fdiv_unit_rows all[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(list_units(job, &units->side[side], &all[side]));
    size_t each = fdiv_min(fdiv_pieces(all[FDIV_P].units + all[FDIV_Q].units, FDIV_USUAL_GROUPS),
                           fdiv_min(all[FDIV_P].units, all[FDIV_Q].units) / fewest_groups);
    each = fdiv_max(each, 1);
    for (size_t side = 0, group = FDIV_FIRST_GROUP; side < FDIV_SIDES; side++) {
        uint32_t *order = NULL;
        size_t count = fdiv_min(all[side].units / each, FDIV_MOST_GROUPS / 2);
        FDIV_TRY(fdiv_random_order(job, "units", side, all[side].units, count * each, &order));
        for (size_t end = group + count; group < end; group++)
            for (size_t k = 0; k < each; k++) {
                fdiv_rows rows = fdiv_rows_of_unit(&all[side], *order++);
                for (size_t i = 0; i < rows.count; i++)
                    of_row[side * rows_of_p + fdiv_row_of(rows, i)] = (uint16_t)group;
            }
        groups->rows[side] = fdiv_all_rows(units->side[side].rows);
        groups->count[side] = count;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static bool is_series(const fdiv_units *units, int side)
{
    return units->is_series && units->side[side].block > 1;
}

/* The rows that one of `count` groups may take. A series leaves gaps, to weaken the dependence
 * between its groups. */
static size_t usable_rows(const fdiv_units *units, int side, size_t count)
{
    size_t rows = units->side[side].rows / count;
    double block = (double)fdiv_min(units->side[side].block, rows);
    return rows - (is_series(units, side) ? (size_t)(FDIV_TUNED(series_gap) * block) : 0);
}

/* Whole units in random order, since independent rows may be sorted. */
static fdiv_status fill_with_units(fdiv_job *job, const fdiv_units *units, int side, size_t count,
                                   size_t length, uint32_t *picks, uint16_t *of_row)
{
    fdiv_unit_rows all;
    uint32_t *order = NULL;
    const fdiv_side_units *own = &units->side[side];
    FDIV_TRY(fdiv_group_by_unit(job, own, fdiv_all_rows(own->rows), &all));
    FDIV_TRY(fdiv_random_order(job, "units", (size_t)side, all.units,
                               fdiv_min(all.units, count * length), &order));
    for (size_t at = 0; at < count * length;) {
        fdiv_rows rows = fdiv_rows_of_unit(&all, *order++);
        for (size_t i = 0, group = at / length; i < rows.count && at < count * length; i++, at++) {
            picks[at] = (uint32_t)fdiv_row_of(rows, i);
            of_row[at] = (uint16_t)group;
        }
    }
    return FDIV_OK;
}

static fdiv_status group_evenly(fdiv_job *job, const fdiv_units *units, fdiv_exchangeable *groups)
{
    size_t count = FDIV_USUAL_GROUPS / 2;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *own = &units->side[side];
        double size = is_series(units, side) ? (double)own->block : own->size;
        count = fdiv_min(count, fdiv_max((size_t)((double)own->rows / size), 1));
    }
    if (!units->is_series) { /* so that the shorter side uses nearly all of its rows */
        size_t fewer = fdiv_min(units->side[FDIV_P].rows, units->side[FDIV_Q].rows);
        count = fewer / fdiv_pieces(fewer, count);
    }
    size_t length = fdiv_min(usable_rows(units, FDIV_P, count), usable_rows(units, FDIV_Q, count));
    size_t rows = count * length;
    uint32_t *picks = FDIV_NEW(job, uint32_t, FDIV_SIDES * rows);
    uint16_t *of_row = groups->of_row = FDIV_NEW(job, uint16_t, FDIV_SIDES * rows);
    for (int side = 0; side < FDIV_SIDES; side++, picks += rows, of_row += rows) {
        size_t usable = usable_rows(units, side, count);
        if (!is_series(units, side))
            FDIV_TRY(fill_with_units(job, units, side, count, length, picks, of_row));
        for (size_t group = 0, at = 0; is_series(units, side) && group < count; group++)
            for (size_t i = 0; i < length; i++, at++) {
                size_t in_time = group * units->side[side].rows / count + i * usable / length;
                picks[at] =
                    units->side[side].order ? units->side[side].order[in_time] : (uint32_t)in_time;
                of_row[at] = (uint16_t)group;
            }
        for (size_t at = 0; at < rows; at++)
            of_row[at] += (uint16_t)(FDIV_FIRST_GROUP + (size_t)side * count);
        groups->rows[side] = (fdiv_rows){picks, 0, rows};
        groups->count[side] = count;
    }
    return FDIV_OK;
}

fdiv_status fdiv_form_exchangeable(fdiv_job *job, const fdiv_units *units,
                                   fdiv_exchangeable *groups)
{
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    double ratio = fmax(p->size / q->size, q->size / p->size);
    *groups = (fdiv_exchangeable){.differ_in_size = p->of_row && p->largest + q->largest > 2,
                                  .is_approximate =
                                      units->is_series || ratio > FDIV_TUNED(exchangeable_ratio),
                                  .is_unbalanced = ratio > FDIV_TUNED(unbalanced_ratio)};
    return (groups->is_approximate ? group_evenly : group_alike_units)(job, units, groups);
}
