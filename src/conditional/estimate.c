#include "conditional/estimate.h"

static fdiv_status refuse(fdiv_job *job)
{
    return FDIV_FAIL(
        job->error, FDIV_BAD_INPUT,
        "nothing could be compared: the samples do not overlap in the `given` columns");
}

/* Where Q's weights are truncated or Q has no rows, P is thinned to match. */
fdiv_status fdiv_fit_conditional(fdiv_job *job, const fdiv_pair *pair, double confidence,
                                 fdiv_conditional_fit *fitted)
{
    size_t rows = fdiv_pooled_rows(pair);
    *fitted = (fdiv_conditional_fit){pair, .kept = FDIV_NEW(job, double, rows)};
    const fdiv_balance *balance = &fitted->balance;
    FDIV_TRY(fdiv_balance_given(job, pair, &fitted->balance));
    double *factors = FDIV_NEW(job, double, rows), kept[FDIV_SIDES] = {0};
    for (size_t row = 0; row < rows; row++) {
        int side = row >= pair->side[FDIV_P].rows;
        double ratio = exp(balance->log_ratios[row]);
        if (balance->log_ratios[row] <= balance->edge)
            fitted->kept[row] = fdiv_truncated_ratio(balance, row) / ratio;
        factors[row] = fitted->kept[row] * (side == FDIV_Q ? ratio : 1);
        kept[side] += factors[row] * fdiv_weight_of(&pair->units.side[side],
                                                    row - (side ? pair->side[FDIV_P].rows : 0));
    }
    if (1 - balance->outside < FDIV_TUNED(given_least_overlap) || kept[FDIV_P] == 0 ||
        kept[FDIV_Q] == 0)
        return refuse(job);
    fdiv_pair *weighted = FDIV_NEW(job, fdiv_pair, 1);
    FDIV_TRY(fdiv_pair_reweigh(job, pair, factors, weighted));
    FDIV_TRY(fdiv_fit_ratio(job, weighted, NULL, &fitted->fit));
    size_t draws = (size_t)fmax(999, 5 / (1 - confidence));
    FDIV_TRY(
        fdiv_test_balanced(job, pair, balance, fitted->fit->all.of_row, draws, &fitted->outcome));
    return fitted->outcome.is_empty ? refuse(job) : FDIV_OK;
}

/* The divergence over all of P within Q, as a multiple of that over the thinned P. With t the
 * fitted ratio of Y given X, each is a mean of f(t) / t over P, which the pooled rows give as the
 * sum of f(t) r / (N r t + M). Also gives the share of P that was kept. */
static fdiv_status extrapolate(fdiv_job *job, const fdiv_conditional_fit *fitted,
                               const fdiv_divergence *divergence, double *multiple, double *share)
{
    const fdiv_balance *balance = &fitted->balance;
    size_t rows = fdiv_pooled_rows(fitted->pair), of_p = fitted->pair->side[FDIV_P].rows;
    fdiv_arena mark = job->arena;
    double *t = FDIV_NEW(job, double, rows), *f = FDIV_NEW(job, double, rows);
    for (size_t row = 0; row < rows; row++)
        t[row] = exp(fdiv_held_out_log_ratio(fitted->fit, row));
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, rows, f, NULL));
    double sums[2] = {0}, masses[2] = {0}; /* over the whole, and over what was kept */
    for (size_t row = 0; row < rows; row++) {
        if (balance->outside > 0 && balance->log_ratios[row] > balance->edge)
            continue;
        double weight = fdiv_effective_weight(&fitted->pair->units.side[row >= of_p],
                                              row < of_p ? row : row - of_p);
        double term = f[row] / (balance->rows[FDIV_P] * t[row] +
                                balance->rows[FDIV_Q] * exp(-balance->log_ratios[row]));
        for (int k = 0; k < 2; k++, weight *= fitted->kept[row]) {
            sums[k] += weight * term;
            masses[k] += row < of_p ? weight : 0;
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
    /* What was thinned away may hold none of the divergence, or more than its fit shows. */
    estimate->lower_bound = NAN;
    estimate->value *= multiple;
    estimate->low *= fitted->outcome.test.pvalue <= 1 - confidence ? fmin(share, multiple) : 0;
    estimate->high *= fmax(multiple, 1) / pow(share, FDIV_TUNED(given_allowance));
    return FDIV_OK;
}
