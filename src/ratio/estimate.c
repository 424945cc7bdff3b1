/* The plug-in estimate. With r the fitted ratio and N and M the rows, the pooled rows are a sample
 * of (N P + M Q) / (N + M), so
 *
 *     D_f = E_Q f(r) = the sum over the pooled rows of f(r) / (N r + M).
 *
 * With weights, the sum and N and M count effective rows. Its variance comes from the delta method.
 * This file measures those, and ratio/interval.h turns them into the value and the interval. */
#include "ratio/ratio.h"

#include "inference/betting.h"

enum { BINS = FDIV_SCORE_BINS, TERMS = FDIV_CALIBRATION_TERMS };

typedef struct {
    const fdiv_ratio_fit *fit;
    const fdiv_divergence *divergence;
    size_t count, bins[BINS]; /* those with rows, to which the next four arrays belong */
    double ratios[BINS], f[BINS], slopes[BINS];
    bool is_clipped[BINS];
    fdiv_by_score influence;
    fdiv_bet bet;
} workspace;

/* ---- The plug-in sum and its variance ------------------------------------------------------- */

static double pooled_density(const fdiv_score_counts *counts, double ratio)
{
    return counts->rows[FDIV_P] * ratio + counts->rows[FDIV_Q];
}

/* Whether the divergence grows without bound as `side` gains mass where the other has none. */
static bool is_unbounded(const fdiv_divergence *divergence, int side)
{
    return isinf(side == FDIV_P ? divergence->at_infinity : divergence->at_zero);
}

/* Renyi's divergence of an order under 1 is infinite only where the sides share nothing. */
static bool may_be_infinite(const workspace *at, int side)
{
    const fdiv_reach *reach = at->fit->reach + side;
    return is_unbounded(at->divergence, side) ? reach->is_outside
                                              : at->divergence->is_renyi && reach->is_apart;
}

/* M rows of Q can show no ratio much above M. So log ratios are clipped below ln M for the lower
 * end, and for a value that is only "at least" a little above it while few rows lie there. */
static double log_ratio_limit(const workspace *at, int side, bool for_lower_end)
{
    const fdiv_ratio_fit *fit = at->fit;
    double shown = log(fit->all.counts.rows[!side] / fit->design_effect + 1);
    if (for_lower_end)
        return fmax(shown - FDIV_TUNED(clip_margin_low), 0.5);
    if (may_be_infinite(at, side))
        return fmax(shown + FDIV_TUNED(clip_margin) -
                        FDIV_TUNED(clip_margin_fall) * fit->reach[side].share_past,
                    0.5);
    return fit->is_separated ? 30 : fit->unshrunk.limits[side];
}

static fdiv_status set_ratios(fdiv_job *job, workspace *at, bool for_lower_end)
{
    const fdiv_ratio_fit *fit = at->fit;
    const fdiv_score_counts *all = &fit->all.counts;
    double highest = log_ratio_limit(at, FDIV_P, for_lower_end), of_q = all->rows[FDIV_Q];
    double lowest = -log_ratio_limit(at, FDIV_Q, for_lower_end);
    at->count = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        if (fdiv_pooled_count(all, bin) == 0)
            continue;
        double fitted = fdiv_calibrate(&fit->unshrunk, fdiv_bin_score(bin));
        if (fit->is_separated)
            fitted = of_q > FDIV_ROUNDING * all->rows[FDIV_Q] ? lowest : highest;
        of_q -= all->in[FDIV_Q][bin];
        at->is_clipped[at->count] = fitted <= lowest || fitted >= highest;
        at->ratios[at->count] = exp(fdiv_clamp(fitted, lowest, highest));
        at->bins[at->count++] = bin;
    }
    return fdiv_divergence_apply(job, at->divergence, at->ratios, at->count, at->f, at->slopes);
}

/* The variational form E_P f'(r) + E_Q [f(r) - r f'(r)], whose mean is never above D_f. */
static double variational(const workspace *at)
{
    const fdiv_score_counts *all = &at->fit->all.counts;
    double sum = 0;
    for (size_t i = 0; i < at->count; i++)
        sum += all->in[FDIV_P][at->bins[i]] / all->rows[FDIV_P] * at->slopes[i] +
               all->in[FDIV_Q][at->bins[i]] / all->rows[FDIV_Q] *
                   (at->f[i] - at->ratios[i] * at->slopes[i]);
    return sum;
}

/* The sum, and its variance by the delta method. A row moves the sum by its own term, and through
 * the calibration: by g' V x (y - p), where g is the sum's gradient in the coefficients, V their
 * covariance, x the row's terms, y is 1 in P and 0 in Q, and p is the fitted probability of P. */
static fdiv_status plug_in(fdiv_job *job, workspace *at, double *mean, fdiv_variance *variance)
{
    const fdiv_score_counts *all = &at->fit->all.counts;
    double terms[TERMS], gradient[TERMS] = {0}, sensitivity[TERMS];
    *mean = 0;
    for (size_t i = 0; i < at->count; i++) {
        double ratio = at->ratios[i], density = pooled_density(all, ratio);
        double weight = fdiv_pooled_count(all, at->bins[i]) / density;
        double slope = ratio * (at->slopes[i] - at->f[i] * all->rows[FDIV_P] / density);
        *mean += weight * at->f[i];
        fdiv_calibration_terms(fdiv_bin_score(at->bins[i]), terms);
        for (size_t k = 0; !at->is_clipped[i] && k < TERMS; k++)
            gradient[k] += weight * slope * terms[k];
    }
    for (size_t k = 0; k < TERMS; k++)
        sensitivity[k] = fdiv_dot(at->fit->unshrunk.covariance[k], gradient, TERMS);
    for (size_t i = 0; i < at->count; i++) {
        double density = pooled_density(all, at->ratios[i]);
        fdiv_calibration_terms(fdiv_bin_score(at->bins[i]), terms);
        for (int side = 0; side < FDIV_SIDES; side++) {
            double residual = all->rows[FDIV_Q] / density - (side == FDIV_Q);
            at->influence.on[side][at->bins[i]] =
                at->f[i] / density + residual * fdiv_dot(sensitivity, terms, TERMS);
        }
    }
    return fdiv_scores_variance(job, &at->fit->all, &at->influence, variance);
}

typedef struct {
    double mean, error, freedom; /* the error is that of the root of the mean on the common scale */
} measured;

/* The variance also allows for one row of each side that the samples happen to lack. */
static fdiv_status measure(fdiv_job *job, workspace *at, bool for_lower_end, measured *found)
{
    const double step = 1e-3, largest = 3;
    fdiv_variance of_sum;
    FDIV_TRY(set_ratios(job, at, for_lower_end));
    FDIV_TRY(plug_in(job, at, &found->mean, &of_sum));
    found->mean *= at->count > 1; /* one score for all rows leaves only rounding */
    for (int side = 0; side < FDIV_SIDES; side++)
        of_sum.variance +=
            fdiv_square(found->mean * at->fit->design_effect / at->fit->all.counts.rows[side]);
    if (for_lower_end) /* such a row tells most among the other side's extreme scores */
        of_sum.variance += fdiv_square(at->influence.on[FDIV_P][at->bins[0]]) +
                           fdiv_square(at->influence.on[FDIV_Q][at->bins[at->count - 1]]);
    double nearby = found->mean - step * sqrt(of_sum.variance);
    double fall = sqrt(fdiv_to_common_scale(at->divergence, found->mean)) -
                  sqrt(fdiv_to_common_scale(at->divergence, nearby));
    found->error = fmin(fall / step, largest);
    found->freedom = fmax(of_sum.freedom - 1, 1); /* the intercept and slope cost one */
    return FDIV_OK;
}

/* ---- What the figures say of the tails ------------------------------------------------------ */

/* Adds what the divergence gains if so many of a side's rows have the larger log ratio in its
 * favour, and not the smaller. */
static fdiv_status add_raised(fdiv_job *job, const workspace *at, int side, double rows,
                              const double logs[2], double *mean)
{
    double t[2], f[2];
    if (!(rows > 0 && logs[1] > logs[0]))
        return FDIV_OK;
    for (int k = 0; k < 2; k++)
        t[k] = exp(side == FDIV_P ? logs[k] : -logs[k]);
    FDIV_TRY(fdiv_divergence_apply(job, at->divergence, t, 2, f, NULL));
    double gain = side == FDIV_P ? f[1] / t[1] - f[0] / t[0] : f[1] - f[0];
    *mean += rows / at->fit->all.counts.rows[side] * fmax(gain, 0);
    return FDIV_OK;
}

static fdiv_status add_tails(fdiv_job *job, const workspace *at, double mean, fdiv_figures *figures)
{
    const fdiv_ratio_fit *fit = at->fit;
    const double *rows = fit->all.counts.rows;
    double extrapolated = mean, raised = mean, most = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_tail *tail = &fit->reach[side].tail;
        double fitted = fdiv_calibrate(&fit->unshrunk, tail->score) * (side == FDIV_P ? 1 : -1);
        double before = extrapolated, share = fit->reach[side].far.share;
        FDIV_TRY(add_raised(job, at, side, tail->rows, (double[]){fmax(fitted, 0), tail->log_ratio},
                            &extrapolated));
        if (extrapolated - before > most) {
            most = extrapolated - before;
            figures->tail_rows = tail->rows / fit->columns.largest;
        }
        double shown = log1p(share * rows[!side]);
        double nats = fit->reach[side].far.depth / FDIV_TUNED(past_usual_depth);
        FDIV_TRY(add_raised(job, at, side, is_unbounded(at->divergence, side) * share * rows[side],
                            (double[]){shown, shown + nats}, &raised));
    }
    figures->tail = fdiv_to_common_scale(at->divergence, extrapolated) - figures->seen;
    figures->past = fdiv_to_common_scale(at->divergence, raised) - figures->seen;
    return FDIV_OK;
}

static fdiv_status find_figures(fdiv_job *job, workspace *at, double confidence,
                                fdiv_figures *figures)
{
    const fdiv_divergence *divergence = at->divergence;
    measured least, seen;
    *figures = at->fit->figures;
    FDIV_TRY(measure(job, at, true, &least));
    figures->least = fdiv_to_common_scale(divergence, fmin(least.mean, variational(at)));
    figures->least_error = least.error;
    FDIV_TRY(measure(job, at, false, &seen));
    figures->seen = fdiv_to_common_scale(divergence, seen.mean);
    figures->error = seen.error;
    figures->variational = fdiv_to_common_scale(divergence, variational(at));
    figures->at_least = may_be_infinite(at, FDIV_P) || may_be_infinite(at, FDIV_Q);
    /* Every divergence is 0 if any is, so one likelihood ratio decides whether intervals have 0. */
    figures->is_different = figures->evidence > FDIV_TUNED(evidence_margin) - log1p(-confidence);
    figures->t = fdiv_student_quantile((1 + confidence) / 2, seen.freedom);
    return add_tails(job, at, seen.mean, figures);
}

static fdiv_status new_workspace(fdiv_job *job, const fdiv_ratio_fit *fit,
                                 const fdiv_divergence *divergence, workspace **at)
{
    *at = FDIV_NEW(job, workspace, 1);
    (*at)->fit = fit;
    (*at)->divergence = divergence;
    return FDIV_OK;
}

fdiv_status fdiv_ratio_figures(fdiv_job *job, const fdiv_ratio_fit *fit,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_figures *figures)
{
    workspace *at = NULL;
    FDIV_TRY(new_workspace(job, fit, divergence, &at));
    return find_figures(job, at, confidence, figures);
}

/* ---- The estimate --------------------------------------------------------------------------- */

static fdiv_status find_bound(fdiv_job *job, workspace *at, double confidence, double *bound)
{
    const fdiv_ratio_fit *fit = at->fit;
    const fdiv_units *units = &fit->holdout.subfolds.pair->units;
    bool by_unit = fit->bets_on_units;
    fdiv_bet_settings settings = {&fit->validation.counts, fit->holdout.counts.rows,
                                  .confidence = confidence,
                                  .design_effect = fit->bet_design_effect};
    for (int side = 0; by_unit && side < FDIV_SIDES; side++)
        settings.unit_rows[side] = units->side[side].largest;
    FDIV_TRY(fdiv_bet_choose(job, at->divergence, settings, &at->bet));
    if (at->bet.stake > 0 && by_unit) {
        double *gains = FDIV_NEW(job, double, units->count);
        fdiv_scores_sum_units(&fit->holdout, &at->bet.gains, gains);
        *bound = fdiv_bet_on_units(&at->bet, gains, units->count);
    } else if (at->bet.stake > 0) {
        *bound = fdiv_bet_on_rows(&at->bet, &fit->holdout.counts);
    }
    return fdiv_advance(job, 0);
}

fdiv_status fdiv_ratio_estimate(fdiv_job *job, const fdiv_ratio_fit *fit,
                                const fdiv_divergence *divergence, double confidence,
                                bool wants_influence, fdiv_interval_estimate *estimate)
{
    *estimate = (fdiv_interval_estimate){0};
    if (wants_influence)
        estimate->influence = FDIV_NEW(job, double, fit->all.subfolds.pair->units.count);
    fdiv_arena mark = job->arena;
    workspace *at = NULL;
    fdiv_figures figures;
    FDIV_TRY(new_workspace(job, fit, divergence, &at));
    FDIV_TRY(find_figures(job, at, confidence, &figures));
    if (wants_influence)
        fdiv_scores_sum_units(&fit->all, &at->influence, estimate->influence);
    FDIV_TRY(find_bound(job, at, confidence, &estimate->lower_bound));
    fdiv_fitted constants = fdiv_fitted_constants();
    fdiv_find_interval(divergence, &figures, &constants, estimate);
    estimate->value = fmax(estimate->value, estimate->lower_bound);
    estimate->low = fmax(estimate->low, estimate->lower_bound);
    estimate->high = fmax(estimate->high, estimate->lower_bound);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
