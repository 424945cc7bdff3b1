/* Categories have no order to smooth along, so their plug-in is that of the frequency table: the
 * sum of q f(p / q) over their shares p and q. Rare categories are far from normal, so the bias and
 * variance when P = Q are summed exactly, over the hypergeometric law of each one's rows of P.
 * Under weights and units, those rows are the category's effective rows. */
#include "rank/internal.h"

/* A category's term of the plug-in when P = Q, which its pooled rows and the sides' rows decide. */
typedef struct {
    double pooled, rows[FDIV_SIDES];
    double bias, variance;
    double deviation; /* of its rows of P */
} null_moments;

enum { REMEMBERED = 256 }; /* of many categories, most have the same few numbers of rows */

typedef struct {
    const fdiv_divergence *divergence;
    const fdiv_histogram *counts;
    double rows[FDIV_SIDES];
    double none[FDIV_SIDES]; /* what stands in for a count of 0 */
    null_moments *known;     /* REMEMBERED of them, by their pooled rows */
} frequencies;

static double share_of(const frequencies *table, int side, double count)
{
    return (count > 0 ? count : table->none[side]) / table->rows[side];
}

static double ratio_of(const frequencies *table, double p, double q)
{
    return share_of(table, FDIV_P, p) / share_of(table, FDIV_Q, q);
}

/* For a whole number of `pooled` rows. */
static fdiv_status find_null_moments(fdiv_job *job, const frequencies *table, double pooled,
                                     null_moments *found)
{
    double n = table->rows[FDIV_P], m = table->rows[FDIV_Q], share = n / (n + m);
    double expected = pooled * share;
    double deviation = sqrt(expected * (1 - share) * (n + m - pooled) / (n + m - 1));
    /* The counts of P that are not negligible. */
    double least = fmax(fmax(pooled - m, 0), floor(expected - 6 * deviation - 4));
    double most = fmin(fmin(pooled, n), ceil(expected + 6 * deviation + 4));
    size_t count = (size_t)(most - least) + 1;
    fdiv_arena mark = job->arena;
    double *chances = FDIV_NEW(job, double, 4 * count), *t = chances + count, *terms = t + count;
    double *removed = terms + count; /* the share of the bias that is removed at each count */
    double sum = 0, mean = 0, mean_removed = 0;
    bool has_kink = isnan(table->divergence->curvature);
    for (size_t i = 0; i < count; i++) {
        double x = least + (double)i, y = pooled - x;
        sum += chances[i] = i ? chances[i - 1] * ((n - x + 1) * (y + 1) / (x * (m - y))) : 1;
        t[i] = ratio_of(table, x, y);
        removed[i] = has_kink ? fdiv_kink_share(x - expected, fmax(deviation, 0.5)) : 1;
    }
    FDIV_TRY(fdiv_divergence_apply(job, table->divergence, t, count, terms, NULL));
    for (size_t i = 0; i < count; i++) {
        chances[i] /= sum;
        terms[i] *= share_of(table, FDIV_Q, pooled - least - (double)i);
        mean += chances[i] * terms[i];
        mean_removed += chances[i] * removed[i];
    }
    double bias = mean / mean_removed, variance = 0;
    for (size_t i = 0; i < count; i++)
        variance += chances[i] * fdiv_square(terms[i] - bias * removed[i]);
    *found = (null_moments){pooled, {n, m}, bias, variance, deviation};
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

/* Adds this `part` of a category's bias, and of its variance to `second_order`. P has `excess` rows
 * more than its share. */
static fdiv_status add_null_moments(fdiv_job *job, const frequencies *table, double pooled,
                                    double excess, double part, fdiv_view_estimate *estimate)
{
    null_moments *null = &table->known[(size_t)pooled % REMEMBERED];
    if (null->pooled != pooled || null->rows[FDIV_P] != table->rows[FDIV_P] ||
        null->rows[FDIV_Q] != table->rows[FDIV_Q])
        FDIV_TRY(find_null_moments(job, table, pooled, null));
    bool has_kink = isnan(table->divergence->curvature);
    estimate->second_order += part * null->variance;
    estimate->bias +=
        part * null->bias * (has_kink ? fdiv_kink_share(excess, fmax(null->deviation, 0.5)) : 1);
    return FDIV_OK;
}

/* Rescales a category to its effective rows, and interpolates between whole numbers of them. */
static fdiv_status add_category(fdiv_job *job, const frequencies *table,
                                const fdiv_second_order *second, size_t bin,
                                fdiv_view_estimate *estimate)
{
    frequencies scaled = *table;
    double rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        scaled.rows[side] =
            fmax(round(second->rows[side] / (second->of_label ? second->of_label[bin] : 1)), 1);
        double scale = scaled.rows[side] / table->rows[side];
        rows[side] = fdiv_histogram_in(table->counts, side, bin) * scale;
        scaled.none[side] *= scale;
    }
    double all = scaled.rows[FDIV_P] + scaled.rows[FDIV_Q],
           pooled = fmin(rows[FDIV_P] + rows[FDIV_Q], all);
    double whole = floor(pooled), excess = rows[FDIV_P] - pooled * (scaled.rows[FDIV_P] / all);
    if (whole > 0)
        FDIV_TRY(add_null_moments(job, &scaled, whole, excess, 1 - (pooled - whole), estimate));
    return pooled > whole
               ? add_null_moments(job, &scaled, whole + 1, excess, pooled - whole, estimate)
               : FDIV_OK;
}

/* Merging categories can only lower a divergence: take those that P favours against the rest. Every
 * set's share is within `slack` of the truth at once, by the sets' Rademacher complexity. With
 * weights that needs each category's squared weights, and Cauchy-Schwarz bounds their roots' sum.
 */
static fdiv_status find_bound(fdiv_job *job, const frequencies *table, const fdiv_rank_fit *fit,
                              double *bound)
{
    const fdiv_histogram *counts = table->counts;
    double share[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        double slack = 3 * sqrt(log(4 / fit->settings.bound_risk) * table->rows[side] / 2),
               count = 0, occupied = 0;
        bool has_weights = fit->units->side[side].mean_square_weight > 1;
        for (size_t b = 0; b < counts->count; b++) {
            double own = fdiv_histogram_in(counts, side, b);
            slack += has_weights ? 0 : sqrt(own);
            occupied += own > 0;
            if (ratio_of(table, fdiv_histogram_in(counts, FDIV_P, b),
                         fdiv_histogram_in(counts, FDIV_Q, b)) > 1)
                count += own;
        }
        slack += has_weights ? sqrt(occupied * table->rows[side]) : 0;
        slack *= sqrt(table->rows[side] / fit->rows[side]);
        share[side] = (side == FDIV_P ? count - slack : count + slack) / table->rows[side];
    }
    if (share[FDIV_P] <= share[FDIV_Q])
        return FDIV_OK;
    double t[] = {share[FDIV_P] / share[FDIV_Q], (1 - share[FDIV_P]) / (1 - share[FDIV_Q])}, f[2];
    FDIV_TRY(fdiv_divergence_apply(job, table->divergence, t, 2, f, NULL));
    *bound = share[FDIV_Q] * f[0] + (1 - share[FDIV_Q]) * f[1];
    return FDIV_OK;
}

fdiv_status fdiv_estimate_frequencies(fdiv_job *job, const fdiv_rank_fit *fit,
                                      const fdiv_divergence *divergence,
                                      const fdiv_histogram *counts, double *influence[FDIV_SIDES],
                                      fdiv_view_estimate *estimate)
{
    const double vanishing = 1e-40, n = fdiv_histogram_rows(counts, FDIV_P),
                 m = fdiv_histogram_rows(counts, FDIV_Q);
    frequencies table = {divergence,
                         counts,
                         {n, m},
                         {isinf(divergence->at_zero) ? 0.5 : vanishing,
                          isinf(divergence->at_infinity) ? 0.5 : vanishing},
                         FDIV_NEW(job, null_moments, REMEMBERED)};
    double *t = FDIV_NEW(job, double, counts->count), *slopes = influence[FDIV_P],
           *f = influence[FDIV_Q];
    double freedom = -1, apart = 0;
    for (size_t b = 0; b < counts->count; b++) {
        double p = fdiv_histogram_in(counts, FDIV_P, b), q = fdiv_histogram_in(counts, FDIV_Q, b);
        t[b] = p + q > 0 ? ratio_of(&table, p, q) : 1;
        if (p + q == 0)
            continue;
        FDIV_TRY(add_category(job, &table, fit->second, b, estimate));
        freedom++;
        apart += fdiv_square(1 - (p + q) / (n + m));
    }
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, counts->count, f, slopes));
    for (size_t b = 0; b < counts->count; b++) {
        double q = fdiv_histogram_in(counts, FDIV_Q, b);
        estimate->plugin += share_of(&table, FDIV_Q, q) * f[b];
        influence[FDIV_Q][b] = q > 0 ? f[b] - t[b] * slopes[b] : 0;
    }
    /* Counts that add to a fixed total vary together. */
    estimate->second_order = freedom > 0 ? sqrt(estimate->second_order * freedom / apart) : 0;
    estimate->as_one_square =
        sqrt(isnan(divergence->curvature) ? M_PI / 2 - 1 : 2) * estimate->bias;
    return fit->settings.bound_risk > 0 ? find_bound(job, &table, fit, &estimate->lower_bound)
                                        : FDIV_OK;
}
