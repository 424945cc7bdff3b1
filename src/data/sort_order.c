#include "data/sort_order.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

enum { MOST_GROUPS = 64 };

static double value_at(fdiv_runs rows, size_t i)
{
    return fdiv_value(rows.values, i / rows.length * rows.pitch + i % rows.length);
}

/* Whether the values go one way wherever the earlier keys tie. */
static bool is_sorted_within(fdiv_runs rows, const bool *is_break)
{
    bool rises = false, falls = false;
    for (size_t i = 0; i + 1 < rows.count && !(rises && falls); i++) {
        double step = is_break[i] ? 0 : value_at(rows, i + 1) - value_at(rows, i);
        rises |= step > 0;
        falls |= step < 0;
    }
    return rises != falls;
}

/* Whether each of a few values has one run, in whatever order. */
static bool is_grouped(fdiv_runs rows)
{
    double seen[MOST_GROUPS];
    size_t runs = 0;
    for (size_t i = 0; i < rows.count; i++) {
        double x = value_at(rows, i);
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

fdiv_status fdiv_find_sort_keys(fdiv_job *job, const fdiv_table *table, size_t width, size_t most,
                                double *scratch, fdiv_sort_keys *keys)
{
    enum { MOST_KEYS = 8 };
    size_t found = 0;
    bool *is_break = FDIV_NEW(job, bool, most);
    keys->is_key = FDIV_NEW(job, bool, width);
    for (size_t j = 0; found < MOST_KEYS && j < width;) {
        fdiv_runs rows = fdiv_runs_of(table, j, most);
        FDIV_TRY(fdiv_advance(job, 0));
        if (!is_sorted_within(rows, is_break) && (found > 0 || !is_grouped(rows))) {
            j++;
            continue;
        }
        if (found == 0)
            keys->first = FDIV_NEW(job, double, rows.count);
        double *key = found++ == 0 ? keys->first : scratch;
        size_t breaks = 0;
        for (size_t i = 0, count = fdiv_runs_read(rows, key); i + 1 < count; i++)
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
    return least > 0 && segments[steps] > 0 && segments[steps] < MOST_GROUPS &&
           8 * segments[steps] < (double)steps;
}
