#include "conditional/estimate.h"

#include "base/numeric.h"

static fdiv_status refuse(fdiv_job *job)
{
    return FDIV_FAIL(
        job->error, FDIV_BAD_INPUT,
        "nothing could be compared: the samples do not overlap in the `given` columns");
}

/* Where Q's weights are truncated or Q has no rows, P is thinned to match. */
static fdiv_status weigh(fdiv_job *job, fdiv_conditional_fit *fitted, double *factors)
{
    const fdiv_pooled_sample *sample = &fitted->state.sample;
    const fdiv_balance *balance = &fitted->state.balance;
    double totals[FDIV_SIDES] = {0};
    fitted->kept = FDIV_NEW(job, double, sample->rows);
    for (size_t i = 0; i < sample->rows; i++) {
        double ratio = exp(balance->log_ratios[i]);
        if (balance->log_ratios[i] <= balance->edge)
            fitted->kept[i] = fdiv_truncated_ratio(balance, i) / ratio;
        factors[i] = fitted->kept[i] * (fdiv_side_in(sample, i) == FDIV_Q ? ratio : 1);
        totals[fdiv_side_in(sample, i)] += factors[i];
    }
    bool overlaps =
        1 - balance->unsupported >= FDIV_TUNED(given_least_overlap) && totals[FDIV_P] >= 2;
    return overlaps ? FDIV_OK : refuse(job);
}

/* One Newton step of entropy balancing (Hainmueller, 2012): tilts Q's factors by exp(b h), so that
 * the weighted mean of h in Q meets that in P. The step is at most one standard deviation. */
static void balance_on(const fdiv_pooled_sample *sample, const float *h, double *factors)
{
    double totals[FDIV_SIDES] = {0}, means[FDIV_SIDES] = {0}, squares = 0;
    size_t n = sample->pair->side[FDIV_P].rows;
    for (size_t i = 0; i < sample->rows; i++) {
        double weight = sample->weight[i] * factors[i];
        totals[i >= n] += weight;
        means[i >= n] += weight * h[i];
        squares += i >= n ? weight * h[i] * h[i] : 0;
    }
    for (int side = 0; side < FDIV_SIDES; side++)
        means[side] /= totals[side];
    double spread = sqrt(fmax(squares / totals[FDIV_Q] - fdiv_square(means[FDIV_Q]), 1e-12));
    double step = fdiv_clamp((means[FDIV_P] - means[FDIV_Q]) / spread, -1, 1);
    for (size_t i = n; i < sample->rows; i++)
        factors[i] *= exp(step * fdiv_clamp((h[i] - means[FDIV_Q]) / spread, -3, 3));
}

/* Appends a column of numbers to a pair that has room. */
static void append_column(fdiv_pair *pair, const float *values)
{
    for (fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; values += table++->rows) {
        table->values[pair->width] =
            (fdiv_values){(const char *)values, sizeof *values, FDIV_FLOAT32};
        table->missing[pair->width] = 0;
    }
    pair->columns[pair->width++] = (fdiv_column){.name = "(residual)"};
}

static fdiv_status make_room(fdiv_job *job, size_t more, fdiv_pair *pair)
{
    size_t width = pair->width;
    pair->columns = memcpy(FDIV_NEW(job, fdiv_column, width + more), pair->columns,
                           width * sizeof *pair->columns);
    for (fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++) {
        table->values = memcpy(FDIV_NEW(job, fdiv_values, width + more), table->values,
                               width * sizeof *table->values);
        table->missing = memcpy(FDIV_NEW(job, size_t, width + more), table->missing,
                                width * sizeof *table->missing);
    }
    pair->column_units = NULL;
    return FDIV_OK;
}

/* A row's share in its stratum's mean blurs its residual, so the strata grow with the rows. */
static fdiv_status fit_predictions(fdiv_job *job, const fdiv_conditioning *state,
                                   fdiv_adjustment *adjustment)
{
    fdiv_adjustment_settings settings = state->settings;
    settings.strata.guide = NULL; /* such strata would absorb the differences between the sides */
    settings.strata.least_units =
        fdiv_max(settings.strata.least_units, (size_t)sqrt((double)state->sample.units) / 2);
    return fdiv_adjustment_fit(job, &state->sample, &settings, adjustment);
}

/* A column that X all but determines misleads the classifier twice. A small change in it is missed,
 * so its residual joins the table, which as a function of the row leaves the divergence as it is.
 * And it shows any imbalance in X that the ratio has left, so its leave-one-out prediction from X
 * is balanced. */
static fdiv_status adjust_predictable_columns(fdiv_job *job, fdiv_conditional_fit *fitted,
                                              double *factors, fdiv_pair *extended)
{
    const fdiv_pooled_sample *sample = &fitted->state.sample;
    const size_t rows = sample->rows;
    fdiv_adjustment adjustment;
    FDIV_TRY(fit_predictions(job, &fitted->state, &adjustment));
    FDIV_TRY(make_room(job, sample->pair->width, extended));
    float *residual = NULL, *predicted = FDIV_NEW(job, float, sample->pitch);
    double *left_out = FDIV_NEW(job, double, rows), leverage = 0;
    for (size_t i = 0; i < rows; i++) {
        left_out[i] = fdiv_leave_one_out_factor(&adjustment, i);
        leverage += (1 - 1 / left_out[i]) / (double)rows;
    }
    for (size_t j = 0; j < sample->pair->width; j++) {
        const fdiv_column *column = &sample->pair->columns[j];
        if (column->is_given || column->labels)
            continue;
        const float *y = fdiv_feature_in(sample, sample->map.column[j].first);
        double left = 0;
        residual = residual ? residual : FDIV_NEW(job, float, sample->pitch);
        fdiv_adjust(&adjustment, memcpy(residual, y, rows * sizeof *y), 1, &left);
        FDIV_TRY(fdiv_advance(job, 0));
        if (left == 0 || left >= FDIV_TUNED(given_residual_share))
            continue;
        append_column(extended, residual);
        residual = NULL;
        fitted->leverage = leverage;
        fdiv_remove_fit(&adjustment, memcpy(predicted, y, rows * sizeof *y), 1);
        for (size_t i = 0; i < rows; i++)
            predicted[i] = y[i] - (float)left_out[i] * predicted[i];
        balance_on(sample, predicted, factors);
    }
    return FDIV_OK;
}

fdiv_status fdiv_fit_conditional(fdiv_job *job, const fdiv_pair *pair, double confidence,
                                 fdiv_conditional_fit *fitted)
{
    fdiv_conditioning *state = &fitted->state;
    size_t draws = (size_t)fmax(999, 5 / (1 - confidence));
    FDIV_TRY(fdiv_conditioning_start(job, pair, state));
    fdiv_pair extended = state->pair;
    double *factors = FDIV_NEW(job, double, state->sample.rows);
    FDIV_TRY(weigh(job, fitted, factors));
    FDIV_TRY(fdiv_conditioning_test(job, state, NULL, draws));
    FDIV_TRY(state->outcome.is_empty ? refuse(job)
                                     : adjust_predictable_columns(job, fitted, factors, &extended));
    FDIV_TRY(fdiv_pair_reweigh(job, &extended, factors, &fitted->weighted));
    FDIV_TRY(fdiv_fit_ratio(job, &fitted->weighted, NULL, &fitted->fit));
    bool is_in_doubt = state->outcome.test.pvalue > 1 - confidence && fitted->fit->evidence > 0;
    return is_in_doubt ? fdiv_conditioning_test(job, state, fitted->fit->all.of_row, draws)
                       : FDIV_OK;
}

/* The divergence over all of P within Q, as a multiple of that over the thinned P. With t the
 * fitted ratio of Y given X, each is a mean of f(t) / t over P, which the pooled rows give as the
 * sum of f(t) r / (N r t + M). Also gives the share of P that was kept. */
static fdiv_status extrapolate(fdiv_job *job, const fdiv_conditional_fit *fitted,
                               const fdiv_divergence *divergence, double *multiple, double *share)
{
    const fdiv_balance *balance = &fitted->state.balance;
    const fdiv_pooled_sample *sample = &fitted->state.sample;
    size_t rows = sample->rows;
    fdiv_arena mark = job->arena;
    double *t = FDIV_NEW(job, double, rows), *f = FDIV_NEW(job, double, rows);
    for (size_t row = 0; row < rows; row++)
        t[row] = exp(fdiv_held_out_log_ratio(fitted->fit, row));
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, rows, f, NULL));
    double sums[2] = {0}, masses[2] = {0}; /* over the whole, and over what was kept */
    for (size_t row = 0; row < rows; row++) {
        if (balance->unsupported > 0 && balance->log_ratios[row] > balance->edge)
            continue;
        double term = f[row] / (balance->rows[FDIV_P] * t[row] +
                                balance->rows[FDIV_Q] * exp(-balance->log_ratios[row]));
        const double weights[] = {sample->weight[row], sample->weight[row] * fitted->kept[row]};
        for (int k = 0; k < 2; k++) {
            sums[k] += weights[k] * term;
            masses[k] += fdiv_side_in(sample, row) == FDIV_P ? weights[k] : 0;
        }
    }
    *share = masses[1] / masses[0];
    *multiple = sums[1] > 0 && isfinite(sums[0]) ? fmin(sums[0] / sums[1], 1 / *share) * *share : 1;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_conditional_estimate(fdiv_job *job, const fdiv_conditional_fit *fitted,
                                      const fdiv_divergence *divergence, double confidence,
                                      fdiv_interval_estimate *estimate)
{
    double multiple = 1, share = 1;
    FDIV_TRY(fdiv_ratio_estimate(job, fitted->fit, divergence, confidence, false, estimate));
    FDIV_TRY(extrapolate(job, fitted, divergence, &multiple, &share));
    share *= 1 - fitted->state.balance.unsupported;
    /* What was thinned away may hold none of the divergence, or, by the Cauchy-Schwarz inequality,
     * as much as the root of its share. */
    estimate->lower_bound = NAN;
    estimate->value *= multiple;
    estimate->low *=
        fitted->state.outcome.test.pvalue <= 1 - confidence ? fmin(share, multiple) : 0;
    estimate->high *=
        fmax(multiple, 1) * (1 + FDIV_TUNED(given_allowance) * sqrt(1 - share)) / share;
    /* A residual keeps only the share 1 - leverage of a shift between the sides. */
    estimate->high /= fdiv_square(1 - fitted->leverage);
    return FDIV_OK;
}
