#include "data/duplicates.h"

#include "base/numeric.h"
#include "base/random.h"
#include "data/sorted.h"
#include "inference/tuning.h"

#include <stdlib.h>

/* Some rows of both sides, numbered through P's and then Q's, in sets of equal rows. */
typedef struct {
    const fdiv_pair *pair;
    fdiv_rows rows[FDIV_SIDES];
    size_t count, repeats;
    uint32_t *first;               /* of each row's set */
    uint32_t (*sizes)[FDIV_SIDES]; /* of each set, at its first row; NULL if no row repeats */
    double most_ties;              /* a larger set is an atom, which a critic should learn */
} ties;

/* Gaps of random length, so that a row's neighbour is as likely to be taken as any other row. */
static fdiv_status choose_rows(fdiv_job *job, size_t rows, size_t least, fdiv_rows *chosen)
{
    /* Among m of n rows there are m^2 / 2n times as many pairs of duplicates as each row has. */
    size_t wanted = fdiv_max((size_t)(FDIV_TUNED(duplicates_screen) * sqrt((double)rows)), least);
    size_t mean_gap = rows / wanted;
    *chosen = fdiv_all_rows(rows);
    if (mean_gap <= 1)
        return FDIV_OK;
    size_t most = rows / mean_gap + 1, count = 0;
    uint32_t *picks = FDIV_NEW(job, uint32_t, most);
    fdiv_random random = {0};
    for (size_t row = 0; row < rows && count < most; count++) {
        picks[count] = (uint32_t)row;
        row += 1 + fdiv_random_below(&random, 2 * mean_gap - 1);
    }
    *chosen = (fdiv_rows){picks, 0, count};
    return FDIV_OK;
}

/* Mixes `width` columns from `column` on into the hashes. */
static fdiv_status hash_rows(fdiv_job *job, const ties *found, size_t column, size_t width,
                             uint64_t *hashes)
{
    size_t tile = 256 * fdiv_max(4096 / found->pair->width, 1);
    for (int side = 0; side < FDIV_SIDES; hashes += found->rows[side++].count)
        for (size_t first = 0; first < found->rows[side].count; first += tile) {
            fdiv_hash_rows(found->pair->side[side].values + column, width,
                           fdiv_rows_from(found->rows[side], first, tile), hashes + first);
            FDIV_TRY(first ? fdiv_advance(job, 0) : FDIV_OK);
        }
    return FDIV_OK;
}

static fdiv_status match_hashes(fdiv_job *job, const uint64_t *hashes, size_t count,
                                uint32_t *first, size_t *repeats)
{
    size_t slots = 2, found = 0;
    while (slots < (count < 16384 ? 4 * count : count + count / 2))
        slots *= 2;
    uint32_t *seen = FDIV_NEW(job, uint32_t, slots); /* a row plus one */
    for (size_t i = 0; i < count; i++) {
        size_t at = hashes[i] & (slots - 1);
        while (seen[at] && hashes[seen[at] - 1] != hashes[i])
            at = (at + 1) & (slots - 1);
        found += seen[at] != 0;
        seen[at] = seen[at] ? seen[at] : (uint32_t)i + 1;
        first[i] = seen[at] - 1;
        FDIV_TRY(fdiv_advance_at(job, i));
    }
    *repeats = found;
    return FDIV_OK;
}

/* Of `least` rows of each side, or more. The first columns alone usually tell all rows apart. */
static fdiv_status find_ties(fdiv_job *job, const fdiv_pair *pair, size_t least, ties *found)
{
    *found = (ties){.pair = pair};
    for (int side = 0; side < FDIV_SIDES; side++) {
        FDIV_TRY(choose_rows(job, pair->side[side].rows, least, &found->rows[side]));
        found->count += found->rows[side].count;
    }
    found->most_ties = fmin(FDIV_TUNED(duplicates_most_ties),
                            FDIV_TUNED(duplicates_most_share) * (double)found->count);
    found->first = FDIV_NEW(job, uint32_t, found->count);
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, found->count);
    for (size_t done = 0, end = fdiv_min(pair->width, 4); done < end;
         done = end, end = pair->width) {
        FDIV_TRY(hash_rows(job, found, done, end - done, hashes));
        FDIV_TRY(match_hashes(job, hashes, found->count, found->first, &found->repeats));
        if (found->repeats == 0)
            return FDIV_OK;
    }
    fdiv_arena_rewind(&job->arena, mark);
    found->sizes = FDIV_ALLOCATE(job, found->count, sizeof *found->sizes);
    for (size_t i = 0; i < found->count; i++)
        found->sizes[found->first[i]][i >= found->rows[FDIV_P].count]++;
    return FDIV_OK;
}

static double size_of_set(const ties *found, size_t first)
{
    return (double)found->sizes[first][FDIV_P] + found->sizes[first][FDIV_Q];
}

static bool sides_show_duplicates(const ties *found)
{
    double share = (double)found->rows[FDIV_P].count / (double)found->count;
    double sets = 0, atoms = 0, across = 0, by_chance = 0;
    for (size_t i = 0; found->sizes && i < found->count; i++) {
        double size = size_of_set(found, i);
        atoms += size >= 2 && size > found->most_ties;
        if (size < 2 || size > found->most_ties)
            continue;
        sets++;
        across += (double)found->sizes[i][FDIV_P] * found->sizes[i][FDIV_Q] / (size - 1);
        by_chance += size * share * (1 - share);
    }
    return sets >= FDIV_TUNED(duplicates_fewest) &&
           sets > FDIV_TUNED(duplicates_per_atom) * atoms &&
           (across < FDIV_TUNED(duplicates_within) * by_chance ||
            across > FDIV_TUNED(duplicates_across) * by_chance);
}

static size_t count_category_columns(const fdiv_pair *pair)
{
    size_t count = 0;
    for (size_t j = 0; j < pair->width; j++)
        count += pair->columns[j].labels != NULL;
    return count;
}

/* Whether both sides have few values of one number, as two price lists do, where neither need have
 * the other's. A Metropolis chain has few too, but never returns to a value that it has left. */
static bool both_are_discrete(const ties *found)
{
    double ties_of_row[FDIV_SIDES] = {0};
    size_t in_runs = 0, distinct = found->count - found->repeats;
    for (size_t i = 0; i < found->count; i++) {
        int side = i >= found->rows[FDIV_P].count;
        ties_of_row[side] +=
            (found->sizes[found->first[i]][side] - 1.0) / (double)found->rows[side].count;
        in_runs += i > 0 && found->first[i] == found->first[i - 1];
    }
    return fmin(ties_of_row[FDIV_P], ties_of_row[FDIV_Q]) > FDIV_TUNED(discrete_ties) &&
           (double)distinct <= FDIV_TUNED(discrete_values) && 2 * in_runs < found->repeats &&
           found->pair->width <= count_category_columns(found->pair) + 1;
}

/* The column of numbers with the most distinct values, or the width if there is none. */
static fdiv_status find_finest(fdiv_job *job, const fdiv_pair *pair, size_t *finest)
{
    *finest = pair->width;
    for (size_t j = 0, most = 0; j < pair->width; j++) {
        fdiv_arena mark = job->arena;
        fdiv_sorted sorted = {0};
        if (!pair->columns[j].labels)
            FDIV_TRY(fdiv_sort_subsample(job, pair, j, (size_t[]){128, 128}, &sorted));
        size_t distinct = fdiv_count_distinct(sorted);
        *finest = distinct > most ? j : *finest;
        most = fdiv_max(most, distinct);
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* A set of equal rows, by its value in one column and the hash of the others. */
typedef struct {
    uint64_t others;
    double value, size;
} set;

static int compare_sets(const void *left, const void *right)
{
    const set *a = left, *b = right;
    return a->others != b->others ? (a->others > b->others) - (a->others < b->others)
                                  : (a->value > b->value) - (a->value < b->value);
}

static fdiv_status rounding_explains(fdiv_job *job, const ties *found, size_t column,
                                     bool *explains)
{
    const fdiv_pair *pair = found->pair;
    uint64_t *others = FDIV_NEW(job, uint64_t, found->count);
    double *values = FDIV_NEW(job, double, 2 * found->count), *end = values;
    set *sets = FDIV_NEW(job, set, found->count);
    FDIV_TRY(hash_rows(job, found, 0, column, others));
    FDIV_TRY(hash_rows(job, found, column + 1, pair->width - column - 1, others));
    for (int side = 0; side < FDIV_SIDES; side++)
        end = fdiv_values_copy(pair->side[side].values[column], found->rows[side], end);
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->first[i] == i && isfinite(values[i]) &&
            size_of_set(found, i) <= found->most_ties)
            sets[count++] = (set){others[i], values[i], size_of_set(found, i)};
    qsort(sets, count, sizeof *sets, compare_sets);

    fdiv_sorted sorted = fdiv_sort_finite(values, found->count);
    double step = INFINITY, tied = 0, adjacent = 0;
    for (size_t i = 1; i < sorted.count; i++)
        step = values[i] > values[i - 1] ? fmin(step, values[i] - values[i - 1]) : step;
    for (const set *it = sets; it < sets + count; it++) {
        tied += it->size * (it->size - 1) / 2;
        if (it > sets && it->others == it[-1].others && it->value - it[-1].value < 1.5 * step)
            adjacent += it->size * it[-1].size;
    }
    *explains = adjacent > tied;
    return FDIV_OK;
}

static fdiv_status screen(fdiv_job *job, const fdiv_pair *pair, size_t least, bool *has_any)
{
    ties found;
    size_t finest = 0;
    bool is_rounded = false;
    FDIV_TRY(find_ties(job, pair, least, &found));
    if (!sides_show_duplicates(&found) || both_are_discrete(&found))
        return FDIV_OK;
    FDIV_TRY(find_finest(job, pair, &finest));
    FDIV_TRY(finest < pair->width ? rounding_explains(job, &found, finest, &is_rounded) : FDIV_OK);
    *has_any = !is_rounded;
    return FDIV_OK;
}

fdiv_status fdiv_find_duplicates(fdiv_job *job, const fdiv_pair *pair, size_t least,
                                 uint32_t **original)
{
    size_t rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    fdiv_arena mark = job->arena;
    bool has_any = false;
    if (pair->width > 3 || count_category_columns(pair) < pair->width) /* no frequency table */
        FDIV_TRY(screen(job, pair, least, &has_any));
    fdiv_arena_rewind(&job->arena, mark);
    ties all = {0};
    FDIV_TRY(has_any ? find_ties(job, pair, rows, &all) : FDIV_OK);
    if (!has_any || !sides_show_duplicates(&all) || both_are_discrete(&all)) {
        fdiv_arena_rewind(&job->arena, mark);
        return FDIV_OK;
    }
    for (size_t i = 0; i < rows; i++)
        if (size_of_set(&all, all.first[i]) > all.most_ties)
            all.first[i] = (uint32_t)i;
    *original = all.first;
    return FDIV_OK;
}
