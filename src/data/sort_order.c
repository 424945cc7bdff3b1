#include "data/sort_order.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { MOST_GROUPS = 64 };

typedef struct {
    fdiv_values values;
    fdiv_rows rows;
} column_rows;

static double value_at(column_rows column, size_t i)
{
    return fdiv_value(column.values, fdiv_row_of(column.rows, i));
}

/* Whether the values go one way wherever the earlier keys, if any, tie. */
static bool is_sorted_within(column_rows column, const bool *is_break)
{
    bool rises = false, falls = false;
    for (size_t i = 0; i + 1 < column.rows.count && !(rises && falls); i++) {
        double step = is_break && is_break[i] ? 0 : value_at(column, i + 1) - value_at(column, i);
        rises |= step > 0;
        falls |= step < 0;
    }
    return rises != falls;
}

/* Whether each of a few values has one run, in whatever order. */
static bool is_grouped(column_rows column)
{
    double seen[MOST_GROUPS];
    size_t runs = 0;
    for (size_t i = 0; i < column.rows.count; i++) {
        double x = value_at(column, i);
        if (runs > 0 && !fdiv_differ(x, seen[runs - 1]))
            continue;
        for (size_t k = 0; k < runs; k++)
            if (!fdiv_differ(seen[k], x))
                return false;
        if (runs == MOST_GROUPS || 2 * runs > i + 8)
            return false;
        seen[runs++] = x;
    }
    return runs > 1;
}

bool fdiv_is_sort_key(fdiv_values values, fdiv_rows rows)
{
    column_rows column = {values, rows};
    return is_sorted_within(column, NULL) || is_grouped(column);
}

fdiv_status fdiv_find_sort_keys(fdiv_job *job, const fdiv_table *table, size_t width,
                                fdiv_rows rows, double *scratch, fdiv_sort_keys *keys)
{
    enum { MOST_KEYS = 8 };
    size_t found = 0;
    bool *is_break = FDIV_NEW(job, bool, rows.count);
    keys->is_key = FDIV_NEW(job, bool, width);
    for (size_t j = 0; found < MOST_KEYS && j < width;) {
        column_rows column = {table->values[j], rows};
        FDIV_TRY(fdiv_advance(job, 0));
        if (!(found ? is_sorted_within(column, is_break) : fdiv_is_sort_key(column.values, rows))) {
            j++;
            continue;
        }
        if (found == 0)
            keys->first = FDIV_NEW(job, double, rows.count);
        double *key = found++ == 0 ? keys->first : scratch;
        size_t breaks = 0;
        fdiv_values_copy(column.values, rows, key);
        for (size_t i = 0; i + 1 < rows.count; i++)
            breaks += is_break[i] |= fdiv_differ(key[i], key[i + 1]);
        keys->are_coarse = (double)breaks < FDIV_TUNED(coarse_keys) * (double)rows.count;
        keys->is_key[j] = true;
        j = 0; /* the next key may be any column */
    }
    return FDIV_OK;
}

bool fdiv_find_jumps(fdiv_series rows, double *segments)
{
    size_t steps = rows.count - 1;
    for (size_t i = 0; i < steps; i++)
        segments[i] = fdiv_distance(rows.x[i], rows.x[i + 1], rows.is_category);
    fdiv_sort(segments, steps, segments + steps);
    double least = FDIV_TUNED(jump_size) * segments[steps / 2];
    segments[0] = 0;
    for (size_t i = 0; i < steps; i++)
        segments[i + 1] = segments[i] + (fdiv_distance(rows.x[i], rows.x[i + 1], false) > least);
    return least > 0 && segments[steps] > 0 && segments[steps] < FDIV_TUNED(cluster_fewest) - 1 &&
           8 * segments[steps] < (double)steps;
}

bool fdiv_is_sorted_in_pieces(fdiv_series rows)
{
    double rises = 0, falls = 0;
    for (size_t i = 1; i < rows.count && !rows.is_category; i++) {
        rises += rows.x[i] > rows.x[i - 1];
        falls += rows.x[i] < rows.x[i - 1];
    }
    return rises + falls >= FDIV_TUNED(serial_fewest_rows) &&
           fmin(rises, falls) < FDIV_TUNED(sorted_contrary_steps) * (rises + falls);
}
