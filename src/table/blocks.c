/* Plain autocorrelation cannot tell a time series from independent rows that were sorted, or saved
 * group by group. So the test asks whether a row is nearer to the next than to one a few further
 * on: a slow trend or a rare step leaves those alike, and dependence does not. */
#include "table/blocks.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "table/memory.h"

#include <float.h>
#include <stdlib.h>

enum {
    FEWEST_ROWS = 24,
    WINDOWS = 4,       /* a probe is this many runs of rows, spread over the table */
    CLOSE_LOOK = 8192, /* rows in the probe of a suspect column */
    MOST_MEASURED = 8, /* dependent columns whose memory is measured */
    MOST_GROUPS = 64,
    FEWEST_BLOCKS = 8
};

static const double false_alarm_rate = 1e-3; /* for a whole pair; the true rate is lower */
static const double suspicion = 2;           /* in standard deviations */

typedef struct {
    const fdiv_table *table;
    bool in_time_order;
    bool *is_key;         /* for each column, whether the rows are sorted by it; NULL until asked */
    double *first_key;    /* at the rows of the close look; NULL if the rows are not sorted */
    bool keys_are_coarse; /* most rows tie with their neighbours on all keys */
    double memory;        /* the longest integrated autocorrelation time found */
    size_t column;        /* which had it */
} side_state;

typedef struct {
    const fdiv_pair *pair;
    side_state side[FDIV_SIDES];
    int sides;
    double *probe; /* room for three close looks, or to measure memory */
} search;

static size_t gather(const fdiv_table *table, size_t column, size_t most, double *probe)
{
    fdiv_values values = table->values[column];
    size_t windows = table->rows > most ? WINDOWS : 1;
    size_t length = fdiv_min(table->rows, most) / windows;
    for (size_t w = 0; w < windows; w++) {
        size_t first = (table->rows - length) / (WINDOWS - 1) * w;
        for (size_t i = 0; i < length; i++)
            probe[w * length + i] = fdiv_value(values, first + i);
    }
    return windows * length;
}

/* ---- Evidence ------------------------------------------------------------------------------ */

static const double far_apart = 1e300;

/* A missing value is far from all others, as any two categories are. */
static double distance(double a, double b, bool is_category)
{
    double gap = fabs(a - b);
    if (gap < far_apart && !is_category)
        return gap;
    return a == b || (isnan(a) && isnan(b)) ? 0 : far_apart;
}

static bool differ(double a, double b)
{
    return distance(a, b, true) != 0;
}

typedef struct {
    double score; /* for independent rows, normal with a spread a little below 1 */
    double path;  /* how far a smooth curve would have to travel to explain it */
} evidence;

typedef struct {
    const double *x;
    size_t count;
    bool is_category;
    bool in_time_order; /* then the rows are sorted by nothing else, and any trend counts */
    const double *key;  /* a row is held only against two that both share its key, or both do not */
} series;

typedef struct {
    double sum, squares; /* of how much nearer each row is to the next, from -1 to 1 */
    double excess;       /* the same in the column's units */
} leaning;

static leaning lean(series rows, size_t first, size_t end, size_t lag)
{
    leaning total = {0};
    for (size_t i = first; i < end; i++) {
        size_t other = i + lag < rows.count ? i + lag : i + lag - rows.count;
        if (rows.key &&
            differ(rows.key[i], rows.key[i + 1]) != differ(rows.key[i], rows.key[other]))
            continue;
        double near = distance(rows.x[i], rows.x[i + 1], rows.is_category);
        double far = distance(rows.x[i], rows.x[other], rows.is_category);
        double share = (far - near) / (far + near + DBL_MIN);
        total.sum += share;
        total.squares += share * share;
        total.excess += rows.is_category ? share : far + near < far_apart ? far - near : 0;
    }
    return total;
}

/* A long series affords a longer lag, which sees through noise. Each stretch of it then has a
 * limited say, so that a few steps cannot add up to proof. The lags are primes, against cycles. */
static evidence weigh(series rows)
{
    enum { STRETCH = 16, LONG = 500 };
    if (rows.count < FEWEST_ROWS)
        return (evidence){0};
    size_t lag = rows.in_time_order ? rows.count / 3 : rows.count < LONG ? 5 : 17;
    size_t end = rows.count - (rows.in_time_order ? 1 : lag);
    leaning total = rows.count < LONG ? lean(rows, 0, end, lag) : (leaning){0};
    for (size_t first = 0; rows.count >= LONG && first < end; first += STRETCH) {
        leaning part = lean(rows, first, fdiv_min(first + STRETCH, end), lag);
        double most = 1.2 * sqrt(part.squares), say = fdiv_clamp(part.sum, -most, most);
        total = (leaning){total.sum + say, total.squares + say * say, total.excess + part.excess};
    }
    return (evidence){total.squares > 0 ? total.sum / sqrt(total.squares) : 0,
                      total.excess / (double)(lag - 1)};
}

/* ---- Sorted rows --------------------------------------------------------------------------- */

/* Whether the values go one way wherever the earlier keys tie. */
static bool is_sorted_within(const double *x, size_t count, const bool *is_break)
{
    bool rises = false, falls = false;
    for (size_t i = 0; i + 1 < count && !(rises && falls); i++) {
        rises |= !is_break[i] && x[i + 1] > x[i];
        falls |= !is_break[i] && x[i + 1] < x[i];
    }
    return rises != falls;
}

/* Whether each of a few values has one run, in whatever order. */
static bool is_grouped(const double *x, size_t count)
{
    double seen[MOST_GROUPS];
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !differ(x[i], x[i - 1]))
            continue;
        for (size_t k = 0; k < runs; k++)
            if (!differ(seen[k], x[i]))
                return false;
        if (runs == MOST_GROUPS)
            return false;
        seen[runs++] = x[i];
    }
    return runs > 1 && 2 * runs < count;
}

static fdiv_status find_keys(fdiv_job *job, const search *all, side_state *side)
{
    enum { MOST_KEYS = 8 };
    size_t width = all->pair->width, keys = 0;
    bool *is_break = FDIV_NEW(job, bool, CLOSE_LOOK);
    if (!is_break || !(side->is_key = FDIV_NEW(job, bool, width)))
        return FDIV_NO_MEMORY;
    for (size_t j = 0; !side->in_time_order && keys < MOST_KEYS && j < width;) {
        size_t count = gather(side->table, j, CLOSE_LOOK, all->probe), breaks = 0;
        FDIV_TRY(fdiv_advance(job, 0));
        if (!is_sorted_within(all->probe, count, is_break) &&
            (keys > 0 || !is_grouped(all->probe, count))) {
            j++;
            continue;
        }
        if (keys++ == 0) {
            if (!(side->first_key = FDIV_NEW(job, double, count)))
                return FDIV_NO_MEMORY;
            memcpy(side->first_key, all->probe, count * sizeof *all->probe);
        }
        for (size_t i = 0; i + 1 < count; i++)
            breaks += is_break[i] |= differ(all->probe[i], all->probe[i + 1]);
        side->keys_are_coarse = 20 * breaks < count;
        side->is_key[j] = true;
        j = 0; /* the next key may be any column */
    }
    return FDIV_OK;
}

/* Rows saved cluster by cluster show a few leaps, far beyond the usual step. Numbers the stretches
 * between those, unless there are none or too many. `stretches` has room for twice the rows. */
static bool find_clusters(series rows, double *stretches)
{
    const double leap = 5; /* times the median step */
    size_t steps = rows.count - 1;
    for (size_t i = 0; i < steps; i++)
        stretches[i] = distance(rows.x[i], rows.x[i + 1], rows.is_category);
    fdiv_sort(stretches, steps, stretches + steps);
    double least = leap * stretches[steps / 2];
    stretches[0] = 0;
    for (size_t i = 0; i < steps; i++)
        stretches[i + 1] = stretches[i] + (distance(rows.x[i], rows.x[i + 1], false) > least);
    return least > 0 && stretches[steps] > 0 && stretches[steps] < MOST_GROUPS &&
           8 * stretches[steps] < (double)steps;
}

static double range_of(const double *x, size_t count)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (isfinite(x[i])) {
            low = fmin(low, x[i]);
            high = fmax(high, x[i]);
        }
    return high - low;
}

static series series_of(const search *all, const side_state *side, size_t column, size_t most)
{
    return (series){all->probe, gather(side->table, column, most, all->probe),
                    all->pair->columns[column].labels, side->in_time_order, NULL};
}

/* The score of a close look; 0 where sorting explains it. */
static fdiv_status look_closely(fdiv_job *job, const search *all, side_state *side, size_t column,
                                double *score)
{
    if ((*score = weigh(series_of(all, side, column, CLOSE_LOOK)).score) < suspicion)
        return FDIV_OK;
    FDIV_TRY(side->is_key ? FDIV_OK : find_keys(job, all, side));
    series rows = series_of(all, side, column, CLOSE_LOOK);
    double *stretches = all->probe + rows.count;
    rows.key = side->first_key;
    if (!rows.key && !rows.in_time_order && find_clusters(rows, stretches))
        rows.key = stretches;
    if (!rows.key)
        return FDIV_OK;
    evidence found = weigh(rows);
    size_t labels = all->pair->columns[column].label_count;
    double range = labels ? (double)labels : range_of(rows.x, rows.count);
    /* A column that follows a key sweeps its range a few times, and a time series far oftener. */
    bool follows_key = side->first_key && !side->keys_are_coarse &&
                       found.path <= range * fmax(3, sqrt((double)rows.count) / 6);
    *score = side->is_key[column] || follows_key ? 0 : found.score;
    return FDIV_OK;
}

/* ---- Searching ----------------------------------------------------------------------------- */

static void measure(const search *all, side_state *side, size_t column)
{
    double memory = fdiv_measure_memory(side->table, column, all->probe);
    if (memory > side->memory) {
        side->memory = memory;
        side->column = column;
    }
}

typedef struct {
    double score;
    size_t column;
} suspect;

static int strongest_first(const void *left, const void *right)
{
    const suspect *a = left, *b = right;
    return a->score != b->score ? (a->score > b->score ? -1 : 1) : (a->column < b->column ? -1 : 1);
}

/* A first look at every column, the shorter the more there are. */
static size_t find_suspects(const search *all, suspect *suspects)
{
    const fdiv_pair *pair = all->pair;
    size_t most = fdiv_min(fdiv_max(16384 / pair->width, 128), 2048), found = 0;
    for (size_t j = 0; j < pair->width; j++) {
        double score = 0;
        for (const side_state *side = all->side; side < all->side + all->sides; side++)
            score = fmax(score, weigh(series_of(all, side, j, most)).score);
        if (score >= suspicion)
            suspects[found++] = (suspect){score, j};
    }
    qsort(suspects, found, sizeof *suspects, strongest_first);
    return found;
}

static fdiv_status find_memories(fdiv_job *job, search *all)
{
    size_t width = all->pair->width, measured[FDIV_SIDES] = {0};
    suspect *suspects = FDIV_NEW(job, suspect, width);
    if (!suspects)
        return FDIV_NO_MEMORY;
    size_t count = find_suspects(all, suspects);
    double proof = count ? -fdiv_normal_quantile(false_alarm_rate / 3 / (double)width) : 0;
    for (size_t i = 0; i < count && measured[FDIV_P] + measured[FDIV_Q] < 2 * MOST_MEASURED; i++) {
        double scores[FDIV_SIDES] = {0};
        for (int s = 0; s < all->sides; s++)
            FDIV_TRY(look_closely(job, all, &all->side[s], suspects[i].column, &scores[s]));
        bool together = (scores[FDIV_P] + scores[FDIV_Q]) / sqrt(2) > proof;
        for (int s = 0; s < all->sides; s++)
            if (scores[s] > (together ? suspicion : proof)) {
                measure(all, &all->side[s], suspects[i].column);
                measured[s]++;
            }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* Longer blocks miss less of the dependence, and leave fewer to judge the spread by. The balance
 * grows with the cube root of the rows. */
static fdiv_status set_block(fdiv_job *job, const fdiv_pair *pair, const side_state *side,
                             fdiv_table *table)
{
    double memory = side->memory, longest = floor((double)table->rows / FEWEST_BLOCKS);
    double length = fmax(3 * memory, cbrt(memory * memory * (double)table->rows));
    table->block = (size_t)fmin(ceil(length), longest);
    return fdiv_note(job,
                     "the rows of %s depend on their neighbours, most of all in column '%s', so "
                     "they are taken in blocks of %zu%s; `block` overrides that",
                     table->label, pair->columns[side->column].name, table->block,
                     2 * memory > longest ? ", though even those may be too short" : "");
}

fdiv_status fdiv_find_blocks(fdiv_job *job, fdiv_pair *pair, int sides,
                             const bool in_time_order[FDIV_SIDES])
{
    fdiv_arena mark = job->arena;
    size_t rows = fdiv_max(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    search all = {.pair = pair,
                  .sides = sides,
                  .probe = FDIV_NEW(job, double, fdiv_min(3 * rows, FDIV_MEMORY_ROOM))};
    if (!all.probe)
        return FDIV_NO_MEMORY;
    for (int s = 0; s < sides; s++)
        all.side[s] = (side_state){.table = &pair->side[s], .in_time_order = in_time_order[s]};
    FDIV_TRY(find_memories(job, &all));
    fdiv_arena_rewind(&job->arena, mark);
    for (int s = 0; s < sides; s++)
        if (all.side[s].memory > 1)
            FDIV_TRY(set_block(job, pair, &all.side[s], &pair->side[s]));
    return FDIV_OK;
}
