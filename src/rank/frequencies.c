#include "rank/frequencies.h"

#include "base/numeric.h"

typedef struct {
    const fdiv_divergence *divergence;
    double rows[FDIV_SIDES];
    double none[FDIV_SIDES]; /* what stands in for a count of 0 */
} table_rules;

static double share_of(const table_rules *rules, int side, double count)
{
    return fmax(count, rules->none[side]) / rules->rows[side];
}

static double ratio_of(const table_rules *rules, double p, double q)
{
    return share_of(rules, FDIV_P, p) / share_of(rules, FDIV_Q, q);
}

/* The null distribution of how many of a category's `pooled` rows are P's: hypergeometric, and cut
 * to the `count` values from `least` on that are not negligible. */
typedef struct {
    double pooled, least, mean, deviation;
    size_t count;
} split_range;

static split_range range_of(const table_rules *rules, double pooled)
{
    double all = rules->rows[FDIV_P] + rules->rows[FDIV_Q], share = rules->rows[FDIV_P] / all;
    double mean = pooled * share, deviation = sqrt(mean * (1 - share) * (all - pooled) / (all - 1));
    double least = fmax(fmax(pooled - rules->rows[FDIV_Q], 0), floor(mean - 6 * deviation - 4));
    double most = fmin(fmin(pooled, rules->rows[FDIV_P]), ceil(mean + 6 * deviation + 4));
    return (split_range){pooled, least, mean, deviation, (size_t)(most - least) + 1};
}

static void fill_chances(const table_rules *rules, const split_range *range, double *chances)
{
    double sum = chances[0] = 1;
    for (size_t i = 1; i < range->count; i++) {
        double p = range->least + (double)i, q = range->pooled - p;
        sum += chances[i] = chances[i - 1] * (rules->rows[FDIV_P] - p + 1) * (q + 1) /
                            (p * (rules->rows[FDIV_Q] - q));
    }
    for (size_t i = 0; i < range->count; i++)
        chances[i] /= sum;
}

static double removed_share(const table_rules *rules, const split_range *range, double p)
{
    bool has_kink = isnan(rules->divergence->curvature);
    return has_kink ? fdiv_kink_share(p - range->mean, fmax(range->deviation, 0.5)) : 1;
}

/* A category's bias and variance when P = Q, summed exactly, since rare categories are far from
 * normal. Adds them to the reading's `bias` and `noise`. */
static fdiv_status add_null_moments(fdiv_job *job, const table_rules *rules, double p, double q,
                                    fdiv_reading *reading)
{
    split_range range = range_of(rules, p + q);
    fdiv_arena mark = job->arena;
    double *chances = FDIV_NEW(job, double, 3 * range.count);
    double *t = chances + range.count, *terms = t + range.count, mean = 0, removed = 0;
    fill_chances(rules, &range, chances);
    for (size_t i = 0; i < range.count; i++)
        t[i] = ratio_of(rules, range.least + (double)i, range.pooled - range.least - (double)i);
    FDIV_TRY(fdiv_divergence_apply(job, rules->divergence, t, range.count, terms, NULL));
    for (size_t i = 0; i < range.count; i++) {
        terms[i] *= share_of(rules, FDIV_Q, range.pooled - range.least - (double)i);
        mean += chances[i] * terms[i];
        removed += chances[i] * removed_share(rules, &range, range.least + (double)i);
    }
    for (size_t i = 0; i < range.count; i++)
        reading->noise +=
            chances[i] *
            fdiv_square(terms[i] -
                        mean / removed * removed_share(rules, &range, range.least + (double)i));
    reading->bias += mean / removed * removed_share(rules, &range, p);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

static fdiv_status read_noise(fdiv_job *job, const table_rules *rules, const fdiv_desk *desk,
                              fdiv_reading *reading)
{
    double all = rules->rows[FDIV_P] + rules->rows[FDIV_Q], freedom = -1, apart = 0;
    for (size_t c = 0; c < desk->cells->count; c++) {
        double p = fdiv_histogram_in(desk->cells, FDIV_P, c),
               q = fdiv_histogram_in(desk->cells, FDIV_Q, c);
        if (p + q == 0)
            continue;
        FDIV_TRY(add_null_moments(job, rules, p, q, reading));
        freedom++;
        apart += fdiv_square(1 - (p + q) / all);
    }
    /* Counts that add to a fixed total vary together, and dependent rows vary more. */
    double dependence = (1 / desk->rows[FDIV_P] + 1 / desk->rows[FDIV_Q]) /
                        (1 / rules->rows[FDIV_P] + 1 / rules->rows[FDIV_Q]);
    if (isnan(rules->divergence->curvature))
        dependence = sqrt(dependence);
    reading->noise = freedom > 0 ? dependence * sqrt(reading->noise * freedom / apart) : 0;
    reading->bias *= dependence;
    return FDIV_OK;
}

/* Merging categories can only lower a divergence: take those that P favours against the rest. Every
 * set's share is within `slack` of the truth at once, by the sets' Rademacher complexity. */
static fdiv_status read_bound(fdiv_job *job, const table_rules *rules, const fdiv_desk *desk,
                              double risk, double *bound)
{
    const fdiv_histogram *cells = desk->cells;
    double share[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        double slack = 3 * sqrt(log(4 / risk) * rules->rows[side] / 2), count = 0;
        for (size_t c = 0; c < cells->count; c++) {
            slack += sqrt(fdiv_histogram_in(cells, side, c));
            if (ratio_of(rules, fdiv_histogram_in(cells, FDIV_P, c),
                         fdiv_histogram_in(cells, FDIV_Q, c)) > 1)
                count += fdiv_histogram_in(cells, side, c);
        }
        slack *= sqrt(rules->rows[side] / desk->rows[side]);
        share[side] = (side == FDIV_P ? count - slack : count + slack) / rules->rows[side];
    }
    if (share[FDIV_P] <= share[FDIV_Q])
        return FDIV_OK;
    double t[] = {share[FDIV_P] / share[FDIV_Q], (1 - share[FDIV_P]) / (1 - share[FDIV_Q])}, f[2];
    FDIV_TRY(fdiv_divergence_apply(job, rules->divergence, t, 2, f, NULL));
    *bound = share[FDIV_Q] * f[0] + (1 - share[FDIV_Q]) * f[1];
    return FDIV_OK;
}

fdiv_status fdiv_read_frequencies(fdiv_job *job, const fdiv_divergence *divergence, double risk,
                                  fdiv_desk *desk, fdiv_reading *reading)
{
    const fdiv_histogram *cells = desk->cells;
    const double vanishing = 1e-40;
    table_rules rules = {divergence,
                         {fdiv_histogram_rows(cells, FDIV_P), fdiv_histogram_rows(cells, FDIV_Q)},
                         {isinf(divergence->at_zero) ? 0.5 : vanishing,
                          isinf(divergence->at_infinity) ? 0.5 : vanishing}};
    double *t = desk->scratch, *slopes = desk->influence[FDIV_P], *f = desk->influence[FDIV_Q];
    for (size_t c = 0; c < cells->count; c++) {
        double p = fdiv_histogram_in(cells, FDIV_P, c), q = fdiv_histogram_in(cells, FDIV_Q, c);
        t[c] = p + q > 0 ? ratio_of(&rules, p, q) : 1;
    }
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, cells->count, f, slopes));
    *reading = (fdiv_reading){0};
    for (size_t c = 0; c < cells->count; c++) {
        double q = fdiv_histogram_in(cells, FDIV_Q, c);
        reading->plugin += share_of(&rules, FDIV_Q, q) * f[c];
        desk->influence[FDIV_Q][c] = q > 0 ? f[c] - t[c] * slopes[c] : 0;
    }
    FDIV_TRY(read_noise(job, &rules, desk, reading));
    return risk > 0 ? read_bound(job, &rules, desk, risk, &reading->lower_bound) : FDIV_OK;
}

bool fdiv_frequencies_diverge(const fdiv_divergence *divergence, const fdiv_histogram *cells)
{
    for (size_t c = 0; !divergence->own && c < cells->count; c++) {
        bool in_p = fdiv_histogram_in(cells, FDIV_P, c) > 0,
             in_q = fdiv_histogram_in(cells, FDIV_Q, c) > 0;
        if (in_p != in_q && isinf(in_p ? divergence->at_infinity : divergence->at_zero))
            return true;
    }
    return false;
}
