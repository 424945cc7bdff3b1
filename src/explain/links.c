/* The association of two columns on each side, and its loss. */
#include "explain/causes.h"

#include "bins/quantiles.h"
#include "inference/tuning.h"

void fdiv_cross_tabulate(const fdiv_pooled *pooled, size_t a, size_t b,
                         double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS])
{
    memset(shares, 0, FDIV_SIDES * sizeof *shares);
    const uint8_t *x = pooled->columns[a].level_of, *y = pooled->columns[b].level_of;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &pooled->pair->units.side[side];
        for (size_t i = 0; i < units->rows; i++)
            shares[side][*y++][*x++] += fdiv_weight_of(units, i) / (double)units->rows;
    }
}

/* With Bergsma's correction for bias. */
static double cramers_v(double shares[FDIV_MOST_LEVELS][FDIV_MOST_LEVELS], double rows)
{
    double across[FDIV_MOST_LEVELS] = {0}, up[FDIV_MOST_LEVELS] = {0}, wide = -1, high = -1,
           sum = -1;
    for (size_t y = 0; y < FDIV_MOST_LEVELS; y++)
        for (size_t x = 0; x < FDIV_MOST_LEVELS; x++) {
            across[x] += shares[y][x];
            up[y] += shares[y][x];
        }
    for (size_t y = 0; y < FDIV_MOST_LEVELS; y++) {
        wide += across[y] > 0;
        high += up[y] > 0;
        for (size_t x = 0; x < FDIV_MOST_LEVELS; x++)
            sum += shares[y][x] > 0 ? fdiv_square(shares[y][x]) / (across[x] * up[y]) : 0;
    }
    return sqrt(fmax(sum - wide * high / rows, 0) / fmax(fmin(wide, high), 1));
}

/* Each bin's normal score within one side, which no change of scale moves. */
static void score_bins(const fdiv_pooled *pooled, fdiv_span rows, size_t column, double *scores)
{
    const fdiv_pooled_column *it = &pooled->columns[column];
    double weights[FDIV_BYTE_BINS] = {0}, present = 0, below = 0;
    for (size_t i = rows.first; i < rows.first + rows.count; i++)
        weights[it->bin_of[i]] += fabsf(pooled->side[i]);
    for (size_t bin = 0; bin + 1 < it->bins; bin++)
        present += weights[bin];
    for (size_t bin = 0; bin + 1 < it->bins; bin++) {
        scores[bin] =
            weights[bin] > 0 ? fdiv_rough_normal_score((below + weights[bin] / 2) / present) : 0;
        below += weights[bin];
    }
}

/* Of normal scores, in the rows that have both values. */
static double correlation_on(const fdiv_pooled *pooled, int side, size_t a, size_t b)
{
    const fdiv_pooled_column *first = &pooled->columns[a], *second = &pooled->columns[b];
    size_t count = pooled->pair->side[side].rows;
    fdiv_span rows = {side == FDIV_P ? 0 : pooled->rows - count, count};
    double of_a[FDIV_BYTE_BINS], of_b[FDIV_BYTE_BINS];
    score_bins(pooled, rows, a, of_a);
    score_bins(pooled, rows, b, of_b);
    double total = 0, sx = 0, sy = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = rows.first; i < rows.first + rows.count; i++) {
        if (first->bin_of[i] == first->bins - 1 || second->bin_of[i] == second->bins - 1)
            continue;
        double weight = fabsf(pooled->side[i]), x = of_a[first->bin_of[i]],
               y = of_b[second->bin_of[i]];
        total += weight;
        sx += weight * x;
        sy += weight * y;
        xx += weight * x * x;
        yy += weight * y * y;
        xy += weight * x * y;
    }
    double spread = (xx - sx * sx / total) * (yy - sy * sy / total);
    return spread > 1e-9 * total * total ? fdiv_clamp((xy - sx * sy / total) / sqrt(spread), -1, 1)
                                         : 0;
}

static double fall_of(const fdiv_cause *cause)
{
    double q = cause->association[FDIV_Q];
    return (q - cause->association[FDIV_P]) * (q < 0 ? -1 : 1);
}

void fdiv_find_lost_link(const fdiv_pooled *pooled, size_t other, fdiv_cause *cause)
{
    double shares[FDIV_SIDES][FDIV_MOST_LEVELS][FDIV_MOST_LEVELS], per_row = 0;
    fdiv_cause found = {FDIV_CAUSE_LINK, cause->column, other, .share = 0};
    bool has_labels =
        pooled->columns[cause->column].column->labels || pooled->columns[other].column->labels;
    if (has_labels)
        fdiv_cross_tabulate(pooled, cause->column, other, shares);
    for (int side = 0; side < FDIV_SIDES; side++) {
        double rows = fdiv_effective_rows(&pooled->pair->units.side[side]);
        per_row += 1 / fmax(rows - 3, 1);
        found.association[side] = has_labels ? cramers_v(shares[side], rows)
                                             : correlation_on(pooled, side, cause->column, other);
    }
    double q = fmin(fabs(found.association[FDIV_Q]), 0.9999),
           p = fmax(q - fall_of(&found), -0.9999);
    found.share = fmin(1 - p / q, 1);
    double noise = FDIV_TUNED(cause_clear) * sqrt(per_row);
    bool is_clear = p < q - 0.015 && atanh(q) - atanh(p) > noise; /* Fisher's z */
    if (is_clear && q > noise && fall_of(&found) > fall_of(cause))
        *cause = found;
}
