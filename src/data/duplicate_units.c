/* What duplicates mean for the units. */
#include "data/findings.h"

#include "base/numeric.h"
#include "inference/tuning.h"

static fdiv_status are_copies_even(fdiv_job *job, const fdiv_findings *found, bool *are_even)
{
    size_t rows = found->rows.side[FDIV_P].rows;
    fdiv_arena mark = job->arena;
    uint32_t *size_of = FDIV_NEW(job, uint32_t, rows);
    fdiv_set_sizes sizes = {0};
    for (size_t row = 0; row < rows; row++)
        size_of[found->duplicates.original[row]]++;
    for (size_t row = 0; row < rows; row++)
        if (size_of[row] > 0)
            fdiv_add_set_size(&sizes, size_of[row]);
    *are_even = fdiv_sizes_are_even(sizes);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Repeats in runs look like serial dependence, and are a chain's only if the distinct rows are
 * dependent too, and the current runs vary in length. Where the distinct rows are many and
 * independent, the rows need no blocks. */
fdiv_status fdiv_judge_consecutive(fdiv_job *job, fdiv_findings *found)
{
    fdiv_serial_side distinct[FDIV_SIDES];
    double fewest = INFINITY;
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += found->rows.side[side++].rows) {
        fdiv_rows rows = found->sequences[side].rows;
        uint32_t *picks = FDIV_NEW(job, uint32_t, rows.count);
        distinct[side] = (fdiv_serial_side){.rows = {picks, 0, 0},
                                            .in_time_order = found->serial[side].in_time_order};
        for (size_t i = 0; i < rows.count; i++) {
            size_t row = picks[distinct[side].rows.count] = (uint32_t)fdiv_row_of(rows, i);
            distinct[side].rows.count += found->duplicates.original[first + row] == first + row;
        }
        fewest = found->duplicates.within[side] ? fmin(fewest, (double)distinct[side].rows.count)
                                                : fewest;
    }
    FDIV_TRY(fdiv_find_serial_dependence(job, found->pair, distinct));
    bool is_series = distinct[FDIV_P].times || distinct[FDIV_Q].times, are_even = false;
    FDIV_TRY(is_series ? are_copies_even(job, found, &are_even) : FDIV_OK);
    found->duplicates_are_serial = is_series && !are_even;
    if (!is_series && fewest >= FDIV_TUNED(distinct_enough))
        found->serial[FDIV_P].times = found->serial[FDIV_Q].times = NULL;
    return FDIV_OK;
}

fdiv_status fdiv_join_duplicates(fdiv_job *job, const fdiv_findings *found, fdiv_units *units)
{
    const uint32_t *original = found->duplicates.original;
    if (!original)
        return FDIV_OK;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, fdiv_rows_of_both(units)), count = 0;
    uint32_t *new_number = FDIV_NEW(job, uint32_t, units->count); /* plus one */
    for (size_t side = 0, row = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < units->side[side].rows; i++, row++) {
            uint32_t *number = &new_number[fdiv_unit_of(&units->side[side], i)];
            *number = *number || original[row] != row ? *number : ++count;
            of_row[row] = original[row] != row ? of_row[original[row]] : *number - 1;
        }
    bool are_alone = fdiv_rows_are_independent(units);
    FDIV_TRY(fdiv_units_assign(job, of_row, count, units));
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_side_units *own = &units->side[side];
        own->duplicates = found->duplicates.within[side];
        double least = (double)own->rows / (double)fdiv_max(own->rows - own->duplicates, 1);
        own->design_effect = fmax(own->design_effect, are_alone ? own->size : least);
    }
    return FDIV_OK;
}

fdiv_status fdiv_note_duplicates(fdiv_job *job, const fdiv_findings *found, bool is_shuffle)
{
    for (int side = 0; side < FDIV_SIDES - is_shuffle && !found->duplicates_are_serial; side++) {
        const char *name = is_shuffle ? "" : side == FDIV_P ? "current " : "reference ";
        size_t count = found->duplicates.within[side], rows = found->rows.side[side].rows;
        if (count > 0)
            FDIV_TRY(fdiv_note(
                job,
                "%s of the %srows are duplicates: %zu %s, so each counts as one observation "
                "with its original; `duplicates` overrides that",
                fdiv_format_part(count, rows).text, name, count,
                count == 1 ? "row is an exact copy of another"
                           : "rows are exact copies of others"));
    }
    if (found->duplicates.across == 0 || is_shuffle)
        return FDIV_OK;
    return fdiv_note(job,
                     "%zu %s of a row of the other sample, so each counts as one observation "
                     "with its original",
                     found->duplicates.across,
                     found->duplicates.across == 1 ? "row is an exact copy"
                                                   : "rows are exact copies");
}
