#include "ratio/ratio.h"

/* Whether the scores sort every row by its side, where chance would hardly do that. */
static bool is_separated(const fdiv_ratio_fit *fit)
{
    const fdiv_score_counts *all = &fit->all.counts;
    double n = all->rows[FDIV_P], log_orders = fdiv_log_choose(n + all->rows[FDIV_Q], n);
    double evidence = fit->design_effect > 1 ? fit->evidence : log_orders;
    return fdiv_rows_past(all, FDIV_P, 0) >= n * (1 - FDIV_ROUNDING) &&
           evidence > -log(FDIV_TUNED(separation_level));
}

/* The design effect of the difference between the sides in a bounded function of the score, or
 * `otherwise` where the scores do not vary. */
static fdiv_status measure_design_effect(fdiv_job *job, const fdiv_scores *scores, double otherwise,
                                         double *design_effect)
{
    const double *rows = scores->counts.rows, most = scores->subfolds.most_design_effect;
    *design_effect = otherwise;
    if (most == 1 || rows[FDIV_P] == 0 || rows[FDIV_Q] == 0)
        return FDIV_OK;
    fdiv_by_score *terms = FDIV_NEW(job, fdiv_by_score, 1);
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        double bounded = tanh(fdiv_bin_score(bin) / 4);
        terms->on[FDIV_P][bin] = bounded / rows[FDIV_P];
        terms->on[FDIV_Q][bin] = -bounded / rows[FDIV_Q];
    }
    fdiv_variance variance;
    FDIV_TRY(fdiv_scores_variance(job, scores, terms, &variance));
    if (variance.of_rows > 1e-20 && isfinite(variance.variance))
        *design_effect = fdiv_clamp(variance.variance / variance.of_rows, 1, most);
    return FDIV_OK;
}

/* A bet on whole units needs no approximation, but its stake must survive the loss of the largest,
 * so a few large units would prove nothing. Weights have no known limit, and blocks that were found
 * are not quite independent. */
bool fdiv_can_bet_on_units(const fdiv_units *units, double unit_size)
{
    bool are_many = true;
    for (const fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++)
        are_many &= side->largest == 1 ||
                    (double)side->rows >= FDIV_TUNED(bet_fewest_units) * (double)side->largest;
    return !fdiv_rows_are_independent(units) && !fdiv_has_weights(units) && !units->is_series &&
           (are_many || unit_size == 1);
}

/* Correlated rows can do no more than sort the units by their side. Paired units can tell more. */
static double most_evidence(const fdiv_ratio_fit *fit)
{
    const fdiv_side_units *units = fit->all.subfolds.pair->units.side;
    double of_p = (double)units[FDIV_P].count, of_q = (double)units[FDIV_Q].count;
    bool are_correlated = fmax(units[FDIV_P].design_effect, units[FDIV_Q].design_effect) > 1;
    return are_correlated && !fit->ensemble.features.x_width ? fdiv_log_choose(of_p + of_q, of_p)
                                                             : INFINITY;
}

static void calibrate(fdiv_ratio_fit *fit)
{
    const double *gains = fit->ensemble.full.gains;
    const fdiv_score_counts *all = &fit->all.counts;
    double raw = fit->evidence = (gains[0] + gains[1]) / fit->design_effect;
    fit->evidence = fmin(fit->evidence, most_evidence(fit));
    fdiv_calibration_fit(all, &fit->unshrunk);
    fit->calibration = fit->unshrunk;
    for (size_t k = 0; k < FDIV_CALIBRATION_TERMS; k++)
        fit->calibration.coefficients[k] /=
            1 + exp(FDIV_TUNED(shrinkage_rate) * (FDIV_TUNED(shrinkage_evidence) - fit->evidence));
    /* A design effect from few units is uncertain: the likelihood ratio is Student's. */
    if (isfinite(fit->freedom))
        fit->evidence = fmin(fit->evidence, (fit->freedom + 1) / 2 * log1p(2 * raw / fit->freedom));
}

static double mean_kl(const fdiv_ratio_fit *fit)
{
    const fdiv_score_counts *all = &fit->all.counts;
    double sum = 0;
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        if (fdiv_pooled_count(all, bin) > 0)
            sum += fdiv_calibrate(&fit->unshrunk, fdiv_bin_score(bin)) *
                   (all->in[FDIV_P][bin] / all->rows[FDIV_P] -
                    all->in[FDIV_Q][bin] / all->rows[FDIV_Q]);
    return fmax(sum / 2, 0);
}

/* Half the integral of (p - q)^2 over the pooled density, which no moments' kl can exceed. */
static double triangular_discrimination(const fdiv_ratio_fit *fit)
{
    const fdiv_score_counts *all = &fit->all.counts;
    double n = all->rows[FDIV_P], m = all->rows[FDIV_Q], sum = 0;
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        if (fdiv_pooled_count(all, bin) > 0) {
            double ratio = exp(fdiv_calibrate(&fit->unshrunk, fdiv_bin_score(bin)));
            sum += fdiv_pooled_count(all, bin) * fdiv_square((ratio - 1) / (n * ratio + m));
        }
    return sum * (n + m) / 2;
}

/* The figures that all divergences share. */
static void find_figures(fdiv_ratio_fit *fit)
{
    const fdiv_moments *moments = &fit->ensemble.moments;
    const double *rows = fit->all.counts.rows, *gains = fit->ensemble.full.gains;
    double design_effect = fmax(fit->design_effect, fit->columns.mean);
    double noise = 1 / rows[FDIV_P] + 1 / rows[FDIV_Q];
    double seen = triangular_discrimination(fit);
    /* Heavy tails and correlated terms inflate the moments' kl as they do its error. */
    double inflation = moments->error / (moments->ideal_error * design_effect + 1e-300);
    fit->figures =
        (fdiv_figures){.evidence = fit->is_separated ? INFINITY : fit->evidence,
                       .noise = noise * design_effect,
                       .most_noise = noise * fmax(design_effect, fit->columns.largest),
                       .rows = fmin(rows[FDIV_P], rows[FDIV_Q]) / design_effect,
                       .features = (double)fit->ensemble.features.layout.norms.first,
                       .mean_kl = mean_kl(fit),
                       .variance = fit->ensemble.variance,
                       .flexible_share = gains[1] / (gains[0] + gains[1] + 1e-9),
                       .moments = moments->terms > 0 ? moments->kl / fmax(inflation, 1) : seen,
                       .moments_seen = seen,
                       .terms = moments->terms + moments->unmeasured};
}

fdiv_status fdiv_fit_ratio(fdiv_job *job, const fdiv_pair *pair, const fdiv_shuffled_pair *shuffled,
                           fdiv_ratio_fit **fitted)
{
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        if (table->rows < 2)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "%s has only one row, and an estimate needs at least two",
                             table->label);
    fdiv_ratio_fit *fit = *fitted = FDIV_NEW(job, fdiv_ratio_fit, 1);
    fdiv_subfolds subfolds;
    fdiv_held_out held_out;
    const fdiv_side_units *units = pair->units.side;
    double unit_size =
        shuffled ? shuffled->unit_size : fmax(units[FDIV_P].size, units[FDIV_Q].size);
    FDIV_TRY(fdiv_subfolds_deal(job, pair, unit_size, &subfolds));
    FDIV_TRY(fdiv_ensemble_fit(job, subfolds, shuffled ? shuffled->x_width : 0, &fit->ensemble,
                               &held_out));
    fdiv_scores_count(subfolds, held_out.full, 0, FDIV_SUBFOLDS, &fit->all);
    fdiv_scores_count(subfolds, held_out.pilot, FDIV_VALIDATION, FDIV_HOLDOUT, &fit->validation);
    fdiv_scores_count(subfolds, held_out.pilot, FDIV_HOLDOUT, FDIV_SUBFOLDS, &fit->holdout);
    if (shuffled) /* its columns are those of P, so only P's own effect tells */
        fit->columns = (fdiv_column_effects){units->design_effect, units->design_effect, 1};
    else
        FDIV_TRY(fdiv_measure_column_effects(job, pair, &fit->columns));
    FDIV_TRY(measure_design_effect(job, &fit->all, fit->columns.mean, &fit->design_effect));
    fit->freedom = subfolds.most_design_effect > 1 ? fdiv_scores_freedom(&fit->all) : INFINITY;
    fit->bet_design_effect = fit->design_effect;
    fit->bets_on_units = fdiv_can_bet_on_units(&pair->units, unit_size);
    if (fit->bets_on_units)
        FDIV_TRY(measure_design_effect(job, &fit->validation, unit_size, &fit->bet_design_effect));
    calibrate(fit);
    fit->is_separated = is_separated(fit);
    FDIV_TRY(fdiv_measure_reach(job, &fit->all, &fit->ensemble.features, fit->design_effect,
                                fit->columns.largest, fit->is_separated, fit->reach));
    fit->overlap = fit->reach[FDIV_P].overlap;
    find_figures(fit);
    return FDIV_OK;
}
