#include "data/sorted_series.h"

#include "base/numeric.h"
#include "data/autocorrelation.h"
#include "data/sort_order.h"
#include "inference/tuning.h"

enum { SHORTEST_CUT = 256 };

typedef struct {
    uint32_t *starts; /* of each, and the end of the last */
    size_t count;
    double length; /* the mean over the rows */
} groups;

/* Whether the values rise, and fall only to start again, as those of a calendar do. */
static bool is_cycle(fdiv_series rows)
{
    double rises = 0, falls = 0, restart = NAN;
    for (size_t i = 1; i < rows.count && !rows.is_category; i++) {
        rises += rows.x[i] > rows.x[i - 1];
        if (rows.x[i] < rows.x[i - 1]) {
            if (falls++ > 0 && rows.x[i] != restart)
                return false;
            restart = rows.x[i];
        }
    }
    return falls > 0 && rises > 2 * falls + 1;
}

/* The first column that the rows are sorted or grouped by, at least in pieces, or else the width.
 */
static size_t find_key(const fdiv_pair *pair, fdiv_rows rows, double *x)
{
    for (size_t j = 0; j < pair->width; j++) {
        fdiv_values values = pair->side[FDIV_P].values[j];
        fdiv_series series = {.x = fdiv_values_read(values, rows, x),
                              .count = rows.count,
                              .is_category = pair->columns[j].labels};
        if (fdiv_is_sort_key(values, rows) || fdiv_is_sorted_in_pieces(series) || is_cycle(series))
            return j;
    }
    return pair->width;
}

static size_t stretch_of(size_t rows, size_t least)
{
    return fdiv_max(rows / (size_t)FDIV_TUNED(sorted_stretches), least);
}

/* The key's runs, joined if the key is fine, and cut at `longest` rows. */
static fdiv_status find_groups(fdiv_job *job, const double *key, size_t rows, size_t longest,
                               groups *found)
{
    size_t runs = 1, fewest = (size_t)FDIV_TUNED(serial_fewest_rows);
    for (size_t i = 1; i < rows; i++)
        runs += fdiv_differ(key[i - 1], key[i]);
    size_t least = rows >= runs * fewest ? 1 : stretch_of(rows, fewest);
    *found = (groups){FDIV_NEW(job, uint32_t, runs + rows / longest + 1), 0, 0};
    for (size_t i = 1; i <= rows; i++) {
        size_t length = i - found->starts[found->count];
        if (i == rows || length == longest ||
            (length >= least && fdiv_differ(key[i - 1], key[i]))) {
            found->starts[++found->count] = (uint32_t)i;
            found->length += fdiv_square((double)length) / (double)rows;
        }
    }
    return FDIV_OK;
}

/* Gives the number of groups in which the values vary. */
static size_t standardise(const groups *within, double *x)
{
    size_t varied = 0;
    for (const uint32_t *start = within->starts; start < within->starts + within->count; start++) {
        size_t count = start[1] - start[0];
        double *own = x + start[0], mean = fdiv_sum(own, count) / (double)count;
        for (size_t i = 0; i < count; i++)
            own[i] -= mean;
        double spread = sqrt(fdiv_dot(own, own, count) / (double)count);
        bool varies = spread > 1e-9;
        for (size_t i = 0; i < count; i++)
            own[i] = varies ? own[i] / spread : 0;
        varied += varies;
    }
    return varied;
}

/* Of the level or of the size, within the first of two groupings where it is short. Without its
 * groups' means, even a random walk has a time of only a quarter of their length. The second
 * grouping is cut, which allows for a trend, but would leave too little of a rare step. */
static bool measure_within(const groups within[2], fdiv_values values, fdiv_rows rows, double *x,
                           fdiv_autocorrelation *found)
{
    double *sizes = x + rows.count;
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        const groups *own = &within[is_cut];
        fdiv_values_copy(values, rows, x);
        fdiv_bound_values(x, rows.count);
        if (2 * standardise(own, x) < own->count && is_cut)
            return false;
        for (size_t i = 0; i < rows.count; i++)
            sizes[i] = fabs(x[i]);
        standardise(own, sizes);
        *found = fdiv_longer_of(fdiv_by_batch_means(x, rows.count),
                                fdiv_by_batch_means(sizes, rows.count));
        if (found->time <= FDIV_TUNED(sorted_longest_time) * own->length)
            return true;
    }
    return false;
}

fdiv_status fdiv_measure_within_sort_key(fdiv_job *job, const fdiv_pair *pair,
                                         fdiv_serial_side *found, const char **key)
{
    const fdiv_values *columns = pair->side[FDIV_P].values;
    fdiv_rows rows = found->rows;
    fdiv_serial_side shorter = {rows, .period = 1, .times = FDIV_NEW(job, double, pair->width)};
    fdiv_arena mark = job->arena;
    double *x = FDIV_NEW(job, double, 2 * rows.count);
    size_t by = find_key(pair, rows, x);
    bool are_short = by < pair->width;
    groups within[2];
    for (int is_cut = 0; are_short && is_cut < 2; is_cut++)
        FDIV_TRY(find_groups(job, fdiv_values_read(columns[by], rows, x), rows.count,
                             is_cut ? stretch_of(rows.count, SHORTEST_CUT) : rows.count,
                             &within[is_cut]));
    for (size_t j = 0; are_short && j < pair->width; j++) {
        fdiv_autocorrelation own = {0};
        if (j != by) /* also those whose rare steps had passed for leaps between groups */
            are_short = measure_within(within, columns[j], rows, x, &own);
        shorter.times[j] = fmin(own.time, fdiv_longest_time(found));
        shorter.slowest = shorter.times[j] > shorter.times[shorter.slowest] ? j : shorter.slowest;
        shorter.reach = fmax(shorter.reach, fmin(own.reach, found->reach));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    if (are_short) {
        shorter.times = fdiv_longest_time(&shorter) > 1 ? shorter.times : NULL;
        *found = shorter;
        *key = pair->columns[by].name;
    }
    return FDIV_OK;
}
