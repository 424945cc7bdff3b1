#include "ingest/near_values.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "data/subsample.h"
#include "ingest/precision.h"

#include <float.h>

/* A small subsample screens every column, and a larger one finds the atoms where that is needed. */
enum { SCREENED_ROWS = 2048, SORTED_ROWS = 4096, MOST_SLOT_BITS = 12 };

/* Whole numbers are counts or codes, and differ for a reason however large they are. */
static bool are_near(double a, double b, double tolerance)
{
    return fabs(a - b) <= tolerance * fabs(a) && (a != floor(a) || b != floor(b) || a == b);
}

/* Values that round to much the same float share a slot, where each meets the last one. */
static bool are_some_near(const double *values, size_t count, double tolerance, double *slots)
{
    int slot_bits = 1;
    while (slot_bits < MOST_SLOT_BITS && (size_t)1 << slot_bits < 2 * count)
        slot_bits++;
    memset(slots, 0, sizeof *slots << slot_bits);
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        float rounded = (float)x;
        uint32_t bits = 0;
        memcpy(&bits, &rounded, sizeof bits);
        double *slot = &slots[((bits + 77) >> 8) * 0x9e3779b1U >> (32 - slot_bits)], met = *slot;
        *slot = x;
        if (((fabs(met - x) <= tolerance * fabs(x)) & (met != x)) && are_near(met, x, tolerance))
            return true;
    }
    return false;
}

/* Keeps one value of each tight group that has several. A long chain of near values is no such
 * thing but a column of fine resolution, and in a large subsample a mere pair is chance. */
static size_t find_atoms(fdiv_sorted sorted, double tolerance)
{
    double *x = sorted.values;
    double share = fmin(2.0 / 64, 2.5 / (double)sorted.count); /* 2 values, or 3 of over 64 */
    size_t atoms = 0;
    for (size_t start = 0, end = 1; start < sorted.count; start = end++) {
        while (end < sorted.count && are_near(x[end - 1], x[end], tolerance))
            end++;
        if (fdiv_is_atom(sorted, end - start, share) && x[start] != x[end - 1] &&
            are_near(x[start], x[end - 1], 2 * tolerance))
            x[atoms++] = x[start + (end - start) / 2];
    }
    return atoms;
}

static double snap(double x, const double *atoms, size_t count, double tolerance)
{
    while (count > 1) {
        size_t half = count / 2;
        bool is_above = x > atoms[half - 1] / 2 + atoms[half] / 2;
        atoms += is_above ? half : 0;
        count = is_above ? count - half : half;
    }
    return are_near(*atoms, x, 2 * tolerance) ? *atoms : x;
}

static fdiv_status snap_to_atoms(fdiv_job *job, fdiv_pair *pair, size_t column, double tolerance)
{
    fdiv_arena mark = job->arena;
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_sort_subsample(job, pair, column, (size_t[]){SORTED_ROWS, SORTED_ROWS}, &sorted));
    size_t atoms = find_atoms(sorted, tolerance);
    if (atoms == 0)
        fdiv_arena_rewind(&job->arena, mark);
    for (fdiv_table *table = pair->side; atoms > 0 && table < pair->side + FDIV_SIDES; table++) {
        double *snapped = FDIV_NEW(job, double, table->rows);
        for (size_t row = 0; row < table->rows; row++)
            snapped[row] =
                snap(fdiv_value(table->values[column], row), sorted.values, atoms, tolerance);
        table->values[column] = (fdiv_values){(char *)snapped, sizeof *snapped, FDIV_FLOAT64};
    }
    return fdiv_advance(job, 0);
}

typedef struct {
    size_t most_rows;
    fdiv_rows rows[FDIV_SIDES];
    double *values, *slots;
    bool rounds_always;
} screen;

static fdiv_status merge_column(fdiv_job *job, fdiv_pair *pair, size_t column, const screen *at)
{
    fdiv_precision seen[FDIV_SIDES];
    size_t count = 0;
    for (int side = 0; side < FDIV_SIDES; count += at->rows[side++].count) {
        fdiv_values values = pair->side[side].values[column];
        fdiv_values_copy(values, at->rows[side], at->values + count);
        seen[side] = fdiv_precision_of(values.type, at->values + count, at->rows[side].count);
    }
    bool has_rounded = false;
    FDIV_TRY(fdiv_match_precision(job, pair, column, seen, fdiv_min(4 * at->most_rows, SORTED_ROWS),
                                  at->rounds_always, &has_rounded));
    /* Doubles have bits to spare for a subtraction that cancels some, as in 0.18 * 47 - 8. */
    double tolerance =
        seen[FDIV_P].is_float && seen[FDIV_Q].is_float ? 4 * FLT_EPSILON : 64 * DBL_EPSILON;
    return !has_rounded && are_some_near(at->values, count, tolerance, at->slots)
               ? snap_to_atoms(job, pair, column, tolerance)
               : FDIV_OK;
}

fdiv_status fdiv_merge_near_values(fdiv_job *job, fdiv_pair *pair, bool rounds_always)
{
    size_t shorter = fdiv_min(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    size_t affordable = fdiv_max(4 * SCREENED_ROWS / pair->width, fdiv_max(shorter / 32, 32));
    screen at = {.most_rows = fdiv_min(SCREENED_ROWS, affordable),
                 .slots = FDIV_ALLOCATE(job, 1 << MOST_SLOT_BITS, sizeof(double)),
                 .rounds_always = rounds_always};
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_stratified_rows(job, pair->side[side].rows, at.most_rows, &at.rows[side]));
    at.values = FDIV_NEW(job, double, at.rows[FDIV_P].count + at.rows[FDIV_Q].count);
    for (size_t j = 0; j < pair->width; j++)
        if (!pair->columns[j].labels && !pair->columns[j].is_dates)
            FDIV_TRY(merge_column(job, pair, j, &at));
    return FDIV_OK;
}
