#include "critic/folds.h"

#include "base/numeric.h"
#include "base/random.h"

enum { rows_at_once = 256, most_folds = 256 };

static size_t rows_of(const fdiv_pair *pair)
{
    return pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
}

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;
    value = isnan(value) ? NAN : value + 0.0; /* one NaN and one zero */
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static fdiv_status hash_rows(fdiv_job *job, const fdiv_table *table, size_t width, uint64_t *hashes)
{
    for (size_t first = 0; first < table->rows; first += rows_at_once) {
        size_t end = fdiv_min(first + rows_at_once, table->rows);
        for (size_t j = 0; j < width; j++)
            for (size_t i = first; i < end; i++)
                hashes[i] = fdiv_mix(hashes[i] + bits_of(fdiv_value(table->values[j], i)) + 1);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* For each row, the first that equals it, which may be itself. */
static fdiv_status find_originals(fdiv_job *job, const fdiv_pair *pair, uint32_t *original)
{
    size_t rows = rows_of(pair), slots = 2;
    while (slots < rows + rows / 2)
        slots *= 2;
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    uint32_t *seen = FDIV_NEW(job, uint32_t, slots); /* a row plus one */
    if (!hashes || !seen)
        return FDIV_NO_MEMORY;
    FDIV_TRY(hash_rows(job, &pair->side[FDIV_P], pair->width, hashes));
    FDIV_TRY(hash_rows(job, &pair->side[FDIV_Q], pair->width, hashes + pair->side[FDIV_P].rows));
    for (size_t i = 0; i < rows; i++) {
        size_t at = hashes[i] & (slots - 1);
        while (seen[at] && hashes[seen[at] - 1] != hashes[i])
            at = (at + 1) & (slots - 1);
        if (!seen[at])
            seen[at] = (uint32_t)i + 1;
        original[i] = seen[at] - 1;
        if (i % 65536 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

typedef struct {
    uint32_t on[FDIV_SIDES];
} tally;

/* `tallies` counts, for each group, its rows on each side. */
static void count_rows(const fdiv_pair *pair, const uint32_t *group_of_row, tally *tallies)
{
    for (size_t i = 0; i < rows_of(pair); i++)
        tallies[group_of_row[i]].on[i >= pair->side[FDIV_P].rows]++;
}

/* A row that is commoner than this is an atom of the distribution, which a critic should learn. */
static bool is_rare(tally equal, size_t rows)
{
    return equal.on[FDIV_P] + equal.on[FDIV_Q] <= fdiv_min(64, rows / 16);
}

static bool is_frequency_table(const fdiv_pair *pair)
{
    size_t categories = 0;
    for (size_t j = 0; j < pair->width; j++)
        categories += pair->columns[j].labels != NULL;
    return categories == pair->width && categories <= 3;
}

/* Independent rows of a coarse distribution repeat too, but on either side as chance has it. Copies
 * keep to their own side, or pair off across the sides. */
static bool repeats_are_copies(const fdiv_pair *pair, const tally *equal)
{
    size_t rows = rows_of(pair), rare = 0, common = 0;
    double share = (double)pair->side[FDIV_P].rows / (double)rows, across = 0, by_chance = 0;
    for (size_t i = 0; i < rows; i++) {
        double in_p = equal[i].on[FDIV_P], in_q = equal[i].on[FDIV_Q], size = in_p + in_q;
        if (size < 2)
            continue;
        if (!is_rare(equal[i], rows)) {
            common++;
            continue;
        }
        rare++;
        across += in_p * in_q / (size - 1);
        by_chance += size * share * (1 - share);
    }
    return rare >= 8 && rare > 4 * common && !is_frequency_table(pair) &&
           (across < 0.25 * by_chance || across > 1.4 * by_chance);
}

/* Leaves each row that is a copy with its original, and every other row with itself. */
static fdiv_status find_copies(fdiv_job *job, const fdiv_pair *pair, uint32_t *original)
{
    size_t rows = rows_of(pair);
    FDIV_TRY(find_originals(job, pair, original));
    fdiv_arena mark = job->arena;
    tally *equal = FDIV_NEW(job, tally, rows);
    if (!equal)
        return FDIV_NO_MEMORY;
    count_rows(pair, original, equal);
    bool copied = repeats_are_copies(pair, equal);
    for (size_t i = 0; i < rows; i++)
        if (!copied || !is_rare(equal[original[i]], rows))
            original[i] = (uint32_t)i;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_units_measure(fdiv_job *job, const fdiv_pair *pair, fdiv_units *units)
{
    fdiv_arena mark = job->arena;
    tally *sizes = FDIV_NEW(job, tally, units->count);
    if (!sizes)
        return FDIV_NO_MEMORY;
    count_rows(pair, units->of_row, sizes);
    for (const tally *size = sizes; size < sizes + units->count; size++) {
        for (int side = 0; side < FDIV_SIDES; side++)
            units->most_rows[side] = fdiv_max(units->most_rows[side], size->on[side]);
        units->span_sides |= size->on[FDIV_P] && size->on[FDIV_Q];
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_units_find(fdiv_job *job, const fdiv_pair *pair, fdiv_units *units)
{
    uint32_t *unit = FDIV_NEW(job, uint32_t, rows_of(pair));
    if (!unit)
        return FDIV_NO_MEMORY;
    *units = (fdiv_units){.of_row = unit};
    FDIV_TRY(find_copies(job, pair, unit));
    size_t row = 0;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        for (size_t i = 0, run_end = 0; i < table->rows; i++, row++) {
            if (unit[row] != row) {
                unit[row] = unit[unit[row]];
                units->copies++;
                continue;
            }
            if (i >= run_end) {
                run_end = i + table->block;
                units->count++;
            }
            unit[row] = (uint32_t)units->count - 1;
        }
    return fdiv_units_measure(job, pair, units);
}

/* Folds are tried in an order that spreads the first few units over all of them. */
static size_t emptiest(const tally *loads, size_t folds, int side)
{
    size_t best = 0;
    for (size_t k = 0; k < folds; k++) {
        size_t fold = 2 * k < folds ? 2 * k : 2 * (k - (folds + 1) / 2) + 1;
        if (loads[fold].on[side] < loads[best].on[side])
            best = fold;
    }
    return best;
}

static fdiv_status deal(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units, size_t folds,
                        uint8_t *fold_of_row)
{
    tally *sizes = FDIV_NEW(job, tally, units->count), loads[most_folds] = {{{0}}};
    uint32_t *order = FDIV_NEW(job, uint32_t, units->count);
    uint8_t *fold_of_unit = FDIV_NEW(job, uint8_t, units->count);
    if (!sizes || !order || !fold_of_unit)
        return FDIV_NO_MEMORY;
    count_rows(pair, units->of_row, sizes);
    for (size_t u = 0; u < units->count; u++)
        order[u] = (uint32_t)u;
    fdiv_random random = fdiv_random_stream(job->seed, "folds", 0);
    fdiv_random_shuffle(&random, order, units->count);
    for (size_t u = 0; u < units->count; u++) {
        tally size = sizes[order[u]];
        size_t fold = emptiest(loads, folds, size.on[FDIV_P] ? FDIV_P : FDIV_Q);
        loads[fold].on[FDIV_P] += size.on[FDIV_P];
        loads[fold].on[FDIV_Q] += size.on[FDIV_Q];
        fold_of_unit[order[u]] = (uint8_t)fold;
        if (u % 65536 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t i = 0; i < rows_of(pair); i++)
        fold_of_row[i] = fold_of_unit[units->of_row[i]];
    return FDIV_OK;
}

/* Joins the blocks that stand at the same place in their series. If one year's summer were held out
 * and the other's were not, a critic would learn that summer means the other year. */
static fdiv_status align_blocks(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units,
                                fdiv_units *places)
{
    const fdiv_table *p = &pair->side[FDIV_P], *q = &pair->side[FDIV_Q];
    *places = (fdiv_units){.count = fdiv_max(fdiv_min(p->rows / p->block, q->rows / q->block), 1),
                           .of_row = FDIV_NEW(job, uint32_t, rows_of(pair))};
    uint32_t *place_of_unit = FDIV_NEW(job, uint32_t, units->count);
    if (!places->of_row || !place_of_unit)
        return FDIV_NO_MEMORY;
    size_t row = 0, placed = 0; /* units are numbered in the order of their first rows */
    for (const fdiv_table *table = p; table <= q; table++)
        for (size_t i = 0; i < table->rows; i++, row++) {
            size_t middle = fdiv_min(i + table->block / 2, table->rows - 1);
            if (units->of_row[row] == placed)
                place_of_unit[placed++] = (uint32_t)(middle * places->count / table->rows);
            places->of_row[row] = place_of_unit[units->of_row[row]];
        }
    return FDIV_OK;
}

fdiv_status fdiv_folds_deal(fdiv_job *job, const fdiv_pair *pair, const fdiv_units *units,
                            size_t folds, uint8_t **fold_of_row)
{
    if (!(*fold_of_row = FDIV_NEW(job, uint8_t, rows_of(pair))))
        return FDIV_NO_MEMORY;
    fdiv_arena mark = job->arena;
    fdiv_units dealt = *units;
    if (pair->side[FDIV_P].block > 1 && pair->side[FDIV_Q].block > 1 && !units->span_sides)
        FDIV_TRY(align_blocks(job, pair, units, &dealt));
    FDIV_TRY(deal(job, pair, &dealt, folds, *fold_of_row));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
