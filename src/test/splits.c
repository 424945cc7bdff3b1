#include "test/splits.h"

#include "base/numeric.h"
#include "base/random.h"

enum { ALWAYS_Q, ALWAYS_P, FIRST_UNIT };
enum { USUAL_UNITS = 1024, MOST_UNITS = 4096, FEWEST_GROUPS = 32, MOST_PROBED = 32768 };
enum { FEW_SPLITS = 12870 }; /* those of eight units a side */

/* A random choice of `wanted` of the numbers below `count`, in random order. */
static fdiv_status draw_rows(fdiv_job *job, const char *purpose, size_t index, size_t count,
                             size_t wanted, uint32_t **rows)
{
    fdiv_random random = fdiv_random_stream(job->seed, purpose, index);
    uint32_t *items = *rows = FDIV_NEW(job, uint32_t, count);
    if (!items)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        items[i] = (uint32_t)i;
    for (size_t i = 0; i < wanted; i++) {
        size_t other = i + fdiv_random_below(&random, count - i);
        uint32_t chosen = items[other];
        items[other] = items[i];
        items[i] = chosen;
        if (i % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* ---- Units --------------------------------------------------------------------------------- */

/* Groups independent blocks, which are usually single rows. */
static fdiv_status group_blocks(fdiv_job *job, const fdiv_pair *pair, fdiv_splits *splits,
                                size_t units[FDIV_SIDES])
{
    const fdiv_table *side = pair->side;
    size_t block = side[FDIV_P].block;
    size_t blocks[] = {side[FDIV_P].rows / block, side[FDIV_Q].rows / block};
    size_t group = fdiv_min(fdiv_pieces(blocks[FDIV_P] + blocks[FDIV_Q], USUAL_UNITS),
                            fdiv_min(blocks[FDIV_P], blocks[FDIV_Q]) / FEWEST_GROUPS);
    group = fdiv_max(group, 1);
    splits->rows = side[FDIV_P].rows + side[FDIV_Q].rows;
    uint16_t *unit_of = splits->unit_of = FDIV_NEW(job, uint16_t, splits->rows);
    if (!unit_of)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < side[FDIV_P].rows; i++)
        unit_of[i] = ALWAYS_P;
    for (size_t s = 0, unit = FIRST_UNIT; s < FDIV_SIDES; unit_of += side[s++].rows) {
        fdiv_arena mark = job->arena;
        uint32_t *order = NULL;
        splits->side_rows[s] = side[s].rows;
        units[s] = fdiv_min(blocks[s] / group, MOST_UNITS);
        FDIV_TRY(draw_rows(job, "units", s, blocks[s], units[s] * group, &order));
        for (size_t u = 0; u < units[s]; u++, unit++)
            for (size_t k = 0; k < group; k++, order++)
                for (size_t i = 0; i < block; i++)
                    unit_of[*order * block + i] = (uint16_t)unit;
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* The rows of a stretch that are used. The rest is a gap, over which the series forgets. */
static size_t usable_rows(const fdiv_table *table, size_t stretches)
{
    return table->rows / stretches - fdiv_min(table->block, table->rows / stretches) / 4;
}

/* Both sides get as many units, of as many rows. The test then holds its level even if one series
 * has the longer memory, just as a balanced t-test bears unequal variances. */
static fdiv_status cut_series(fdiv_job *job, const fdiv_pair *pair, fdiv_splits *splits,
                              size_t units[FDIV_SIDES])
{
    const fdiv_table *side = pair->side;
    size_t count = USUAL_UNITS / 2;
    for (int s = 0; s < FDIV_SIDES; s++)
        count = fdiv_min(count, fdiv_max(side[s].rows / side[s].block, 1));
    size_t length = fdiv_min(usable_rows(side + FDIV_P, count), usable_rows(side + FDIV_Q, count));
    splits->is_lopsided =
        side[FDIV_P].block > 2 * side[FDIV_Q].block || side[FDIV_Q].block > 2 * side[FDIV_P].block;
    splits->rows = FDIV_SIDES * count * length;
    splits->unit_of = FDIV_NEW(job, uint16_t, splits->rows);
    if (!splits->unit_of || !(splits->picks = FDIV_NEW(job, uint32_t, splits->rows)))
        return FDIV_NO_MEMORY;
    for (size_t s = 0, at = 0; s < FDIV_SIDES; s++) {
        size_t usable = usable_rows(side + s, count);
        uint32_t *order = NULL; /* of independent rows, which may be sorted */
        units[s] = count;
        splits->side_rows[s] = count * length;
        if (side[s].block == 1)
            FDIV_TRY(draw_rows(job, "units", s, side[s].rows, count * length, &order));
        for (size_t u = 0; u < count; u++)
            for (size_t i = 0; i < length; i++, at++) {
                size_t in_time = u * side[s].rows / count + i * usable / length;
                splits->picks[at] = order ? order[u * length + i] : (uint32_t)in_time;
                splits->unit_of[at] = (uint16_t)(FIRST_UNIT + s * count + u);
            }
    }
    return FDIV_OK;
}

/* ---- Labels -------------------------------------------------------------------------------- */

/* The binomial coefficient, or some number above `limit`. */
static size_t count_choices(size_t count, size_t chosen, size_t limit)
{
    size_t ways = 1;
    for (size_t i = 1; i <= chosen && ways <= limit; i++)
        ways = ways * (count - chosen + i) / i;
    return ways;
}

static bool is_in_p(const fdiv_labels *labels, size_t split, size_t unit)
{
    return *fdiv_label_byte(labels, split, FIRST_UNIT + unit) & fdiv_label_bit(split);
}

static void put_in_p(const fdiv_labels *labels, size_t split, size_t unit, bool in_p)
{
    uint8_t *byte = fdiv_label_byte(labels, split, FIRST_UNIT + unit);
    *byte = in_p ? *byte | fdiv_label_bit(split) : *byte & ~fdiv_label_bit(split);
}

/* The first unit of P that can move up a place does, and those before it go back to the start. */
static void follow_split(const fdiv_labels *labels, size_t split, size_t units)
{
    size_t passed = 0, mover = 0;
    for (; !is_in_p(labels, split - 1, mover) || is_in_p(labels, split - 1, mover + 1); mover++)
        passed += is_in_p(labels, split - 1, mover);
    for (size_t u = 0; u < units; u++)
        put_in_p(labels, split, u,
                 u < passed || u == mover + 1 || (u > mover && is_in_p(labels, split - 1, u)));
}

static fdiv_status label_units(fdiv_job *job, const fdiv_splits *splits, size_t units, size_t to_p)
{
    const fdiv_labels *labels = &splits->labels;
    fdiv_random random = fdiv_random_stream(job->seed, "splits", 0);
    for (size_t lane = 0; lane < labels->lanes; lane += FDIV_SPLIT_RUN) {
        uint64_t seeds[FDIV_SPLIT_RUN];
        for (size_t i = 0; i < FDIV_SPLIT_RUN; i++)
            seeds[i] = fdiv_random_bits(&random);
        memset(fdiv_label_byte(labels, lane, ALWAYS_P), 0xff, FDIV_LABEL_BYTES);
        fdiv_relabel_kernels_for(job->isa)->deal(fdiv_label_byte(labels, lane, FIRST_UNIT), units,
                                                 to_p, seeds);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t u = 0; u < units; u++)
        put_in_p(labels, 0, u, u < to_p);
    for (size_t split = 1; splits->is_exhaustive && split < splits->count; split++)
        follow_split(labels, split, units);
    return FDIV_OK;
}

fdiv_status fdiv_splits_draw(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_splits *splits)
{
    size_t units[FDIV_SIDES],
        longest = fdiv_max(pair->side[FDIV_P].block, pair->side[FDIV_Q].block);
    *splits = (fdiv_splits){.is_series = longest > 1 && !options->given.block};
    FDIV_TRY((splits->is_series ? cut_series : group_blocks)(job, pair, splits, units));
    splits->probe_count = fdiv_min(splits->rows, MOST_PROBED);
    FDIV_TRY(draw_rows(job, "probe", 0, splits->rows, splits->probe_count, &splits->probe));

    size_t total = units[FDIV_P] + units[FDIV_Q], wanted = options->permutations + 1;
    size_t few = options->given.permutations || splits->rows > MOST_PROBED ? wanted : FEW_SPLITS;
    size_t ways = count_choices(total, fdiv_min(units[FDIV_P], units[FDIV_Q]), few);
    splits->is_exhaustive = ways <= few && total <= fdiv_max(wanted, USUAL_UNITS / 8);
    splits->count = splits->is_exhaustive ? ways : wanted;
    fdiv_labels *labels = &splits->labels;
    labels->units = FIRST_UNIT + total;
    labels->lanes = fdiv_round_up(splits->count, FDIV_SPLIT_RUN);
    if (!(labels->bits = FDIV_NEW(job, uint8_t, labels->lanes / 8 * labels->units)))
        return FDIV_NO_MEMORY;
    return label_units(job, splits, total, units[FDIV_P]);
}

double fdiv_splits_pvalue(const fdiv_splits *splits, const float *statistics, float observed)
{
    float least = observed * (observed > 0 ? 1 - 1e-5F : 1 + 1e-5F);
    size_t hits = 0;
    for (size_t split = 0; split < splits->count; split++)
        hits += statistics[split] >= least;
    return fmin((double)hits * (splits->is_lopsided ? 2 : 1) / (double)splits->count, 1);
}

double fdiv_splits_least_pvalue(const fdiv_splits *splits)
{
    return (splits->is_lopsided ? 2 : 1) / (double)splits->count;
}
