/* The interval inverts a test, as Wilson's does. The error has a first-order term, whose variance V
 * comes from the delta method and the design effect, and a second-order term of variance W, which
 * remains when P = Q. For a smooth f, V grows in step with the divergence, so the interval holds
 * each D with
 *
 *     (value - D)^2 <= z^2 (V D / plug-in + W) + the squared half-width from the choice of views.
 */
#include "rank/internal.h"

/* Without a design, the influence sample only shows how the views vary together. */
static fdiv_design_variance assume_design(const fdiv_rank_fit *fit, const fdiv_view_sums *sums)
{
    fdiv_design_variance assumed = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t i = 0; i < fit->sample[side].rows.count; i++)
            assumed.of_row[side] += fdiv_square(sums->influence[side][i]);
        assumed.design_effect[side] = fdiv_assumed_design_effect(&fit->units->side[side]);
    }
    return assumed;
}

static double freedom_of(const fdiv_rank_fit *fit, int side)
{
    const fdiv_side_units *units = &fit->units->side[side];
    if (fit->design)
        return fit->design->freedom[side];
    return fdiv_assumed_design_effect(units) > 1 || units->largest > 1
               ? fmax((double)units->count / units->mean_square_weight - 1, 1)
               : INFINITY;
}

fdiv_status fdiv_rank_mean_of(fdiv_job *job, const fdiv_rank_fit *fit, size_t index,
                              fdiv_rank_mean *mean)
{
    const fdiv_view_sums *sums = &fit->sums[index];
    const fdiv_view_estimate *total = &sums->total;
    fdiv_design_variance sampled =
        fit->design ? (fdiv_design_variance){0} : assume_design(fit, sums);
    if (fit->design)
        FDIV_TRY(fdiv_design_measure(job, fit->design, fit->units, sums->influence, &sampled));
    double views = (double)fit->views, overlap = 0, weights = 0, in_doubt = 0, of_side[FDIV_SIDES];
    *mean = (fdiv_rank_mean){.plugin = total->plugin / views,
                             .value = (total->plugin - total->bias) / views};
    for (int side = 0; side < FDIV_SIDES; side++) {
        /* The variance of a row's mean influence over views, as a share of that in one view. */
        double share = sampled.of_row[side] > 0
                           ? fmin(sampled.of_row[side] / (total->sample_squares[side] * views), 1)
                           : 1;
        mean->design_effect[side] = sampled.design_effect[side];
        of_side[side] = total->variance[side] / views * sampled.design_effect[side] /
                        (double)fit->units->side[side].rows * share;
        in_doubt += of_side[side] * sampled.error[side] / sampled.design_effect[side];
        overlap += share / fit->second->rows[side];
        weights += 1 / fit->second->rows[side];
    }
    double both = of_side[FDIV_P] + of_side[FDIV_Q], per_freedom = 0;
    mean->first_order = both;
    if (sampled.correlation != 0)
        mean->first_order =
            fmax(both + 2 * sampled.correlation * sqrt(of_side[FDIV_P] * of_side[FDIV_Q]), 0);
    mean->first_order += in_doubt > 0 ? in_doubt : 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double part = both > 0 && isfinite(both) ? of_side[side] / both : 0.5;
        per_freedom += part * part / freedom_of(fit, side); /* Welch and Satterthwaite */
        mean->skewness += part * sqrt(part) * sampled.skewness[side];
    }
    mean->freedom =
        fit->units->span_sides
            ? fmin(1 / per_freedom, fmax(freedom_of(fit, FDIV_P), freedom_of(fit, FDIV_Q)))
            : 1 / per_freedom;
    /* When P = Q, averaging views shrinks both terms by the same factor. */
    mean->second_order =
        fmax(fdiv_square(total->second_order / views) * overlap / weights,
             fdiv_square(total->as_one_square / views) * fit->second->concentration);
    return FDIV_OK;
}

/* The squared half-width that the choice of views adds. Whole sets are independent and vary far
 * less than their views; a last, partial set is a draw without replacement. With too few sets to
 * judge by, views count as independent, which errs on the wide side. */
static double views_margin(const fdiv_rank_fit *fit, size_t index, size_t set_size, double mean,
                           double quantile_at)
{
    const size_t enough_sets = 3, count = fit->views, pitch = fit->settings.divergences.count;
    if (count < 2)
        return INFINITY;
    if (count < enough_sets * set_size)
        set_size = 1;
    size_t sets = count / set_size;
    double rest = (double)(count % set_size), of_views = 0, of_sets = 0, total = 0;
    for (size_t v = 0; v < count; v++)
        of_views += fdiv_square(fit->values[v * pitch + index] - mean) / (double)(count - 1);
    for (size_t set = 0; set < sets; set++) {
        double residual = 0;
        for (size_t v = set * set_size; v < (set + 1) * set_size; v++)
            residual += fit->values[v * pitch + index] - mean;
        total += residual;
        of_sets += residual * residual;
    }
    of_sets = fmax(of_sets * (double)sets - total * total, 0) / (double)(sets - 1);
    double of_rest = rest * (1 - (rest - 1) / (double)set_size) * of_views;
    return (fdiv_square(fdiv_student_quantile(quantile_at, (double)sets - 1)) * of_sets +
            fdiv_square(fdiv_normal_quantile(quantile_at)) * of_rest) /
           fdiv_square((double)count);
}

fdiv_rank_estimate fdiv_rank_interval(const fdiv_rank_fit *fit, size_t index, fdiv_rank_mean mean,
                                      size_t set_size)
{
    const fdiv_view_estimate *total = &fit->sums[index].total;
    const double *rows = fit->rows, confidence = fit->settings.confidence;
    double views = (double)fit->views, quantile_at = (1 + confidence) / 2;
    double margin = set_size ? views_margin(fit, index, set_size, mean.value, quantile_at) : 0;
    double bound = fit->settings.bound_risk > 0 ? total->lower_bound / views : NAN;
    fdiv_interval_estimate interval = {
        .value = INFINITY, .low = fmax(bound, 0), .high = INFINITY, .lower_bound = bound};
    if (!isinf(mean.plugin)) {
        const double skew = 1.25; /* a chi-square's upper quantile, over a normal's */
        bool is_smooth = !isnan(fit->settings.divergences.items[index].curvature);
        double z = fdiv_student_quantile(quantile_at, mean.freedom), value = fmax(mean.value, 0);
        double fixed = skew * skew * mean.second_order + (is_smooth ? 0 : mean.first_order);
        /* Room for the bias's next order, which averaging views does not shrink. */
        double bias_left = 2 * fabs(total->bias) / views * (1 / rows[FDIV_P] + 1 / rows[FDIV_Q]);
        /* Samples that lack the rare, heavy rows also understate the variance. The Edgeworth
         * expansion of a studentised mean (Hall, 1992) says how far to extend that end. */
        double further =
            mean.skewness * (2 * fdiv_square(fdiv_normal_quantile(quantile_at)) + 1) / 6;
        double ends[2], half = 0;
        for (int upper = 0; upper < 2; upper++) {
            double sign = upper ? 1 : -1, t = z + fmax(sign * further, 0);
            double growth =
                is_smooth && mean.plugin > 0 ? t * t * mean.first_order / mean.plugin : 0;
            half = sqrt(growth * (value + growth / 4) + (margin + t * t * fixed)) + bias_left;
            ends[upper] = value + growth / 2 + sign * half;
        }
        interval.value = value;
        interval.low = ends[0];
        /* The removed bias may not have been there: at a kink, or if the samples barely meet. */
        interval.high = fmax(ends[1], mean.plugin + (is_smooth ? 0 : half));
    }
    /* With very few rows, chance sorts them by side too often for any order to be evidence. */
    if (fdiv_log_choose(rows[FDIV_P] + rows[FDIV_Q], rows[FDIV_P]) + 1e-9 <
        log(2 / (1 - confidence)))
        interval.low = 0;
    return (fdiv_rank_estimate){interval, mean.plugin, false, sqrt(margin)};
}
