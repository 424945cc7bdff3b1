#include "profile/dependence.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

/* Location and spread, in the order of the coarse bins, and then each of those bins alone. */
enum {
    LOCATION,
    SPREAD,
    FIRST_BIN,
    SCORES = FIRST_BIN + FDIV_COARSE_BINS,
    PRESENT = FDIV_COARSE_BINS - 1
};
_Static_assert((int)FDIV_HASHED_GROUPS <= (int)FDIV_MOST_STRETCHES, "one buffer serves both");

static double score_of(int score, int bin)
{
    double place = bin == PRESENT ? 0 : bin - (PRESENT - 1) / 2.0;
    return score == LOCATION ? place : score == SPREAD ? place * place : bin == score - FIRST_BIN;
}

/* One column's counts by group. */
typedef struct {
    size_t count, filled;
    const double *in_bin[FDIV_MOST_STRETCHES];
    double shares[FDIV_MOST_STRETCHES]; /* of the total weight; 0 for a group that is left out */
    double totals[FDIV_COARSE_BINS], total;
    double squares[FDIV_COARSE_BINS]; /* of the weights */
} grouped_column;

static double sum_of(const double *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

static void sum_squares(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                        grouped_column *groups)
{
    fdiv_weight_sums sums[FDIV_COARSE_BINS] = {0};
    for (size_t b = frame->first_bin[column]; counts->squares && b < frame->first_bin[column + 1];
         b++) {
        sums[frame->coarse_of[b]].sum += counts->in_bin[b];
        sums[frame->coarse_of[b]].squares += counts->squares[b];
    }
    for (int c = 0; c < FDIV_COARSE_BINS; c++) {
        fdiv_weight_sums own = sums[c].sum > 0 ? sums[c] : counts->total;
        groups->squares[c] = groups->totals[c] * own.squares / own.sum;
    }
}

/* A set of equal rows that is far larger than the rest is an atom, and no set of duplicates. */
static void drop_atoms(grouped_column *groups)
{
    double sorted[2 * FDIV_HASHED_GROUPS];
    size_t filled = 0;
    for (size_t g = 0; g < groups->count; g++)
        if (groups->shares[g] > 0)
            sorted[filled++] = groups->shares[g];
    fdiv_sort(sorted, filled, sorted + filled);
    for (size_t g = 0; filled && g < groups->count; g++)
        if (groups->shares[g] > FDIV_TUNED(groups_atom) * sorted[filled / 2])
            groups->shares[g] = 0;
}

/* Empty stretches are left out. Hashed groups keep their places, to pair with the other side's. */
static void read_groups(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                        bool are_hashed, grouped_column *groups)
{
    const double *all = are_hashed ? counts->hashed : counts->stretches.in_bin;
    *groups = (grouped_column){0};
    for (size_t g = 0; g < (are_hashed ? FDIV_HASHED_GROUPS : counts->stretches.count); g++) {
        const double *own = all + g * fdiv_group_size(frame) + column * FDIV_COARSE_BINS;
        groups->in_bin[groups->count] = own;
        groups->shares[groups->count] = sum_of(own, FDIV_COARSE_BINS);
        groups->count += are_hashed || groups->shares[groups->count] > 0;
    }
    if (are_hashed && !fdiv_groups_by_key(&counts->grouping))
        drop_atoms(groups);
    for (size_t g = 0; g < groups->count; g++)
        for (int c = 0; groups->shares[g] > 0 && c < FDIV_COARSE_BINS; c++)
            groups->totals[c] += groups->in_bin[g][c];
    groups->total = sum_of(groups->totals, FDIV_COARSE_BINS);
    for (size_t g = 0; g < groups->count; g++) {
        groups->filled += groups->shares[g] > 0;
        groups->shares[g] /= groups->shares[g] > 0 ? groups->total : 1;
    }
    sum_squares(frame, counts, column, groups);
}

size_t fdiv_filled_groups(const fdiv_frame *frame, const fdiv_counts *counts, size_t column)
{
    grouped_column groups = {0};
    if (counts->hashed)
        read_groups(frame, counts, column, true, &groups);
    return groups.filled;
}

/* Each group's r_g, scaled so that their squares would add up to 1 for independent rows. Returns
 * how many rows, in effect, lie off the score's commonest value; 0 if the score is constant. */
static double residuals_of(const grouped_column *groups, int score, double *residuals)
{
    double centred[FDIV_COARSE_BINS], mean = 0, variance = 0, fourth = 0;
    if (groups->filled < 2)
        return 0;
    for (int c = 0; c < FDIV_COARSE_BINS; c++)
        mean += groups->totals[c] / groups->total * score_of(score, c);
    for (int c = 0; c < FDIV_COARSE_BINS; c++) {
        centred[c] = score_of(score, c) - mean;
        double part = groups->squares[c] * fdiv_square(centred[c]);
        variance += part;
        fourth +=
            part > 0 ? part * fdiv_square(centred[c] * groups->squares[c] / groups->totals[c]) : 0;
    }
    if (!(variance > 1e-20 * sum_of(groups->squares, FDIV_COARSE_BINS) && fourth > 0))
        return 0;
    double scale = 1 / sqrt(variance);
    for (size_t g = 0; g < groups->count; g++)
        residuals[g] = groups->shares[g] > 0
                           ? scale * fdiv_dot(groups->in_bin[g], centred, FDIV_COARSE_BINS)
                           : 0;
    return variance * variance / fourth;
}

/* The z-score of a ratio of variances against 1, by Wilson and Hilferty's cube root. */
static double z_of_ratio(double ratio, double freedom)
{
    double variance = 2 / (9 * freedom);
    return (cbrt(ratio) - 1 + variance) / sqrt(variance);
}

/* The effect among groups that are independent, after joining so many at a time. `z` gets its
 * z-score against an effect of 1. */
static double effect_between(const grouped_column *groups, const double *residuals, size_t joined,
                             double *z)
{
    double effect = 0, overlap = 0;
    for (size_t g = 0; g < groups->count; g += joined) {
        size_t count = fdiv_min(joined, groups->count - g);
        double share = sum_of(groups->shares + g, count);
        effect += fdiv_square(sum_of(residuals + g, count)) / fmax(1 - share, 1e-6);
        overlap += share * share;
    }
    *z = z_of_ratio(effect, fmax(1 / overlap - 1, 1));
    return effect;
}

/* Satterthwaite's: where the effect is large, large groups make most of the variance. */
static double freedom_between(const grouped_column *groups, double effect)
{
    double overlap = fdiv_dot(groups->shares, groups->shares, groups->count), squares = 0;
    for (size_t g = 0; g < groups->count; g++)
        squares +=
            fdiv_square(groups->shares[g] * (1 + (effect - 1) * groups->shares[g] / overlap));
    return fmax(effect * effect / squares - 1, 1);
}

static fdiv_effect effect_along(const grouped_column *groups, const double *r, double *z)
{
    const size_t fewest_joined = 4, count = groups->count;
    double at_once = effect_between(groups, r, 1, z), own_z = 0;
    for (size_t joined = 4; joined * fewest_joined <= count; joined *= 4) {
        effect_between(groups, r, joined, &own_z);
        *z = fmax(*z, own_z);
    }
    double sum = -fdiv_dot(r, r, count), last = INFINITY, terms = -1;
    for (size_t k = 0; 4 * (k + 1) <= count; k += 2) {
        last = fmin(last, fdiv_dot(r, r + k, count - k) + fdiv_dot(r, r + k + 1, count - k - 1));
        if (last <= 0)
            break;
        sum += 2 * last;
        terms += 4;
    }
    double freedom = freedom_between(groups, fmax(at_once, 1));
    if (terms < 0)
        return (fdiv_effect){at_once, freedom};
    /* Centring takes about that many terms' share out of the sum. */
    return (fdiv_effect){fmax(sum / (1 - terms / (double)count), at_once),
                         fmax((freedom + 1) / terms, 1)};
}

/* What a side's groups of one kind must show. */
typedef struct {
    bool is_used;
    bool is_expected; /* an option, a key or the head says that the rows may be dependent */
    double critical;  /* the z-score that shows it */
} criterion;

static criterion criterion_for(bool is_used, bool is_expected, size_t width)
{
    double level =
        is_expected ? FDIV_TUNED(groups_level) : FDIV_TUNED(serial_level) / (double)width;
    return (criterion){is_used, is_expected, -fdiv_normal_quantile(level / (3 * SCORES))};
}

static bool is_shown(criterion wanted, const fdiv_column *column, int score, double z, double rows)
{
    if (wanted.is_expected && score == LOCATION && column->label_count <= 2)
        return z > FDIV_TUNED(groups_location_z);
    return z > wanted.critical && (wanted.is_expected || rows >= FDIV_TUNED(groups_fewest_rows));
}

static void keep_larger(fdiv_effect *kept, fdiv_effect other)
{
    *kept = other.effect > kept->effect ? other : *kept;
}

static bool is_clearly_larger(fdiv_effect a, fdiv_effect b)
{
    return z_of_ratio(a.effect / b.effect, a.freedom) > FDIV_TUNED(groups_larger_z);
}

/* The largest of many noisy estimates would be too large, so the first stands until another is
 * clearly larger. */
static void keep_clearly_larger(fdiv_effect *kept, fdiv_effect other)
{
    if (other.effect > kept->effect && (isinf(kept->freedom) || is_clearly_larger(other, *kept)))
        *kept = other;
}

/* Whether each coarse bin has one run of stretches, and the runs only touch. */
static bool is_sorted_by(const grouped_column *groups)
{
    size_t cells = 0, runs = 0, bins = 0;
    for (int c = 0; c < PRESENT; c++) {
        bins += groups->totals[c] > 0;
        for (size_t g = 0; g < groups->count; g++) {
            cells += groups->in_bin[g][c] > 0;
            runs += groups->in_bin[g][c] > 0 && (g == 0 || groups->in_bin[g - 1][c] == 0);
        }
    }
    return bins > 1 && runs == bins && cells < groups->count + bins && groups->totals[PRESENT] == 0;
}

static size_t column_of(fdiv_counted_pair pair, size_t j)
{
    return pair.columns ? pair.columns[j] : j;
}

/* The search of a head that held every row has the last word, as it has for rows in memory. */
static criterion serial_criterion(fdiv_counted_pair pair, const fdiv_counts *counts)
{
    const fdiv_grouping *grouping = &counts->grouping;
    bool is_expected = grouping->block.rows || grouping->block.seconds || grouping->has_time ||
                       grouping->has_chains || grouping->order == FDIV_ROWS_SERIAL;
    bool is_used = counts->stretches.count && grouping->block.rows != 1;
    if (!is_expected)
        is_used &= grouping->order == FDIV_ROWS_UNSEARCHED ||
                   (grouping->order == FDIV_ROWS_INDEPENDENT &&
                    counts->rows > fdiv_head_rows(pair.frame->schema.given_width));
    grouped_column groups;
    for (size_t j = 0; is_used && !is_expected && j < pair.frame->schema.width; j++) {
        read_groups(pair.frame, counts, j, false, &groups);
        is_used = !is_sorted_by(&groups);
    }
    return criterion_for(is_used, is_expected, pair.width);
}

static fdiv_effect serial_effect(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                                 criterion wanted)
{
    fdiv_effect largest = {1, INFINITY};
    if (!wanted.is_used)
        return largest;
    grouped_column groups;
    read_groups(frame, counts, column, false, &groups);
    for (int score = 0; score < SCORES; score++) {
        double residuals[FDIV_MOST_STRETCHES], z = 0,
                                               rows = residuals_of(&groups, score, residuals);
        fdiv_effect own = rows > 0 ? effect_along(&groups, residuals, &z) : largest;
        if (rows > 0 && is_shown(wanted, &frame->schema.columns[column], score, z, rows))
            keep_clearly_larger(&largest, own);
    }
    return largest;
}

/* Clusters with rows on both sides make the sides' errors correlated. This is the factor on the
 * variance of their difference, where chance does not explain it. */
static double pairing_factor(const grouped_column groups[FDIV_SIDES],
                             double residuals[FDIV_SIDES][FDIV_HASHED_GROUPS])
{
    double norms[FDIV_SIDES], variances[FDIV_SIDES], products = 0, squares = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        norms[side] = fdiv_dot(residuals[side], residuals[side], FDIV_HASHED_GROUPS);
        variances[side] = norms[side] * sum_of(groups[side].squares, FDIV_COARSE_BINS) /
                          fdiv_square(groups[side].total);
    }
    for (size_t g = 0; g < FDIV_HASHED_GROUPS; g++) {
        products += residuals[FDIV_P][g] * residuals[FDIV_Q][g];
        squares += fdiv_square(residuals[FDIV_P][g] * residuals[FDIV_Q][g]);
    }
    if (!(fabs(products) > FDIV_TUNED(groups_pairing_z) * sqrt(squares)))
        return 1;
    return 1 - 2 * products / sqrt(norms[FDIV_P] * norms[FDIV_Q]) *
                   sqrt(variances[FDIV_P] * variances[FDIV_Q]) /
                   (variances[FDIV_P] + variances[FDIV_Q]);
}

static void hashed_effects(fdiv_counted_pair pair, size_t column,
                           const criterion wanted[FDIV_SIDES], fdiv_dependence found[FDIV_SIDES],
                           fdiv_effect largest[FDIV_SIDES])
{
    grouped_column groups[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        if (wanted[side].is_used)
            read_groups(pair.frame, pair.counts[side], column, true, &groups[side]);
    for (int score = 0; score < SCORES; score++) {
        double residuals[FDIV_SIDES][FDIV_HASHED_GROUPS], rows[FDIV_SIDES] = {0};
        for (int side = 0; side < FDIV_SIDES; side++)
            rows[side] =
                wanted[side].is_used ? residuals_of(&groups[side], score, residuals[side]) : 0;
        double factor =
            rows[FDIV_P] > 0 && rows[FDIV_Q] > 0 ? pairing_factor(groups, residuals) : 1;
        for (int side = 0; side < FDIV_SIDES; side++) {
            double z = 0, effect = rows[side] > 0
                                       ? effect_between(&groups[side], residuals[side], 1, &z)
                                       : 1;
            if (rows[side] == 0 ||
                !is_shown(wanted[side], &pair.frame->schema.columns[column], score, z, rows[side]))
                continue;
            found[side].hashed = fmax(found[side].hashed, effect);
            keep_clearly_larger(&largest[side],
                                (fdiv_effect){fmax(effect * factor, 1 + 1e-3),
                                              freedom_between(&groups[side], effect)});
        }
    }
}

/* Where no stretches can tell, each block counts as one row. */
static size_t assumed_block(const fdiv_counts *counts)
{
    size_t given = counts->grouping.block.rows;
    size_t block =
        given && (!counts->stretches.count || counts->old_block) ? given : counts->old_block;
    return fdiv_max(fdiv_min(given == 1 ? 1 : block, counts->rows), 1);
}

/* As data/find_units.c chooses blocks. */
static size_t block_for(const fdiv_counts *counts, const fdiv_dependence *found)
{
    const fdiv_span_of_rows given = counts->grouping.block;
    double rows = (double)counts->rows, time = found->serial;
    double span = counts->stretches.high - counts->stretches.low;
    if (given.rows || given.seconds)
        return (size_t)fdiv_clamp(
            given.rows ? (double)given.rows : round(rows * given.seconds / span), 1, fmax(rows, 1));
    if (time <= 1 || (found->hashed > 1 && fdiv_groups_by_key(&counts->grouping) &&
                      time <= FDIV_TUNED(series_over_clusters) * found->hashed))
        return assumed_block(counts);
    double length = fmax(FDIV_TUNED(shortest_block) * time, cbrt(time * time * rows));
    return fdiv_max((size_t)fmin(ceil(length), rows / FDIV_TUNED(fewest_blocks)),
                    assumed_block(counts));
}

void fdiv_measure_dependence(fdiv_counted_pair pair, fdiv_dependence found[FDIV_SIDES])
{
    int sides = pair.counts[FDIV_Q] ? FDIV_SIDES : 1;
    criterion serial[FDIV_SIDES] = {0}, hashed[FDIV_SIDES] = {0};
    fdiv_count_duplicates(pair, found);
    for (int side = 0; side < sides; side++) {
        const fdiv_counts *counts = pair.counts[side];
        bool is_keyed = fdiv_groups_by_key(&counts->grouping);
        serial[side] = serial_criterion(pair, counts);
        hashed[side] = criterion_for(counts->hashed && (is_keyed ? counts->grouping.block.rows != 1
                                                                 : found[side].duplicates > 0),
                                     true, pair.width);
        found[side].largest = (fdiv_effect){1, INFINITY};
        found[side].serial = found[side].hashed = 1;
    }
    for (size_t j = 0; j < pair.width; j++) {
        fdiv_effect effects[FDIV_SIDES] = {{1, INFINITY}, {1, INFINITY}};
        if (hashed[FDIV_P].is_used || hashed[FDIV_Q].is_used)
            hashed_effects(pair, column_of(pair, j), hashed, found, effects);
        for (int side = 0; side < sides; side++) {
            const fdiv_counts *counts = pair.counts[side];
            fdiv_effect along = serial_effect(pair.frame, counts, column_of(pair, j), serial[side]);
            double rows = (double)counts->rows, block = (double)assumed_block(counts);
            fdiv_effect *own = &effects[side];
            found[side].serial = fmax(found[side].serial, along.effect);
            bool is_better = along.freedom > own->freedom; /* the better estimate goes first */
            fdiv_effect other = is_better ? *own : along;
            *own = is_better ? along : *own;
            keep_clearly_larger(own, other);
            keep_larger(own, (fdiv_effect){block, fmax(rows / block - 1, 1)});
            own->effect = fmin(own->effect, fmax(rows, 1));
            found[side].slowest =
                own->effect > found[side].largest.effect ? j : found[side].slowest;
            keep_larger(&found[side].largest, *own);
            if (found[side].columns)
                found[side].columns[j] = *own;
        }
    }
    for (int side = 0; side < sides; side++)
        found[side].block = block_for(pair.counts[side], &found[side]);
}

size_t fdiv_block_of_counts(const fdiv_frame *frame, const fdiv_counts *counts)
{
    fdiv_dependence found[FDIV_SIDES] = {0};
    fdiv_measure_dependence((fdiv_counted_pair){frame, {counts}, .width = frame->schema.width},
                            found);
    return found->block;
}
