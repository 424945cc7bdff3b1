#include "data/duplicates.h"

#include "base/numeric.h"
#include "base/text.h"
#include "data/rare_rows.h"
#include "data/sorted.h"
#include "data/subsample.h"
#include "inference/tuning.h"

#include <stdlib.h>

/* The chance that a random share of the rows has one of a set's. */
static double chance_kept(double size, double share)
{
    return size == 1 ? share : 1 - pow(1 - share, size);
}

double fdiv_repeats_kept(double size, double share)
{
    return size * share - chance_kept(size, share);
}

void fdiv_add_tied_set(fdiv_tie_evidence *evidence, double p, double q)
{
    bool is_atom = p * q > 0 && p + q > evidence->most_ties;
    evidence->distinct += p + q > 0;
    evidence->atoms += is_atom;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double rows = side == FDIV_P ? p : q;
        evidence->rows[side] += rows;
        evidence->pairs[side] += rows * (rows - 1);
    }
    if (p + q < 2 || is_atom)
        return;
    evidence->tied++;
    double odds = evidence->share / (1 - evidence->share);
    double kept[FDIV_SIDES] = {fmin(1 / odds, 1), fmin(odds, 1)};
    evidence->shared += chance_kept(p, kept[FDIV_P]) * chance_kept(q, kept[FDIV_Q]);
    for (int side = 0; side < FDIV_SIDES; side++) {
        double own = side == FDIV_P ? p : q, other = p + q - own;
        evidence->repeats[side] += fdiv_repeats_kept(own, kept[side]);
        evidence->tie_within[side] += own > 1 ? own : 0;
        evidence->tie_across[side] += other > 0 ? own : 0;
    }
    evidence->across += p * q / (p + q - 1);
    evidence->by_chance += (p + q) * evidence->share * (1 - evidence->share);
}

/* By Good and Turing's rule, a side without single rows has seen nearly all the other's rows. If
 * the sides mostly miss each other all the same, each of its rows was copied. */
static bool is_all_copied(const fdiv_tie_evidence *evidence, int side)
{
    const double *rows = evidence->rows;
    return evidence->tie_within[side] > FDIV_TUNED(duplicates_all_copied) * rows[side] &&
           2 * evidence->tie_across[side] < rows[side] &&
           2 * evidence->tie_across[!side] < rows[!side] &&
           2 * evidence->tie_within[!side] < rows[!side];
}

/* For a table that has ties of its own, of which one side was partly joined to itself. By chance,
 * each side has half as many repeats as the sides share rows, or more. */
static bool is_lopsided(const fdiv_tie_evidence *evidence, int side)
{
    double usual = fmax(evidence->repeats[!side], evidence->shared / 2);
    return is_all_copied(evidence, side) ||
           evidence->repeats[side] >
               FDIV_TUNED(problem_ratio) * (usual + FDIV_TUNED(duplicates_fewest));
}

double fdiv_ties_across(const fdiv_tie_evidence *evidence)
{
    bool can_tell = evidence->tied >= FDIV_TUNED(duplicates_fewest) && evidence->by_chance > 0 &&
                    evidence->tied > FDIV_TUNED(duplicates_per_atom) * evidence->atoms;
    if (!can_tell)
        return 1;
    return is_lopsided(evidence, FDIV_P) || is_lopsided(evidence, FDIV_Q)
               ? 0
               : evidence->across / evidence->by_chance;
}

bool fdiv_ties_are_discrete(const fdiv_tie_evidence *evidence, size_t columns_of_numbers)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        if (evidence->pairs[side] <= FDIV_TUNED(discrete_ties) * evidence->rows[side])
            return false;
    return evidence->distinct <= FDIV_TUNED(discrete_values) && columns_of_numbers <= 1;
}

/* Some rows of both sides, numbered through P's and then Q's, in sets of equal rows. */
typedef struct {
    const fdiv_pair *pair;
    fdiv_rows rows[FDIV_SIDES];
    size_t count, repeats;
    uint32_t *first;               /* of each row's set */
    uint32_t (*sizes)[FDIV_SIDES]; /* of each set, at its first row; NULL if no row repeats */
    double most_ties;              /* a larger set may be an atom, which a critic should learn */
    bool *is_rare; /* of each set. Unless NULL, only P's rare sets show duplicates. */
} ties;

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

static double size_of_set(const ties *found, size_t first)
{
    return (double)found->sizes[first][FDIV_P] + found->sizes[first][FDIV_Q];
}

/* A set that is far larger than nearly all others is an atom, such as zeros, or rows that were
 * filled with defaults. */
static double far_above_others(const ties *all)
{
    enum { few = 8 };
    double largest[few] = {0}; /* descending */
    for (size_t i = 0; i < all->count; i++) {
        double size = size_of_set(all, i);
        for (size_t k = 0; k < few && size > largest[few - 1]; k++) {
            double smaller = fmin(size, largest[k]);
            largest[k] = fmax(size, largest[k]);
            size = smaller;
        }
    }
    return FDIV_TUNED(atom_over_duplicates) * largest[few - 1];
}

/* Of `least` rows of each side, or more. The first columns alone usually tell all rows apart. */
static fdiv_status find_ties(fdiv_job *job, const fdiv_pair *pair, size_t least, ties *found)
{
    *found = (ties){.pair = pair};
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = pair->side[side].rows;
        /* Among m of n rows there are m^2 / 2n times as many pairs of duplicates as each row has.
         */
        size_t wanted = (size_t)(FDIV_TUNED(duplicates_screen) * sqrt((double)rows));
        FDIV_TRY(fdiv_scattered_rows(job, rows, fdiv_max(wanted, least), &found->rows[side]));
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
        FDIV_TRY(fdiv_match_hashes(job, hashes, found->count, found->first, &found->repeats));
        if (found->repeats == 0)
            return FDIV_OK;
    }
    fdiv_arena_rewind(&job->arena, mark);
    found->sizes = FDIV_ALLOCATE(job, found->count, sizeof *found->sizes);
    for (size_t i = 0; i < found->count; i++)
        found->sizes[found->first[i]][i >= found->rows[FDIV_P].count]++;
    found->most_ties = fmin(found->most_ties, far_above_others(found));
    return FDIV_OK;
}

static bool is_shared_atom(const ties *found, size_t first)
{
    return found->sizes[first][FDIV_P] && found->sizes[first][FDIV_Q] &&
           size_of_set(found, first) > found->most_ties;
}

/* How many rows tie with the one before. */
static size_t count_consecutive(const ties *found)
{
    size_t count = 0;
    for (size_t i = 1; i < found->count; i++)
        count += found->first[i] == found->first[i - 1];
    return count;
}

static bool is_monotone(fdiv_values values, fdiv_rows rows)
{
    bool rises = false, falls = false;
    for (size_t i = 1; i < rows.count; i++) {
        double step =
            fdiv_value(values, fdiv_row_of(rows, i)) - fdiv_value(values, fdiv_row_of(rows, i - 1));
        rises |= step > 0;
        falls |= step < 0;
    }
    return !rises || !falls;
}

static size_t count_category_columns(const fdiv_pair *pair)
{
    size_t count = 0;
    for (size_t j = 0; j < pair->width; j++)
        count += pair->columns[j].labels != NULL;
    return count;
}

/* Few values that come in runs are a Metropolis chain's, unless the rows are sorted. */
static bool sides_show_duplicates(const ties *found)
{
    const fdiv_pair *pair = found->pair;
    fdiv_tie_evidence evidence = {(double)found->rows[FDIV_P].count / (double)found->count,
                                  .most_ties = found->most_ties};
    for (size_t i = 0; found->sizes && i < found->count; i++)
        if (found->first[i] == i)
            fdiv_add_tied_set(&evidence, found->sizes[i][FDIV_P], found->sizes[i][FDIV_Q]);
    double across = fdiv_ties_across(&evidence);
    if (across >= FDIV_TUNED(duplicates_within) && across <= FDIV_TUNED(duplicates_across))
        return false;
    if (!fdiv_ties_are_discrete(&evidence, pair->width - count_category_columns(pair)))
        return true;
    bool is_sorted =
        pair->width == 1 && is_monotone(pair->side[FDIV_P].values[0], found->rows[FDIV_P]);
    return !is_sorted && 2 * count_consecutive(found) >= found->repeats;
}

static fdiv_status show_duplicates(fdiv_job *job, ties *found, bool is_shuffle, bool *show)
{
    *show = sides_show_duplicates(found);
    if (!is_shuffle || !found->sizes)
        return FDIV_OK;
    fdiv_rows rows = found->rows[FDIV_P];
    uint32_t *picks = FDIV_NEW(job, uint32_t, rows.count);
    bool *is_repeated = FDIV_NEW(job, bool, 2 * rows.count), *is_rare = is_repeated + rows.count;
    fdiv_rows distinct = {picks, 0, 0};
    for (size_t i = 0; i < rows.count; i++)
        if (found->first[i] == i) {
            is_repeated[distinct.count] = found->sizes[i][FDIV_P] > 1;
            picks[distinct.count++] = (uint32_t)fdiv_row_of(rows, i);
        }
    fdiv_rare_rows verdict = FDIV_RARE_ROWS_UNCLEAR;
    FDIV_TRY(fdiv_judge_rare_rows(job, found->pair, distinct, is_repeated, is_rare, &verdict));
    *show &= verdict != FDIV_RARE_ROWS_ARE_SINGLE;
    if (*show || verdict != FDIV_RARE_ROWS_REPEAT)
        return FDIV_OK;
    *show = true; /* ties by chance had hidden them among the common rows */
    found->is_rare = FDIV_NEW(job, bool, found->count);
    for (size_t i = 0; i < rows.count; i++)
        found->is_rare[i] = found->first[i] == i && *is_rare++;
    return FDIV_OK;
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
    bool counts;
} set;

static int compare_sets(const void *left, const void *right)
{
    const set *a = left, *b = right;
    return a->others != b->others ? (a->others > b->others) - (a->others < b->others)
                                  : (a->value > b->value) - (a->value < b->value);
}

/* Pairs of rows that are equal, or one step apart in one column and equal in the others. */
typedef struct {
    double equal, adjacent;
} pair_counts;

/* Of one side, whose step may be its own. */
static fdiv_status count_adjacent(fdiv_job *job, const ties *found, int side, size_t column,
                                  const uint64_t *others, pair_counts *pairs)
{
    fdiv_rows rows = found->rows[side];
    size_t first = side == FDIV_Q ? found->rows[FDIV_P].count : 0, count = 0;
    double *values = FDIV_NEW(job, double, 2 * rows.count), step = INFINITY;
    set *sets = FDIV_NEW(job, set, rows.count);
    bool *is_listed = FDIV_NEW(job, bool, found->count);
    fdiv_values_copy(found->pair->side[side].values[column], rows, values);
    for (size_t i = 0; i < rows.count; i++) {
        size_t at = found->first[first + i];
        if (!is_listed[at] && isfinite(values[i]) && !is_shared_atom(found, at))
            sets[count++] = (set){others[first + i], values[i], found->sizes[at][side],
                                  !found->is_rare || found->is_rare[at]};
        is_listed[at] = true;
    }
    qsort(sets, count, sizeof *sets, compare_sets);
    fdiv_sorted sorted = fdiv_sort_finite(values, rows.count);
    for (size_t i = 1; i < sorted.count; i++)
        step = values[i] > values[i - 1] ? fmin(step, values[i] - values[i - 1]) : step;
    for (const set *it = sets; it < sets + count; it++) {
        pairs->equal += it->counts * it->size * (it->size - 1) / 2;
        if (it > sets && it->others == it[-1].others && it->value - it[-1].value < 1.5 * step)
            pairs->adjacent += it->size * it[-1].size * (it->counts + it[-1].counts) / 2;
    }
    return FDIV_OK;
}

static fdiv_status rounding_explains(fdiv_job *job, const ties *found, size_t column,
                                     bool *explains)
{
    uint64_t *others = FDIV_NEW(job, uint64_t, found->count);
    FDIV_TRY(hash_rows(job, found, 0, column, others));
    FDIV_TRY(hash_rows(job, found, column + 1, found->pair->width - column - 1, others));
    pair_counts pairs = {0};
    for (int side = 0; side < (found->is_rare ? 1 : FDIV_SIDES); side++)
        FDIV_TRY(count_adjacent(job, found, side, column, others, &pairs));
    for (size_t i = 0; !found->is_rare && i < found->count;
         i++) /* a copy's ties need explaining too */
        pairs.equal += is_shared_atom(found, i)
                           ? 0
                           : (double)found->sizes[i][FDIV_P] * found->sizes[i][FDIV_Q] / 2;
    /* Sharp dependence makes a tie likelier than a step, and a shuffle does not show by how much.
     */
    pairs.adjacent *= found->is_rare ? 2 : 1;
    *explains = pairs.equal - pairs.adjacent <
                FDIV_TUNED(duplicates_z) * sqrt(pairs.equal + pairs.adjacent);
    return FDIV_OK;
}

static fdiv_status screen(fdiv_job *job, const fdiv_pair *pair, size_t least, bool is_shuffle,
                          double *tied, bool *has_any)
{
    ties found;
    size_t finest = 0;
    bool is_rounded = false;
    FDIV_TRY(find_ties(job, pair, least, &found));
    *tied = (double)found.repeats / (double)found.count;
    FDIV_TRY(show_duplicates(job, &found, is_shuffle, has_any));
    if (!*has_any)
        return FDIV_OK;
    FDIV_TRY(find_finest(job, pair, &finest));
    FDIV_TRY(finest < pair->width ? rounding_explains(job, &found, finest, &is_rounded) : FDIV_OK);
    *has_any = !is_rounded;
    return FDIV_OK;
}

static void list_duplicates(ties *all, fdiv_duplicates *duplicates)
{
    double largest = fmax(all->most_ties, far_above_others(all));
    *duplicates = (fdiv_duplicates){.original = all->first,
                                    .are_consecutive = 2 * count_consecutive(all) > all->repeats};
    for (size_t i = 0; i < all->count; i++) {
        size_t first = all->first[i];
        if (is_shared_atom(all, first) || size_of_set(all, first) > largest) {
            all->first[i] = (uint32_t)i;
        } else if (first == i) {
            for (int side = 0; side < FDIV_SIDES; side++)
                duplicates->within[side] += fdiv_max(all->sizes[i][side], 1) - 1;
            duplicates->across += all->sizes[i][FDIV_P] && all->sizes[i][FDIV_Q];
        }
    }
}

fdiv_status fdiv_find_duplicates(fdiv_job *job, const fdiv_pair *pair, size_t least,
                                 bool is_shuffle, fdiv_duplicates *duplicates)
{
    *duplicates = (fdiv_duplicates){0};
    size_t rows = fdiv_pooled_rows(pair);
    fdiv_arena mark = job->arena;
    bool has_any = false;
    if (pair->width > 3 || count_category_columns(pair) < pair->width) /* no frequency table */
        FDIV_TRY(screen(job, pair, least, is_shuffle, &duplicates->tied, &has_any));
    fdiv_arena_rewind(&job->arena, mark);
    ties all = {0};
    FDIV_TRY(has_any ? find_ties(job, pair, rows, &all) : FDIV_OK);
    FDIV_TRY(has_any ? show_duplicates(job, &all, is_shuffle, &has_any) : FDIV_OK);
    if (!has_any) {
        fdiv_arena_rewind(&job->arena, mark);
        return FDIV_OK;
    }
    list_duplicates(&all, duplicates);
    return FDIV_OK;
}

static bool falls_short(double found, double of_chain)
{
    return of_chain >= FDIV_TUNED(even_sizes_fewest) &&
           found < FDIV_TUNED(even_sizes_ratio) * of_chain;
}

bool fdiv_sizes_are_even(fdiv_set_sizes sizes)
{
    return sizes.sets >= FDIV_TUNED(even_sizes_fewest) &&
           (falls_short(sizes.pairs, fdiv_square(sizes.repeats) / sizes.sets) ||
            falls_short(sizes.singles, fdiv_square(sizes.sets) / (sizes.sets + sizes.repeats)));
}

fdiv_part_text fdiv_format_part(size_t count, size_t rows)
{
    fdiv_part_text out = {"half"};
    double percent = 100 * (double)count / (double)rows;
    if (count == 0)
        return (fdiv_part_text){"none"};
    if (2 * count != rows) /* never rounded to all */
        fdiv_format(out.text, sizeof out.text, "%.3g %%", fmin(percent, 99.9));
    return out;
}
