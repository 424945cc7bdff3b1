/* Plain autocorrelation cannot tell a time series from independent rows that were sorted, or saved
 * group by group. So the test asks whether a row is nearer to the next than to one a few further
 * on: a slow trend or a rare step leaves those alike, and dependence does not. */
#include "table/blocks.h"

#include "base/numeric.h"
#include "base/sort.h"

#include <float.h>
#include <stdlib.h>

enum {
    FEWEST_ROWS = 24,
    WINDOWS = 4,       /* a probe is this many runs of rows, spread over the table */
    CLOSE_LOOK = 8192, /* rows in the probe of a suspect column */
    MOST_MEASURED = 8, /* dependent columns whose memory is measured */
    MEASURE_ROWS = 32768,
    FEWEST_BLOCKS = 8
};

static const double false_alarm_rate = 1e-3; /* for a whole pair; the true rate is lower */
static const double suspicion = 2;           /* in standard deviations */

typedef struct {
    const fdiv_table *table;
    bool in_time_order;
    bool *is_key;      /* for each column, whether the rows are sorted by it; NULL until asked */
    double *first_key; /* at the rows of the close look; NULL if the rows are not sorted */
    double memory;     /* the longest integrated autocorrelation time found */
    size_t column;     /* which had it */
} side_state;

typedef struct {
    const fdiv_pair *pair;
    side_state side[FDIV_SIDES];
    int sides;
    double *probe; /* room for MEASURE_ROWS */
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

/* Rows known to be in time order are not sorted by anything else, so there any trend counts. With
 * a sort key, a row is held only against two that both share its key, or both do not. */
static evidence weigh(const double *x, size_t count, bool is_category, bool in_time_order,
                      const double *key)
{
    size_t lag = in_time_order ? count / 3 : count < 2000 ? 5 : 11;
    double sum = 0, squares = 0, excess = 0;
    for (size_t i = 0; i + (in_time_order ? 1 : lag) < count; i++) {
        size_t other = i + lag < count ? i + lag : i + lag - count;
        if (key && differ(key[i], key[i + 1]) != differ(key[i], key[other]))
            continue;
        double near = distance(x[i], x[i + 1], is_category);
        double far = distance(x[i], x[other], is_category);
        double lean = (far - near) / (far + near + DBL_MIN);
        sum += lean;
        squares += lean * lean;
        excess += is_category ? lean : far + near < far_apart ? far - near : 0;
    }
    return (evidence){squares > 0 ? sum / sqrt(squares) : 0, excess / (double)(lag - 1)};
}

/* ---- Sorted rows --------------------------------------------------------------------------- */

/* Whether the values go one way wherever the earlier keys tie. Categories may come in any order. */
static bool is_sorted_within(const double *x, size_t count, const bool *is_break, size_t labels)
{
    size_t rises = 0, falls = 0;
    for (size_t i = 0; i + 1 < count && (!rises || !falls || rises + falls < labels); i++) {
        rises += !is_break[i] && x[i + 1] > x[i];
        falls += !is_break[i] && x[i + 1] < x[i];
    }
    return rises + falls > 0 && (!rises || !falls || rises + falls < labels);
}

static fdiv_status find_keys(fdiv_job *job, const search *all, side_state *side)
{
    enum { MOST_KEYS = 8 };
    const fdiv_pair *pair = all->pair;
    bool *is_break = FDIV_NEW(job, bool, CLOSE_LOOK);
    if (!is_break || !(side->is_key = FDIV_NEW(job, bool, pair->width)))
        return FDIV_NO_MEMORY;
    for (size_t keys = 0, j = 0; !side->in_time_order && keys < MOST_KEYS && j < pair->width; j++) {
        size_t count = gather(side->table, j, CLOSE_LOOK, all->probe);
        size_t labels = keys == 0 ? fdiv_min(pair->columns[j].label_count, count / 2) : 0;
        FDIV_TRY(fdiv_advance(job, 0));
        if (!is_sorted_within(all->probe, count, is_break, labels))
            continue;
        if (keys++ == 0) {
            if (!(side->first_key = FDIV_NEW(job, double, count)))
                return FDIV_NO_MEMORY;
            memcpy(side->first_key, all->probe, count * sizeof *all->probe);
        }
        for (size_t i = 0; i + 1 < count; i++)
            is_break[i] |= differ(all->probe[i], all->probe[i + 1]);
        side->is_key[j] = true;
        j = SIZE_MAX; /* from the start again, for the next key */
    }
    return FDIV_OK;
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

/* The score of a close look; 0 where sorting explains it. */
static fdiv_status look_closely(fdiv_job *job, const search *all, side_state *side, size_t column,
                                double *score)
{
    const double most_sweeps = 4; /* of its range, by a column that follows the key */
    size_t labels = all->pair->columns[column].label_count;
    size_t count = gather(side->table, column, CLOSE_LOOK, all->probe);
    *score =
        count < FEWEST_ROWS ? 0 : weigh(all->probe, count, labels, side->in_time_order, NULL).score;
    if (*score < suspicion)
        return FDIV_OK;
    if (!side->is_key) {
        FDIV_TRY(find_keys(job, all, side));
        gather(side->table, column, CLOSE_LOOK, all->probe);
    }
    if (side->first_key) {
        evidence found = weigh(all->probe, count, labels, false, side->first_key);
        double range = labels ? (double)labels : range_of(all->probe, count);
        *score = side->is_key[column] || found.path <= most_sweeps * range ? 0 : found.score;
    }
    return FDIV_OK;
}

/* ---- Memory -------------------------------------------------------------------------------- */

/* Maps values into [-1, 1] around their median, so that no outlier rules the variance. */
static void squash(double *x, size_t count)
{
    enum { PIVOTS = 64 };
    double pivots[PIVOTS], scratch[PIVOTS];
    size_t found = 0;
    for (size_t i = 0; i < PIVOTS; i++)
        found += isfinite(pivots[found] = x[i * count / PIVOTS]) != 0;
    fdiv_sort(pivots, found, scratch);
    double centre = found ? pivots[found / 2] : 0;
    double spread = found ? pivots[found * 7 / 8] - pivots[found / 8] + DBL_MIN : 1;
    for (size_t i = 0; i < count; i++) {
        double offset = fdiv_clamp(x[i] - centre, -far_apart, far_apart);
        x[i] = isnan(offset) ? -1 : offset / (fabs(offset) + spread);
    }
}

/* How many rows are worth one independent row: by the variance of means over ever longer runs, up
 * to the first length after which those means are uncorrelated (Flyvbjerg and Petersen, 1989). */
static double integrated_time(double *x, size_t count)
{
    double time = 1, first_variance = 0;
    bool was_correlated = true;
    for (size_t run = 1; count >= FEWEST_BLOCKS; run *= 2, count /= 2) {
        double mean = 0, variance = 0, covariance = 0;
        for (size_t i = 0; i < count; i++)
            mean += x[i];
        mean /= (double)count;
        for (size_t i = 0; i < count; i++) {
            variance += fdiv_square(x[i] - mean);
            covariance += i > 0 ? (x[i] - mean) * (x[i - 1] - mean) : 0;
        }
        if (!(variance > 0))
            break;
        double correlation = covariance / variance;
        bool is_correlated = correlation * sqrt((double)count) > 2.5;
        variance /= (double)(count - 1);
        first_variance = run == 1 ? variance : first_variance;
        if (is_correlated || was_correlated)
            time = fmax(time,
                        (double)run * variance / first_variance * (1 + 2 * fmax(correlation, 0)));
        was_correlated = is_correlated;
        for (size_t i = 0; i < count / 2; i++)
            x[i] = (x[2 * i] + x[2 * i + 1]) / 2;
    }
    return time;
}

/* Of every `step`-th row: the longer memory of the level and of the size, which may cluster alone.
 */
static double measure_at(const fdiv_table *table, size_t column, size_t step, double *probe)
{
    size_t count = fdiv_min(table->rows / step, MEASURE_ROWS / 2);
    size_t first = (table->rows - count * step) / 2;
    double *sizes = probe + count;
    for (size_t i = 0; i < count; i++)
        probe[i] = fdiv_value(table->values[column], first + i * step);
    squash(probe, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = fabs(probe[i]);
    return fmax(integrated_time(probe, count), integrated_time(sizes, count));
}

static void measure(const search *all, side_state *side, size_t column)
{
    double memory = measure_at(side->table, column, 1, all->probe);
    size_t step = side->table->rows / (MEASURE_ROWS / 2);
    if (step > 1) { /* a longer memory shows only across the whole table */
        double thinned = measure_at(side->table, column, step, all->probe);
        memory = thinned > 1.5 ? fmax(memory, thinned * (double)step) : memory;
    }
    if (memory > side->memory) {
        side->memory = memory;
        side->column = column;
    }
}

/* ---- Searching ----------------------------------------------------------------------------- */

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
        for (const side_state *side = all->side; side < all->side + all->sides; side++) {
            size_t count = gather(side->table, j, most, all->probe);
            if (count >= FEWEST_ROWS)
                score = fmax(score, weigh(all->probe, count, pair->columns[j].labels,
                                          side->in_time_order, NULL)
                                        .score);
        }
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
                  .probe = FDIV_NEW(job, double, fdiv_min(2 * rows, MEASURE_ROWS))};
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
