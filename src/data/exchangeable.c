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

fdiv_status fdiv_form_exchangeable(fdiv_job *job, const fdiv_units *units,
                                   fdiv_exchangeable *groups)
{
    const size_t fewest_groups = 32;
    size_t rows_of_p = units->side[FDIV_P].rows;
    uint16_t *of_row = FDIV_NEW(job, uint16_t, rows_of_p + units->side[FDIV_Q].rows);
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    *groups = (fdiv_exchangeable){.of_row = of_row,
                                  .differ_in_size = p->of_row && p->largest + q->largest > 2};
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
        groups->count[side] = count;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static bool are_within(double a, double b, double ratio)
{
    return a <= ratio * b && b <= ratio * a;
}

/* Sides with as many units bear unequal design effects, as a balanced t-test bears unequal
 * variances. */
bool fdiv_are_exchangeable(const fdiv_units *units)
{
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    double near = FDIV_TUNED(exchangeable_ratio);
    double on_both = (double)(p->count + q->count - units->count);
    return !units->is_series && !fdiv_has_weights(units) && are_within(p->size, q->size, near) &&
           on_both <= (near - 1) * (double)fdiv_min(p->count, q->count) &&
           (are_within((double)p->count, (double)q->count, near) ||
            are_within(p->design_effect, q->design_effect, FDIV_TUNED(like_design_effects)));
}
