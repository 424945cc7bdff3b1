#include "data/serial_dependence.h"

#include "base/numeric.h"
#include "data/autocorrelation.h"
#include "data/interleaving.h"
#include "data/sort_order.h"
#include "inference/tuning.h"

#include <stdlib.h>

enum {
    SCREENED_ROWS = 2048, /* the most that the first stage reads of a column */
    TESTED_ROWS = 8192,   /* and the second */
    MOST_MEASURED = 16    /* dependent columns of either side whose autocorrelation is measured */
};
_Static_assert(3 * TESTED_ROWS <= FDIV_AUTOCORRELATION_ROOM,
               "`buffer` serves the second stage too");

typedef struct {
    const fdiv_pair *pair;
    int sides;
    fdiv_isa isa;
    fdiv_sort_keys keys[FDIV_SIDES]; /* zeroed until they are needed */
    fdiv_slowest_column *slowest;
    size_t measured;
    double critical; /* the z-score that shows dependence */
    double *buffer;
} search;

typedef struct {
    size_t column;
    size_t rows;   /* the most that it was screened on */
    double z;      /* the larger of the sides' */
    size_t period; /* of the series that it may interleave; else 1 */
} candidate;

static fdiv_series read_series(const search *all, int side, size_t column, size_t most)
{
    const fdiv_table *table = &all->pair->side[side];
    return (fdiv_series){.x = all->buffer,
                         .count = fdiv_runs_read(fdiv_runs_of(table, column, most), all->buffer),
                         .is_category = all->pair->columns[column].labels,
                         .in_time_order = table->in_time_order,
                         .period = 1};
}

/* ---- The first stage ----------------------------------------------------------------------- */

static candidate screen_column(const search *all, size_t column, size_t most)
{
    candidate found = {column, most, 0, 1};
    for (int side = 0; side < all->sides; side++) {
        fdiv_series series = read_series(all, side, column, most);
        found.z = fmax(found.z, fdiv_test_serially(series).z);
        if (found.period == 1)
            found.period = fdiv_find_period(all->isa, series.x, series.count);
    }
    return found;
}

static int strongest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->z != b->z ? (a->z > b->z ? -1 : 1) : (a->column < b->column ? -1 : 1);
}

/* The more columns, the fewer rows of each; but four columns always get the many rows that it takes
 * to see many interleaved series. */
static size_t screen(const search *all, candidate *candidates)
{
    size_t width = all->pair->width, count = 0;
    size_t few = fdiv_min(fdiv_max(8 * SCREENED_ROWS / width, 128), SCREENED_ROWS);
    for (size_t j = 0; j < width; j++) {
        candidate found = screen_column(all, j, j % fdiv_pieces(width, 4) ? few : SCREENED_ROWS);
        if (found.z >= FDIV_TUNED(serial_screen) || found.period > 1)
            candidates[count++] = found;
    }
    qsort(candidates, count, sizeof *candidates, strongest_first);
    return count;
}

/* ---- The second stage ---------------------------------------------------------------------- */

static double range_of(fdiv_series series)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < series.count; i++)
        if (isfinite(series.x[i])) {
            low = fmin(low, series.x[i]);
            high = fmax(high, series.x[i]);
        }
    return high - low;
}

/* Tests a column again, without what the order of saving explains. */
static fdiv_status allow_for_order(fdiv_job *job, search *all, int side, size_t column, double *z)
{
    const fdiv_table *table = &all->pair->side[side];
    fdiv_sort_keys *keys = &all->keys[side];
    if (table->in_time_order)
        return FDIV_OK;
    if (!keys->is_key)
        FDIV_TRY(fdiv_find_sort_keys(job, table, all->pair->width, TESTED_ROWS, all->buffer, keys));
    fdiv_series series = read_series(all, side, column, TESTED_ROWS);
    double *segments = all->buffer + series.count;
    series.key = keys->first ? keys->first : fdiv_find_jumps(series, segments) ? segments : NULL;
    if (!series.key)
        return FDIV_OK;

    fdiv_serial_statistic found = fdiv_test_serially(series);
    size_t labels = all->pair->columns[column].label_count;
    /* A column that follows a key crosses its range a few times, and a time series far oftener. */
    double crossings = fmax(FDIV_TUNED(key_crossings),
                            sqrt((double)series.count) / FDIV_TUNED(key_crossings_divisor));
    bool follows_key = keys->first && !keys->are_coarse &&
                       found.variation <= crossings * (labels ? (double)labels : range_of(series));
    *z = keys->is_key[column] || follows_key ? 0 : found.z;
    return FDIV_OK;
}

/* One side's z-score may show it, or else both together (Stouffer's method). */
static bool is_dependent(const search *all, const double z[FDIV_SIDES], int side)
{
    bool together = (z[FDIV_P] + z[FDIV_Q]) / sqrt(2) > all->critical;
    return z[side] > (together ? FDIV_TUNED(serial_screen) : all->critical);
}

static void measure_dependent(search *all, const double z[FDIV_SIDES], size_t column, size_t period)
{
    for (int side = 0; side < all->sides; side++) {
        if (!is_dependent(all, z, side))
            continue;
        double time =
            fdiv_autocorrelation_time(&all->pair->side[side], column, period, all->buffer);
        if (time > all->slowest[side].time)
            all->slowest[side] = (fdiv_slowest_column){time, column};
        all->measured++;
    }
}

static fdiv_status test_neighbours(fdiv_job *job, search *all, size_t column)
{
    double z[FDIV_SIDES] = {0};
    for (int side = 0; side < all->sides; side++)
        z[side] = fdiv_test_serially(read_series(all, side, column, TESTED_ROWS)).z;
    if (!is_dependent(all, z, FDIV_P) && !is_dependent(all, z, FDIV_Q))
        return FDIV_OK;
    for (int side = 0; side < all->sides; side++)
        FDIV_TRY(allow_for_order(job, all, side, column, &z[side]));
    measure_dependent(all, z, column, 1);
    return FDIV_OK;
}

/* On one unbroken run of rows, so that every series keeps its place in the period. */
static void test_interleaved(search *all, candidate found)
{
    double z[FDIV_SIDES] = {0};
    for (int side = 0; side < all->sides; side++) {
        const fdiv_table *table = &all->pair->side[side];
        fdiv_rows rows = fdiv_all_rows(fdiv_min(table->rows, TESTED_ROWS));
        fdiv_series series = {.x = fdiv_values_read(table->values[found.column], rows, all->buffer),
                              .count = rows.count,
                              .is_category = all->pair->columns[found.column].labels,
                              .period = found.period};
        if (rows.count >= FDIV_FEWEST_PERIODS * found.period)
            z[side] = fdiv_test_serially(series).z;
    }
    measure_dependent(all, z, found.column, found.period);
}

static fdiv_status test_candidate(fdiv_job *job, search *all, candidate found)
{
    /* A wide table's candidates must pass the screen that a narrow table's have. */
    if (found.period == 1 && found.rows < SCREENED_ROWS)
        found = screen_column(all, found.column, SCREENED_ROWS);
    if (found.period > 1)
        test_interleaved(all, found);
    if (found.z >= FDIV_TUNED(serial_screen))
        FDIV_TRY(test_neighbours(job, all, found.column));
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_find_serial_dependence(fdiv_job *job, const fdiv_pair *pair, int sides,
                                        fdiv_slowest_column slowest[FDIV_SIDES])
{
    fdiv_arena mark = job->arena;
    size_t rows = fdiv_max(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    search all = {.pair = pair, .sides = sides, .isa = job->isa, .slowest = slowest};
    candidate *candidates = FDIV_NEW(job, candidate, pair->width);
    all.buffer = FDIV_NEW(job, double, fdiv_min(rows, SCREENED_ROWS));
    size_t count = screen(&all, candidates);
    if (count > 0) {
        all.buffer = FDIV_NEW(job, double, fdiv_min(3 * rows, FDIV_AUTOCORRELATION_ROOM));
        double tests = 3 * (double)pair->width; /* of each side, and of both */
        all.critical = -fdiv_normal_quantile(FDIV_TUNED(serial_level) / tests);
    }
    for (size_t i = 0; i < count && all.measured < MOST_MEASURED; i++)
        FDIV_TRY(test_candidate(job, &all, candidates[i]));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
