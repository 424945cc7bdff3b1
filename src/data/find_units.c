#include "data/find_units.h"

#include "base/numeric.h"
#include "data/duplicates.h"
#include "data/serial_dependence.h"
#include "inference/tuning.h"

/* Longer blocks miss less of the dependence, and leave fewer to judge the spread by. The balance
 * grows with the cube root of the rows (Hall, Horowitz and Jing, 1995). */
static fdiv_status choose_block(fdiv_job *job, const fdiv_pair *pair, const fdiv_table *table,
                                fdiv_slowest_column slowest, size_t *block)
{
    double time = slowest.time, rows = (double)table->rows;
    double longest = floor(rows / FDIV_TUNED(fewest_blocks));
    double length = fmax(FDIV_TUNED(shortest_block) * time, cbrt(time * time * rows));
    *block = (size_t)fmin(ceil(length), longest);
    return fdiv_note(job,
                     "the rows of %s depend on their neighbours, most of all in column '%s', so "
                     "they are taken in blocks of %zu%s; `block` overrides that",
                     table->label, pair->columns[slowest.column].name, *block,
                     2 * time > longest ? ", though even those may be too short" : "");
}

fdiv_status fdiv_find_blocks(fdiv_job *job, size_t given, int sides, fdiv_pair *pair)
{
    size_t block[FDIV_SIDES] = {given, given};
    fdiv_slowest_column slowest[FDIV_SIDES] = {0};
    FDIV_TRY(given ? FDIV_OK : fdiv_find_serial_dependence(job, pair, sides, slowest));
    for (int side = 0; side < sides; side++) {
        const fdiv_table *table = &pair->side[side];
        if (given > 1 && table->rows < 2 * given)
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                             "`block` is %zu, but the %zu rows of %s must make two blocks or more",
                             given, table->rows, table->label);
        if (slowest[side].time > 1)
            FDIV_TRY(choose_block(job, pair, table, slowest[side], &block[side]));
    }
    fdiv_pair_set_blocks(pair, block[FDIV_P], block[FDIV_Q]);
    pair->units.is_series = !given && !fdiv_rows_are_independent(&pair->units);
    return FDIV_OK;
}

fdiv_status fdiv_join_duplicates(fdiv_job *job, const fdiv_options *options,
                                 fdiv_search_effort effort, fdiv_pair *pair)
{
    if (strcmp(options->duplicates, "data") == 0)
        return FDIV_OK;

    uint32_t *of_row = NULL, count = 0; /* at first, the row that each repeats */
    FDIV_TRY(fdiv_find_duplicates(job, pair, effort == FDIV_SEARCH_QUICKLY ? 128 : 32768, &of_row));
    if (!of_row)
        return FDIV_OK;
    size_t row = 0;
    for (fdiv_side_units *side = pair->units.side; side < pair->units.side + FDIV_SIDES; side++)
        for (size_t i = 0, block_end = 0; i < side->rows; i++, row++) {
            bool is_duplicate = of_row[row] != row;
            side->duplicates += is_duplicate;
            if (!is_duplicate && i >= block_end) {
                block_end = i + side->block;
                count++;
            }
            of_row[row] = is_duplicate ? of_row[of_row[row]] : count - 1;
        }
    return fdiv_units_assign(job, of_row, count, &pair->units);
}

fdiv_status fdiv_find_units(fdiv_job *job, const fdiv_options *options, fdiv_search_effort effort,
                            fdiv_pair *pair)
{
    FDIV_TRY(fdiv_find_blocks(job, options->block, FDIV_SIDES, pair));
    FDIV_TRY(fdiv_join_duplicates(job, options, effort, pair));
    size_t duplicates = pair->units.side[FDIV_P].duplicates + pair->units.side[FDIV_Q].duplicates;
    if (duplicates == 0)
        return FDIV_OK;
    return fdiv_note(job,
                     "%zu rows are exact copies of others, so each counts as one observation with "
                     "its original; `duplicates` overrides that",
                     duplicates);
}
