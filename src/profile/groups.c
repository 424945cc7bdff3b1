#include "profile/groups.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"

static double score_of(int score, int bin)
{
    double place = bin == FDIV_MISSING_BIN ? 0 : bin - (FDIV_MISSING_BIN - 1) / 2.0;
    return score == FDIV_SCORE_LOCATION ? place
           : score == FDIV_SCORE_SPREAD ? place * place
                                        : bin == score - FDIV_SCORE_FIRST_BIN;
}

static double sum_of(const double *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

static void sum_squares(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                        fdiv_grouped_column *groups)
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
static void drop_atoms(fdiv_grouped_column *groups)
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

void fdiv_read_groups(const fdiv_frame *frame, const fdiv_counts *counts, size_t column,
                      bool are_hashed, fdiv_grouped_column *groups)
{
    const double *all = are_hashed ? counts->hashed : counts->stretches.in_bin;
    *groups = (fdiv_grouped_column){0};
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
    fdiv_grouped_column groups = {0};
    if (counts->hashed)
        fdiv_read_groups(frame, counts, column, true, &groups);
    return groups.filled;
}

double fdiv_group_residuals(const fdiv_grouped_column *groups, int score, double *residuals)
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

double fdiv_effect_between(const fdiv_grouped_column *groups, const double *residuals,
                           size_t joined, double *z)
{
    double effect = 0, overlap = 0;
    for (size_t g = 0; g < groups->count; g += joined) {
        size_t count = fdiv_min(joined, groups->count - g);
        double share = sum_of(groups->shares + g, count);
        effect += fdiv_square(sum_of(residuals + g, count)) / fmax(1 - share, 1e-6);
        overlap += share * share;
    }
    *z = fdiv_z_of_ratio(effect, fmax(1 / overlap - 1, 1));
    return effect;
}

double fdiv_freedom_between(const fdiv_grouped_column *groups, double effect)
{
    double overlap = fdiv_dot(groups->shares, groups->shares, groups->count), squares = 0;
    for (size_t g = 0; g < groups->count; g++)
        squares +=
            fdiv_square(groups->shares[g] * (1 + (effect - 1) * groups->shares[g] / overlap));
    return fmax(effect * effect / squares - 1, 1);
}

fdiv_effect fdiv_effect_along(const fdiv_grouped_column *groups, const double *r, double *z)
{
    const size_t fewest_joined = 4, count = groups->count;
    double at_once = fdiv_effect_between(groups, r, 1, z), own_z = 0;
    for (size_t joined = 4; joined * fewest_joined <= count; joined *= 4) {
        fdiv_effect_between(groups, r, joined, &own_z);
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
    double freedom = fdiv_freedom_between(groups, fmax(at_once, 1));
    if (terms < 0)
        return (fdiv_effect){at_once, freedom};
    /* Centring takes about that many terms' share out of the sum. */
    return (fdiv_effect){fmax(sum / (1 - terms / (double)count), at_once),
                         fmax(FDIV_TUNED(groups_serial_freedom) * (freedom + 1) / terms, 1)};
}

static double variance_of_mean(const fdiv_grouped_column *groups)
{
    return sum_of(groups->squares, FDIV_COARSE_BINS) / fdiv_square(groups->total);
}

fdiv_effect fdiv_effect_of_difference(const fdiv_grouped_column groups[FDIV_SIDES],
                                      double residuals[FDIV_SIDES][FDIV_MOST_STRETCHES])
{
    enum { parts = 32 };
    if (fdiv_min(groups[FDIV_P].count, groups[FDIV_Q].count) < parts)
        return (fdiv_effect){INFINITY, 1};
    fdiv_grouped_column even = {.count = parts};
    double difference[parts] = {0}, z = 0;
    double variance = variance_of_mean(&groups[FDIV_P]) + variance_of_mean(&groups[FDIV_Q]);
    for (int side = 0; side < FDIV_SIDES; side++) {
        double scale = (side == FDIV_P ? 1 : -1) * sqrt(variance_of_mean(&groups[side]) / variance);
        double start = 0;
        for (size_t g = 0; g < groups[side].count; g++) {
            double length = groups[side].shares[g] * parts;
            for (size_t k = (size_t)start; k < parts && (double)k < start + length; k++)
                difference[k] += scale * residuals[side][g] / length *
                                 (fmin(start + length, (double)k + 1) - fmax(start, (double)k));
            start += length;
        }
    }
    for (size_t k = 0; k < parts; k++)
        even.shares[k] = 1.0 / parts;
    return fdiv_effect_along(&even, difference, &z);
}

bool fdiv_groups_look_sorted(const fdiv_grouped_column *groups)
{
    size_t cells = 0, runs = 0, bins = 0;
    for (int c = 0; c < FDIV_MISSING_BIN; c++) {
        bins += groups->totals[c] > 0;
        for (size_t g = 0; g < groups->count; g++) {
            cells += groups->in_bin[g][c] > 0;
            runs += groups->in_bin[g][c] > 0 && (g == 0 || groups->in_bin[g - 1][c] == 0);
        }
    }
    return bins > 1 && runs == bins && cells < groups->count + bins &&
           groups->totals[FDIV_MISSING_BIN] == 0;
}

double fdiv_pairing_factor(const fdiv_grouped_column groups[FDIV_SIDES],
                           double residuals[FDIV_SIDES][FDIV_HASHED_GROUPS])
{
    double norms[FDIV_SIDES], variances[FDIV_SIDES], products = 0, squares = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        norms[side] = fdiv_dot(residuals[side], residuals[side], FDIV_HASHED_GROUPS);
        variances[side] = norms[side] * variance_of_mean(&groups[side]);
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
