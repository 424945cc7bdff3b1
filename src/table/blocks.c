/* Looks briefly at every column for signs of dependence, and closely at the suspects. */
#include "table/blocks.h"

#include "base/numeric.h"
#include "table/memory.h"
#include "table/order.h"
#include "table/stride.h"

#include <stdlib.h>

enum {
    FIRST_LOOK = 2048,  /* the most rows in the probe of every column */
    CLOSE_LOOK = 8192,  /* rows in the probe of a suspect column */
    MOST_MEASURED = 16, /* dependent columns of either side whose memory is measured */
    FEWEST_BLOCKS = 8
};

static const double false_alarm_rate = 1e-3; /* for a whole pair; the true rate is lower */
static const double suspicion = 2;           /* in standard deviations */

typedef struct {
    const fdiv_table *table;
    bool in_time_order;
    fdiv_keys keys; /* zeroed until they are asked for */
    double memory;  /* the longest integrated autocorrelation time found */
    size_t column;  /* which had it */
} side_state;

typedef struct {
    const fdiv_pair *pair;
    side_state side[FDIV_SIDES];
    int sides;
    fdiv_isa isa;
    double proof;  /* the score that shows dependence */
    double *probe; /* room for three close looks, or to measure memory */
} search;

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

static fdiv_series series_of(const search *all, const side_state *side, size_t column, size_t most)
{
    return (fdiv_series){all->probe,
                         fdiv_runs_read(fdiv_runs_of(side->table, column, most), all->probe),
                         all->pair->columns[column].labels,
                         side->in_time_order,
                         NULL,
                         1};
}

/* Scores a close look again, without what the order of saving explains. */
static fdiv_status allow_for_order(fdiv_job *job, const search *all, side_state *side,
                                   size_t column, double *score)
{
    if (!side->keys.is_key && !side->in_time_order)
        FDIV_TRY(fdiv_find_keys(job, side->table, all->pair->width, CLOSE_LOOK, all->probe,
                                &side->keys));
    fdiv_series rows = series_of(all, side, column, CLOSE_LOOK);
    double *stretches = all->probe + rows.count;
    rows.key = side->keys.first;
    if (!rows.key && !rows.in_time_order && fdiv_find_clusters(rows, stretches))
        rows.key = stretches;
    if (!rows.key)
        return FDIV_OK;
    fdiv_nearness found = fdiv_series_weigh(rows);
    size_t labels = all->pair->columns[column].label_count;
    double range = labels ? (double)labels : range_of(rows.x, rows.count);
    /* A column that follows a key sweeps its range a few times, and a time series far oftener. */
    bool follows_key = side->keys.first && !side->keys.are_coarse &&
                       found.path <= range * fmax(4, sqrt((double)rows.count) / 6);
    bool is_key = side->keys.is_key && side->keys.is_key[column];
    *score = is_key || follows_key ? 0 : found.score;
    return FDIV_OK;
}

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
        fdiv_series rows = series_of(all, &all->side[s], column, most);
        found.score = fmax(found.score, fdiv_series_weigh(rows).score);
        found.stride =
            found.stride > 1 ? found.stride : fdiv_find_stride(all->isa, rows.x, rows.count);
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
        scores[s] = fdiv_series_weigh(series_of(all, &all->side[s], column, CLOSE_LOOK)).score;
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
        fdiv_runs_read((fdiv_runs){table->values[at.column], count, count, 0}, all->probe);
        if (count >= 16 * at.stride)
            scores[s] =
                fdiv_series_weigh((fdiv_series){.x = all->probe,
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
    search all = {.pair = pair, .sides = sides, .isa = job->isa};
    for (int s = 0; s < FDIV_SIDES; s++)
        all.side[s] = (side_state){.table = &pair->side[s], .in_time_order = in_time_order[s]};
    FDIV_TRY(find_memories(job, &all));
    fdiv_arena_rewind(&job->arena, mark);
    for (int s = 0; s < sides; s++)
        if (all.side[s].memory > 1)
            FDIV_TRY(set_block(job, pair, &all.side[s], &pair->side[s]));
    return FDIV_OK;
}
