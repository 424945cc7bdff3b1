#include "profile/dependence.h"

#include "base/numeric.h"
#include "data/blocks.h"
#include "inference/tuning.h"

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
    return (criterion){is_used, is_expected, -fdiv_normal_quantile(level / (3 * FDIV_SCORES))};
}

static bool is_shown(criterion wanted, const fdiv_column *column, int score, double z, double rows)
{
    if (wanted.is_expected && score == FDIV_SCORE_LOCATION && column->label_count <= 2)
        return z > FDIV_TUNED(groups_location_z);
    return z > wanted.critical && (wanted.is_expected || rows >= FDIV_TUNED(groups_fewest_rows));
}

static void keep_larger(fdiv_effect *kept, fdiv_effect other)
{
    *kept = other.effect > kept->effect ? other : *kept;
}

static bool is_clearly_larger(fdiv_effect a, fdiv_effect b)
{
    return fdiv_z_of_ratio(a.effect / b.effect, a.freedom) > FDIV_TUNED(groups_larger_z);
}

/* The largest of many noisy estimates would be too large, so the first stands until another is
 * clearly larger. */
static void keep_clearly_larger(fdiv_effect *kept, fdiv_effect other)
{
    if (other.effect > kept->effect && (isinf(kept->freedom) || is_clearly_larger(other, *kept)))
        *kept = other;
}

static size_t column_of(fdiv_counted_pair pair, size_t j)
{
    return pair.columns ? pair.columns[j] : j;
}

/* The search of a head that held every row has the last word, as it has for rows in memory. As
 * there, less evidence will do beside a series. */
static criterion serial_criterion(fdiv_counted_pair pair, int side)
{
    const fdiv_counts *counts = pair.counts[side], *other = pair.counts[!side];
    const fdiv_grouping *grouping = &counts->grouping;
    bool is_expected = fdiv_has_given_blocks(grouping) || grouping->has_time ||
                       grouping->has_chains || grouping->order == FDIV_ROWS_SERIAL;
    bool is_beside_series = other && other->grouping.order == FDIV_ROWS_SERIAL;
    bool is_used = counts->stretches.count && grouping->block.rows != 1;
    if (!is_expected)
        is_used &=
            grouping->order == FDIV_ROWS_UNSEARCHED ||
            (grouping->order == FDIV_ROWS_INDEPENDENT &&
             (is_beside_series || counts->rows > fdiv_head_rows(pair.frame->schema.given_width)));
    fdiv_grouped_column groups;
    for (size_t j = 0;
         is_used && !is_expected && !grouping->in_time_order && j < pair.frame->schema.width; j++) {
        fdiv_read_groups(pair.frame, counts, j, false, &groups);
        is_used = !fdiv_groups_look_sorted(&groups);
    }
    return criterion_for(is_used, is_expected, pair.width);
}

/* As the search of rows does, this pools the evidence of the two sides. Where they move
 * together, only what is left in their difference counts. */
static void serial_effects(fdiv_counted_pair pair, size_t column,
                           const criterion wanted[FDIV_SIDES], fdiv_effect largest[FDIV_SIDES])
{
    fdiv_grouped_column groups[FDIV_SIDES];
    bool is_used[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        const bool *is_sorted = pair.counts[side] ? pair.counts[side]->grouping.is_sorted : NULL;
        if ((is_used[side] = wanted[side].is_used && !(is_sorted && is_sorted[column])))
            fdiv_read_groups(pair.frame, pair.counts[side], column, false, &groups[side]);
    }
    bool move_together = false;
    for (int score = 0; score < FDIV_SCORES; score++) {
        double residuals[FDIV_SIDES][FDIV_MOST_STRETCHES], z[FDIV_SIDES] = {0},
                                                           rows[FDIV_SIDES] = {0};
        fdiv_effect own[FDIV_SIDES] = {0};
        for (int side = 0; side < FDIV_SIDES; side++)
            if (is_used[side] &&
                (rows[side] = fdiv_group_residuals(&groups[side], score, residuals[side])) > 0)
                own[side] = fdiv_effect_along(&groups[side], residuals[side], &z[side]);
        double least = fmin(own[FDIV_P].effect, own[FDIV_Q].effect);
        if (least > FDIV_TUNED(together_effect) || (move_together && least > 0)) {
            fdiv_effect left = fdiv_effect_of_difference(groups, residuals);
            bool cancels = left.effect < FDIV_TUNED(together_left) * sqrt(least);
            move_together |= cancels && score == FDIV_SCORE_LOCATION;
            if (cancels || move_together)
                own[FDIV_P] = own[FDIV_Q] = left;
        }
        for (int side = 0; side < FDIV_SIDES; side++) {
            double pooled = (z[side] + fmin(z[!side], 2 * z[side])) * M_SQRT1_2;
            if (rows[side] > 0 &&
                is_shown(wanted[side], &pair.frame->schema.columns[column], score,
                         wanted[side].is_expected ? z[side] : fmax(z[side], pooled), rows[side]))
                keep_clearly_larger(&largest[side], own[side]);
        }
    }
}

static void hashed_effects(fdiv_counted_pair pair, size_t column,
                           const criterion wanted[FDIV_SIDES], fdiv_dependence found[FDIV_SIDES],
                           fdiv_effect largest[FDIV_SIDES])
{
    fdiv_grouped_column groups[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        if (wanted[side].is_used)
            fdiv_read_groups(pair.frame, pair.counts[side], column, true, &groups[side]);
    for (int score = 0; score < FDIV_SCORES; score++) {
        double residuals[FDIV_SIDES][FDIV_HASHED_GROUPS], rows[FDIV_SIDES] = {0};
        for (int side = 0; side < FDIV_SIDES; side++)
            rows[side] = wanted[side].is_used
                             ? fdiv_group_residuals(&groups[side], score, residuals[side])
                             : 0;
        double factor =
            rows[FDIV_P] > 0 && rows[FDIV_Q] > 0 ? fdiv_pairing_factor(groups, residuals) : 1;
        for (int side = 0; side < FDIV_SIDES; side++) {
            double z = 0, effect = rows[side] > 0
                                       ? fdiv_effect_between(&groups[side], residuals[side], 1, &z)
                                       : 1;
            if (rows[side] == 0 ||
                !is_shown(wanted[side], &pair.frame->schema.columns[column], score, z, rows[side]))
                continue;
            found[side].hashed = fmax(found[side].hashed, effect);
            keep_clearly_larger(&largest[side],
                                (fdiv_effect){fmax(effect * factor, 1 + 1e-3),
                                              fdiv_freedom_between(&groups[side], effect)});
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

/* A few rows cannot show how dependent they are, so beside a series they get its effect. */
static void share_with_short_side(fdiv_counted_pair pair, fdiv_effect along[FDIV_SIDES])
{
    for (int side = 0; pair.counts[FDIV_Q] && side < FDIV_SIDES; side++) {
        const fdiv_counts *counts = pair.counts[side];
        if ((double)counts->rows < FDIV_TUNED(groups_short_side) && counts->stretches.count &&
            !counts->grouping.block.rows)
            keep_larger(&along[side], along[!side]);
    }
}

/* Whether most of the shorter side lies beyond the whole range of the longer, or a good part of it
 * well beyond, as after a change of scale. On rows the influences then vary little, and show no
 * design effect. The range of a side that is not much longer says less, so there the other must lie
 * further beyond. */
static bool lies_beyond_range(fdiv_counted_pair pair, size_t column)
{
    const fdiv_bins *bins = &pair.frame->bins[column];
    int longer = pair.counts[FDIV_Q]->rows >= pair.counts[FDIV_P]->rows;
    const fdiv_counts *base = pair.counts[longer], *other = pair.counts[!longer];
    size_t first = pair.frame->first_bin[column], low = SIZE_MAX, high = 0, filled = 0;
    for (size_t b = 0; !pair.frame->schema.columns[column].labels && b <= bins->edge_count; b++)
        if (base->in_bin[first + b] > 0) {
            low = fdiv_min(low, b);
            high = b;
            filled++;
        }
    if ((double)filled < FDIV_TUNED(beyond_fewest_bins) || low == 0 || high == bins->edge_count)
        return false;
    double least = bins->edges[low - 1], most = bins->edges[high], beyond = 0;
    bool is_long = (double)base->rows >= FDIV_TUNED(beyond_long_side) * (double)other->rows;
    double margin = is_long ? 0 : FDIV_TUNED(beyond_ranges) * (most - least);
    double further = margin + FDIV_TUNED(well_beyond_ranges) * (most - least), well_beyond = 0;
    for (size_t b = 0; b <= bins->edge_count; b++) {
        double gap = b < low ? least - bins->edges[b] : b > high ? bins->edges[b - 1] - most : -1;
        beyond += gap >= margin ? other->in_bin[first + b] : 0;
        well_beyond += gap >= further ? other->in_bin[first + b] : 0;
    }
    return beyond > FDIV_TUNED(beyond_share) * other->total.sum ||
           well_beyond > FDIV_TUNED(well_beyond_share) * other->total.sum;
}

static size_t block_of(const fdiv_counts *counts, const fdiv_dependence *found)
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
    return fdiv_max(fdiv_block_length((fdiv_autocorrelation){.time = time}, counts->rows),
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
        serial[side] = serial_criterion(pair, side);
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
        fdiv_effect alongs[FDIV_SIDES] = {{1, INFINITY}, {1, INFINITY}};
        if (serial[FDIV_P].is_used || serial[FDIV_Q].is_used)
            serial_effects(pair, column_of(pair, j), serial, alongs);
        share_with_short_side(pair, alongs);
        bool is_serial = alongs[FDIV_P].effect > 1 || alongs[FDIV_Q].effect > 1;
        if (pair.is_serial)
            pair.is_serial[j] = is_serial;
        if (is_serial && sides == FDIV_SIDES && lies_beyond_range(pair, column_of(pair, j)))
            alongs[FDIV_P] = alongs[FDIV_Q] = (fdiv_effect){1, INFINITY};
        for (int side = 0; side < sides; side++) {
            const fdiv_counts *counts = pair.counts[side];
            fdiv_effect along = alongs[side];
            double rows = (double)counts->rows, block = (double)assumed_block(counts);
            fdiv_effect *own = &effects[side];
            /* As with the blocks of rows. A slower series is left to data/short_series.h. */
            double most = fmax(rows / FDIV_TUNED(groups_fewest_effective), 1);
            along =
                along.effect > most ? (fdiv_effect){most, FDIV_TUNED(fewest_blocks) - 1} : along;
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
        found[side].block = block_of(pair.counts[side], &found[side]);
}

size_t fdiv_block_of_counts(const fdiv_frame *frame, const fdiv_counts *counts)
{
    fdiv_dependence found[FDIV_SIDES] = {0};
    fdiv_measure_dependence((fdiv_counted_pair){frame, {counts}, .width = frame->schema.width},
                            found);
    return found->block;
}
