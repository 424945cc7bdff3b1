#include "data/folds.h"

#include "base/numeric.h"

typedef struct {
    uint32_t on[FDIV_SIDES];
} row_counts;

/* An order that spreads the first few units over all the folds. */
static size_t in_turn(size_t turn, size_t folds)
{
    return 2 * turn < folds ? 2 * turn : 2 * (turn - (folds + 1) / 2) + 1;
}

static size_t emptiest(const row_counts *loads, size_t folds, int side)
{
    size_t best = 0;
    for (size_t k = 0; k < folds; k++) {
        size_t fold = in_turn(k, folds);
        if (loads[fold].on[side] < loads[best].on[side])
            best = fold;
    }
    return best;
}

/* Each set of rows, in random order, goes to the fold that has the fewest of its side so far. For
 * single rows that is each fold in turn. */
static fdiv_status deal(fdiv_job *job, const row_counts *sizes, size_t sets, size_t folds,
                        bool are_rows, uint8_t *fold_of_set)
{
    row_counts loads[FDIV_MOST_FOLDS] = {{{0}}};
    uint32_t *order = FDIV_NEW(job, uint32_t, sets);
    for (size_t k = 0; k < sets; k++)
        order[k] = (uint32_t)k;
    fdiv_random random = fdiv_random_stream(job->seed, "folds", 0);
    fdiv_random_shuffle(&random, order, sets);
    size_t turns[FDIV_SIDES] = {0};
    for (size_t k = 0; k < sets; k++) {
        row_counts size = sizes[order[k]];
        int side = size.on[FDIV_P] ? FDIV_P : FDIV_Q;
        size_t fold =
            are_rows ? in_turn(turns[side]++ % folds, folds) : emptiest(loads, folds, side);
        loads[fold].on[FDIV_P] += size.on[FDIV_P];
        loads[fold].on[FDIV_Q] += size.on[FDIV_Q];
        fold_of_set[order[k]] = (uint8_t)fold;
        FDIV_TRY(fdiv_advance_at(job, k));
    }
    return FDIV_OK;
}

/* Puts the units into sets that share a fold, and returns how many sets there are. Two series have
 * a set for each place in time: if one year's summer were held out and the other's were not, a
 * critic would learn that summer means the other year. */
static size_t form_sets(const fdiv_units *units, uint32_t *set_of_unit)
{
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    if (p->block == 1 || q->block == 1 || units->span_sides) {
        for (size_t unit = 0; unit < units->count; unit++)
            set_of_unit[unit] = (uint32_t)unit;
        return units->count;
    }
    size_t places = fdiv_max(fdiv_min(p->rows / p->block, q->rows / q->block), 1);
    for (const fdiv_side_units *side = p; side <= q; side++)
        for (size_t i = side->rows; i-- > 0;) { /* a unit's first row decides */
            size_t row = side->order ? side->order[i] : i;
            size_t middle = fdiv_min(i + side->block / 2, side->rows - 1);
            set_of_unit[fdiv_unit_of(side, row)] = (uint32_t)(middle * places / side->rows);
        }
    return places;
}

fdiv_status fdiv_folds_deal(fdiv_job *job, const fdiv_units *units, size_t count, fdiv_folds *folds)
{
    const size_t plenty = 1 << 19;
    *folds = fdiv_folds_by_hash(job->seed, units, count);
    if (units->count >= 2 * plenty &&
        fdiv_min(units->side[FDIV_P].count, units->side[FDIV_Q].count) >= plenty / 128)
        return FDIV_OK;
    uint8_t *of_unit = FDIV_NEW(job, uint8_t, units->count);
    fdiv_arena mark = job->arena;
    uint32_t *set_of_unit = FDIV_NEW(job, uint32_t, units->count);
    row_counts *sizes = FDIV_NEW(job, row_counts, units->count);
    uint8_t *fold_of_set = FDIV_NEW(job, uint8_t, units->count);
    size_t sets = form_sets(units, set_of_unit);
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t row = 0; row < units->side[side].rows; row++)
            sizes[set_of_unit[fdiv_unit_of(&units->side[side], row)]].on[side]++;
    FDIV_TRY(deal(job, sizes, sets, count, fdiv_rows_are_independent(units), fold_of_set));
    for (size_t unit = 0; unit < units->count; unit++)
        of_unit[unit] = fold_of_set[set_of_unit[unit]];
    folds->of_unit = of_unit;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
