#include "ratio/ratio.h"

/* How many of a side's rows score further out than all but `others` rows of the other side. */
static double rows_beyond(const fdiv_score_counts *counts, int side, double others)
{
    double rows = 0;
    for (size_t step = 0; step < FDIV_SCORE_BINS; step++) {
        size_t bin = side == FDIV_P ? FDIV_SCORE_BINS - 1 - step : step;
        double own = counts->in[side][bin], other = counts->in[!side][bin];
        if (other > others)
            return rows + own * others / other;
        others -= other;
        rows += own;
    }
    return rows;
}

/* The sides barely overlap, or else the other ends abruptly: in a tail that thins out smoothly, few
 * rows lie past the other's last ones, compared with those just before. */
static bool reaches_beyond(const fdiv_score_counts *counts, int side, double design_effect)
{
    double rows = counts->rows[side], others = counts->rows[!side];
    double by_chance = fmax(rows / others, 1) * design_effect;
    double past_all = rows_beyond(counts, side, 0);
    double past_most = rows_beyond(counts, side, FDIV_TUNED(abrupt_end_last_rows));
    double just_before = rows_beyond(counts, side, FDIV_TUNED(abrupt_end_tail_rows)) - past_most;
    return (past_all > FDIV_TUNED(beyond_all_share) * rows &&
            past_all > FDIV_TUNED(beyond_all_chance) * by_chance) ||
           (others >= 100 &&
            rows_beyond(counts, side, others / 100) > FDIV_TUNED(beyond_percentile_share) * rows) ||
           past_most > FDIV_TUNED(abrupt_end_ratio) * just_before +
                           FDIV_TUNED(abrupt_end_chance) * by_chance;
}

static void measure_overlap(fdiv_ratio_fit *fit)
{
    const fdiv_score_counts *all = &fit->all.counts;
    double n = all->rows[FDIV_P], log_orders = fdiv_log_choose(n + all->rows[FDIV_Q], n);
    double evidence = fit->design_effect > 1 ? fit->evidence : log_orders;
    fit->is_separated = rows_beyond(all, FDIV_P, 0) >= n * (1 - FDIV_ROUNDING) &&
                        evidence > -log(FDIV_TUNED(separation_level));
    for (int side = 0; side < FDIV_SIDES; side++) {
        fit->reaches_beyond[side] =
            fit->is_separated || reaches_beyond(all, side, fit->design_effect);
        fit->share_beyond[side] = rows_beyond(all, side, 0) / all->rows[side];
    }
    double past_most = rows_beyond(all, FDIV_P, FDIV_TUNED(abrupt_end_last_rows));
    fit->overlap = fit->reaches_beyond[FDIV_P] ? fmax(1 - past_most / n, 0) : 1;
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* A log ratio that is off by e costs p (1 - p) e^2 / 2 of logistic loss, and e^2 / 2 of kl. Where
 * the sides hardly overlap, that would spread a gain on a few rows over all of them; so the gain is
 * also held to twice its share of all that was learnt. */
static void measure_gain(const fdiv_pair *pair, const fdiv_held_out *held_out, fdiv_ratio_fit *fit)
{
    double prior = fit->ensemble.full.prior_logit, gain = 0, square = 0, information = 1,
           learnt = 0;
    size_t rows_of_p = pair->side[FDIV_P].rows;
    for (size_t row = 0; row < rows_of_p + pair->side[FDIV_Q].rows; row++) {
        if (isnan(held_out->restacked[row]))
            continue;
        double against = row < rows_of_p ? -1 : 1, logit = held_out->full[row] + prior;
        double weight = row < rows_of_p
                            ? fdiv_effective_weight(&pair->units.side[FDIV_P], row)
                            : fdiv_effective_weight(&pair->units.side[FDIV_Q], row - rows_of_p);
        double loss = softplus(against * logit);
        double saved = softplus(against * (held_out->restacked[row] + prior)) - loss;
        gain += weight * saved;
        square += weight * saved * saved;
        learnt += weight * (softplus(against * prior) - loss);
        information += weight / (2 + 2 * cosh(logit));
    }
    double per_nat = 1 / fmax(information, fit->mean_kl > 1 ? learnt / (2 * fit->mean_kl) : 0);
    fit->gain = gain * per_nat;
    fit->gain_error = sqrt(square * fit->design_effect) * per_nat;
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
    double clear_gain =
        FDIV_TUNED(flexible_gain_share) * fit->evidence + FDIV_TUNED(flexible_gain_nats);
    fit->flexibility = fmin(gains[1] / fit->design_effect / clear_gain, 1);
    fit->evidence = fmin(fit->evidence, most_evidence(fit));
    fdiv_calibration_fit(all, fit->evidence, gains[1] > 0, &fit->calibration);
    /* A design effect from few units is uncertain: the likelihood ratio is Student's. */
    if (isfinite(fit->freedom))
        fit->evidence = fmin(fit->evidence, (fit->freedom + 1) / 2 * log1p(2 * raw / fit->freedom));
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        fit->mean_kl +=
            fdiv_calibrate(&fit->calibration, fdiv_bin_score(bin)) / 2 *
            (all->in[FDIV_P][bin] / all->rows[FDIV_P] - all->in[FDIV_Q][bin] / all->rows[FDIV_Q]);
    fit->mean_kl = fmax(fit->mean_kl, 0);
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
    measure_gain(pair, &held_out, fit);
    measure_overlap(fit);
    return FDIV_OK;
}
