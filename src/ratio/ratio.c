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
    fit->is_separated = rows_beyond(all, FDIV_P, 0) == n &&
                        log_orders > -log(FDIV_TUNED(separation_level)) * fit->design_effect;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fit->reaches_beyond[side] =
            fit->is_separated || reaches_beyond(all, side, fit->design_effect);
        fit->share_beyond[side] = rows_beyond(all, side, 0) / all->rows[side];
    }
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
        double loss = softplus(against * logit);
        double saved = softplus(against * (held_out->restacked[row] + prior)) - loss;
        gain += saved;
        square += saved * saved;
        learnt += softplus(against * prior) - loss;
        information += 1 / (2 + 2 * cosh(logit));
    }
    double per_nat = 1 / fmax(information, fit->mean_kl > 1 ? learnt / (2 * fit->mean_kl) : 0);
    fit->gain = gain * per_nat;
    fit->gain_error = sqrt(square) * per_nat;
}

/* The design effect of the difference between the sides in a bounded function of the score. */
static fdiv_status measure_design_effect(fdiv_job *job, double unit_size, fdiv_ratio_fit *fit)
{
    fdiv_by_score *terms = FDIV_NEW(job, fdiv_by_score, 1);
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        double bounded = tanh(fdiv_bin_score(bin) / 4);
        terms->on[FDIV_P][bin] = bounded / fit->all.counts.rows[FDIV_P];
        terms->on[FDIV_Q][bin] = -bounded / fit->all.counts.rows[FDIV_Q];
    }
    fdiv_variance variance;
    FDIV_TRY(fdiv_scores_variance(job, &fit->all, terms, &variance));
    variance.unit_size = unit_size;
    bool scores_vary = variance.of_rows > 1e-20;
    fit->design_effect = scores_vary ? fdiv_design_effect(variance, unit_size) : unit_size;
    return FDIV_OK;
}

static void calibrate(fdiv_ratio_fit *fit)
{
    const double *gains = fit->ensemble.full.gains;
    const fdiv_score_counts *all = &fit->all.counts;
    fit->evidence = (gains[0] + gains[1]) / fit->design_effect;
    double clear_gain =
        FDIV_TUNED(flexible_gain_share) * fit->evidence + FDIV_TUNED(flexible_gain_nats);
    fit->flexibility = fmin(gains[1] / fit->design_effect / clear_gain, 1);
    fdiv_calibration_fit(all, fit->evidence, gains[1] > 0, &fit->calibration);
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
    FDIV_TRY(fdiv_subfolds_deal(job, pair, &subfolds));
    FDIV_TRY(fdiv_ensemble_fit(job, subfolds, shuffled ? shuffled->x_width : 0, &fit->ensemble,
                               &held_out));
    fdiv_scores_count(subfolds, held_out.full, 0, FDIV_SUBFOLDS, &fit->all);
    fdiv_scores_count(subfolds, held_out.pilot, FDIV_VALIDATION, FDIV_HOLDOUT, &fit->validation);
    fdiv_scores_count(subfolds, held_out.pilot, FDIV_HOLDOUT, FDIV_SUBFOLDS, &fit->holdout);
    double rows = (double)(pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows);
    double unit_size = shuffled ? shuffled->unit_size : rows / (double)pair->units.count;
    fit->rows_depend = unit_size > 1;
    fit->design_effect = 1;
    if (fit->rows_depend)
        FDIV_TRY(measure_design_effect(job, unit_size, fit));
    calibrate(fit);
    measure_gain(pair, &held_out, fit);
    measure_overlap(fit);
    return FDIV_OK;
}
