/* Plain autocorrelation cannot tell a time series from independent rows that were sorted, or saved
 * group by group. So the test asks whether a row is nearer to the next than to one a few further
 * on: a slow trend or a rare step leaves those alike, and dependence does not. */
#include "table/blocks.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "table/memory.h"
#include "table/stride.h"

#include <float.h>
#include <stdlib.h>

enum {
    FEWEST_ROWS = 24,
    WINDOWS = 4,        /* a probe is this many runs of rows, spread over the table */
    FIRST_LOOK = 2048,  /* the most rows in the probe of every column */
    CLOSE_LOOK = 8192,  /* rows in the probe of a suspect column */
    MOST_MEASURED = 16, /* dependent columns of either side whose memory is measured */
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
    double proof;  /* the score that shows dependence */
    double *probe; /* room for three close looks, or to measure memory */
} search;

/* Up to so many rows of a column: all of them, or a few long runs. */
typedef struct {
    fdiv_values values;
    size_t count, length, pitch;
} excerpt;

static excerpt excerpt_of(const fdiv_table *table, size_t column, size_t most)
{
    size_t windows = table->rows > most ? WINDOWS : 1;
    size_t length = fdiv_min(table->rows, most) / windows;
    return (excerpt){table->values[column], windows * length, length,
                     (table->rows - length) / (WINDOWS - 1)};
}

static double value_at(excerpt rows, size_t i)
{
    return fdiv_value(rows.values, i / rows.length * rows.pitch + i % rows.length);
}

static size_t gather(excerpt rows, double *probe)
{
    for (size_t done = 0, first = 0; done < rows.count; done += rows.length, first += rows.pitch)
        for (size_t i = 0; i < rows.length; i++)
            probe[done + i] = fdiv_value(rows.values, first + i);
    return rows.count;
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
    size_t stride;      /* the next row of the same series is so many further on */
} series;

typedef struct {
    double sum, squares; /* of how much nearer each row is to the next, from -1 to 1 */
    double excess;       /* the same in the column's units */
} leaning;

static leaning lean(series rows, size_t first, size_t end, size_t lag)
{
    leaning total = {0};
    for (size_t i = first; i < end; i++) {
        size_t next = i + rows.stride,
               other = i + lag < rows.count ? i + lag : i + lag - rows.count;
        if (rows.key && differ(rows.key[i], rows.key[next]) != differ(rows.key[i], rows.key[other]))
            continue;
        double near = distance(rows.x[i], rows.x[next], rows.is_category);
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
    size_t lag = rows.in_time_order ? rows.count / 3
                                    : rows.stride * (rows.count < LONG * rows.stride ? 5 : 17);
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
static bool is_sorted_within(excerpt rows, const bool *is_break)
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
static bool is_grouped(excerpt rows)
{
    double seen[MOST_GROUPS];
    size_t runs = 0;
    for (size_t i = 0; i < rows.count; i++) {
        double x = value_at(rows, i);
        if (runs > 0 && !differ(x, seen[runs - 1]))
            continue;
        for (size_t k = 0; k < runs; k++)
            if (!differ(seen[k], x))
                return false;
        if (runs == MOST_GROUPS || 2 * runs > i + 8)
            return false;
        seen[runs++] = x;
    }
    return runs > 1;
}

static fdiv_status find_keys(fdiv_job *job, const search *all, side_state *side)
{
    enum { MOST_KEYS = 8 };
    size_t width = all->pair->width, keys = 0;
    bool *is_break = FDIV_NEW(job, bool, CLOSE_LOOK);
    if (!is_break || !(side->is_key = FDIV_NEW(job, bool, width)))
        return FDIV_NO_MEMORY;
    for (size_t j = 0; !side->in_time_order && keys < MOST_KEYS && j < width;) {
        excerpt rows = excerpt_of(side->table, j, CLOSE_LOOK);
        FDIV_TRY(fdiv_advance(job, 0));
        if (!is_sorted_within(rows, is_break) && (keys > 0 || !is_grouped(rows))) {
            j++;
            continue;
        }
        if (keys == 0 && !(side->first_key = FDIV_NEW(job, double, rows.count)))
            return FDIV_NO_MEMORY;
        double *key = keys++ == 0 ? side->first_key : all->probe;
        size_t breaks = 0;
        for (size_t i = 0, count = gather(rows, key); i + 1 < count; i++)
            breaks += is_break[i] |= differ(key[i], key[i + 1]);
        side->keys_are_coarse = 20 * breaks < rows.count;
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
    return (series){all->probe,
                    gather(excerpt_of(side->table, column, most), all->probe),
                    all->pair->columns[column].labels,
                    side->in_time_order,
                    NULL,
                    1};
}

/* Scores a close look again, without what the order of saving explains. */
static fdiv_status allow_for_order(fdiv_job *job, const search *all, side_state *side,
                                   size_t column, double *score)
{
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
                       found.path <= range * fmax(4, sqrt((double)rows.count) / 6);
    bool is_key = side->is_key && side->is_key[column];
    *score = is_key || follows_key ? 0 : found.score;
    return FDIV_OK;
}

/* ---- Searching ----------------------------------------------------------------------------- */

static void measure(const search *all, side_state *side, size_t column, size_t stride)
{
    double memory = fdiv_measure_memory(side->table, column, stride, all->probe);
    if (memory > side->memory) {
        side->memory = memory;
        side->column = column;
    }
}

typedef struct {
    double score;
    size_t column;
    size_t stride; /* of the series that it may interleave; else 1 */
} suspect;

static int strongest_first(const void *left, const void *right)
{
    const suspect *a = left, *b = right;
    return a->score != b->score ? (a->score > b->score ? -1 : 1) : (a->column < b->column ? -1 : 1);
}

/* The rows in a first look at every column: the fewer, the more columns there are. */
static size_t glance_length(const fdiv_pair *pair)
{
    return fdiv_min(fdiv_max(16384 / pair->width, 128), FIRST_LOOK);
}

static suspect glance(const search *all, size_t column, size_t most)
{
    suspect found = {0, column, 1};
    for (int s = 0; s < all->sides; s++) {
        series rows = series_of(all, &all->side[s], column, most);
        found.score = fmax(found.score, weigh(rows).score);
        found.stride = found.stride > 1 ? found.stride : fdiv_find_stride(rows.x, rows.count);
    }
    return found;
}

static size_t find_suspects(const search *all, suspect *suspects)
{
    size_t count = 0;
    for (size_t j = 0; j < all->pair->width; j++) {
        /* A few columns get the long look that many series in turn need. */
        bool is_long = j % fdiv_pieces(all->pair->width, 4) == 0;
        suspect found = glance(all, j, is_long ? FIRST_LOOK : glance_length(all->pair));
        if (found.score >= suspicion || found.stride > 1)
            suspects[count++] = found;
    }
    qsort(suspects, count, sizeof *suspects, strongest_first);
    return count;
}

/* One side's score may be proof, or else both together. */
static bool is_proven(const search *all, const double scores[FDIV_SIDES], int side)
{
    bool together = (scores[FDIV_P] + scores[FDIV_Q]) / sqrt(2) > all->proof;
    return scores[side] > (together ? suspicion : all->proof);
}

static fdiv_status look_closely(fdiv_job *job, search *all, size_t column, size_t *measured)
{
    if (glance_length(all->pair) < FIRST_LOOK && glance(all, column, FIRST_LOOK).score < suspicion)
        return FDIV_OK; /* a narrower table would have stopped here */
    double scores[FDIV_SIDES] = {0};
    for (int s = 0; s < all->sides; s++)
        scores[s] = weigh(series_of(all, &all->side[s], column, CLOSE_LOOK)).score;
    if (!is_proven(all, scores, FDIV_P) && !is_proven(all, scores, FDIV_Q))
        return FDIV_OK;
    for (int s = 0; s < all->sides; s++)
        FDIV_TRY(allow_for_order(job, all, &all->side[s], column, &scores[s]));
    for (int s = 0; s < all->sides; s++)
        if (is_proven(all, scores, s)) {
            measure(all, &all->side[s], column, 1);
            ++*measured;
        }
    return FDIV_OK;
}

/* On one unbroken run of rows, so that every series keeps its turn. */
static void look_at_stride(search *all, suspect at, size_t *measured)
{
    double scores[FDIV_SIDES] = {0};
    for (int s = 0; s < all->sides; s++) {
        const fdiv_table *table = all->side[s].table;
        size_t count = fdiv_min(table->rows, CLOSE_LOOK);
        gather((excerpt){table->values[at.column], count, count, 0}, all->probe);
        if (count >= 16 * at.stride)
            scores[s] = weigh((series){.x = all->probe,
                                       .count = count,
                                       .is_category = all->pair->columns[at.column].labels,
                                       .stride = at.stride})
                            .score;
    }
    for (int s = 0; s < all->sides; s++)
        if (is_proven(all, scores, s)) {
            measure(all, &all->side[s], at.column, at.stride);
            ++*measured;
        }
}

static fdiv_status find_memories(fdiv_job *job, search *all)
{
    size_t width = all->pair->width, measured = 0;
    size_t rows = fdiv_max(all->pair->side[FDIV_P].rows, all->pair->side[FDIV_Q].rows);
    suspect *suspects = FDIV_NEW(job, suspect, width);
    if (!suspects || !(all->probe = FDIV_NEW(job, double, fdiv_min(rows, FIRST_LOOK))))
        return FDIV_NO_MEMORY;
    size_t count = find_suspects(all, suspects);
    if (count == 0)
        return FDIV_OK;
    if (!(all->probe = FDIV_NEW(job, double, fdiv_min(3 * rows, FDIV_MEMORY_ROOM))))
        return FDIV_NO_MEMORY;
    all->proof = -fdiv_normal_quantile(false_alarm_rate / 3 / (double)width);
    for (size_t i = 0; i < count && measured < MOST_MEASURED; i++) {
        if (suspects[i].stride > 1)
            look_at_stride(all, suspects[i], &measured);
        if (suspects[i].score >= suspicion)
            FDIV_TRY(look_closely(job, all, suspects[i].column, &measured));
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
    search all = {.pair = pair, .sides = sides};
    for (int s = 0; s < FDIV_SIDES; s++)
        all.side[s] = (side_state){.table = &pair->side[s], .in_time_order = in_time_order[s]};
    FDIV_TRY(find_memories(job, &all));
    fdiv_arena_rewind(&job->arena, mark);
    for (int s = 0; s < sides; s++)
        if (all.side[s].memory > 1)
            FDIV_TRY(set_block(job, pair, &all.side[s], &pair->side[s]));
    return FDIV_OK;
}
