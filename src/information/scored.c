#include "information/scored.h"

#include "base/numeric.h"
#include "data/weighted_rows.h"
#include "inference/score_bins.h"
#include "inference/tuning.h"
#include "inference/variance.h"

enum { BINS = FDIV_SCORE_BINS };

bool fdiv_needs_shuffled_scores(fdiv_divergences divergences)
{
    for (size_t i = 0; i < divergences.count; i++)
        if (divergences.items[i].family != FDIV_F_kl)
            return true;
    return false;
}

fdiv_status fdiv_error_of_mean(fdiv_job *job, const fdiv_side_units *units, size_t count,
                               const float *of_row, double *error)
{
    fdiv_arena mark = job->arena;
    double *sums = FDIV_NEW(job, double, count), mean = 0, rows = (double)units->rows;
    for (size_t row = 0; row < units->rows; row++)
        mean += fdiv_weight_of(units, row) * of_row[row];
    mean /= rows;
    for (size_t row = 0; row < units->rows; row++)
        sums[fdiv_unit_of(units, row)] += fdiv_weight_of(units, row) * (of_row[row] - mean);
    double effective = fmax(fdiv_effective_units(units), 2);
    *error = sqrt(fdiv_dot(sums, sums, count) * effective / (effective - 1)) / rows;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

double fdiv_quantile_for(const fdiv_side_units *units, double confidence)
{
    return fdiv_student_quantile((1 + confidence) / 2, fmax(fdiv_effective_units(units) - 1, 1));
}

static fdiv_status kl_interval(fdiv_job *job, const fdiv_scored *scored, double confidence,
                               fdiv_interval_estimate *kl)
{
    const fdiv_side_units *units = &scored->paired->side[FDIV_P];
    const fdiv_information_term *total = &scored->total;
    double error = 0, one_row = scored->design_effect / (double)units->rows;
    FDIV_TRY(fdiv_error_of_mean(job, units, scored->paired->count, scored->influence, &error));
    double z = FDIV_TUNED(information_inflation) * fdiv_quantile_for(units, confidence),
           seen = fmax(total->value, 0);
    /* The influences have the fit's noise too. */
    double variance = fmax(error * error - total->noise, error * error / 2);
    double growth = (variance + 4 * one_row * one_row) / (seen + 2 * one_row);
    double lean = z * z * growth / 2;
    double margin = sqrt(lean * lean + z * z * (total->noise + growth * seen));
    double allowance = total->allowance + FDIV_TUNED(information_weak) * one_row;
    /* A likelihood ratio decides whether the interval has 0. */
    bool is_clear = total->merit > (-log1p(-confidence) - 2) * one_row;
    double selection = FDIV_TUNED(information_selection) * (total->value - total->merit);
    kl->value = seen + total->unresolved;
    kl->low = is_clear ? fmax(seen - selection + fmin(lean, margin / 4) - margin, 0) : 0;
    kl->high = kl->value + lean + hypot(margin, allowance * z / 2) + total->allowance * z / 4;
    /* A model that only just passed its penalty was helped by chance (the winner's curse). */
    kl->value = fmax(fmin(kl->value, kl->value / 2 + total->merit), kl->low);
    return FDIV_OK;
}

/* The ratio's distribution under Q, on the occupied bins of the score. */
typedef struct {
    size_t count;
    double log_ratios[BINS], shares[BINS];
    uint16_t place[BINS]; /* of each bin among those */
    double ratios[BINS], moved[BINS], f[BINS];
    double rows[FDIV_SIDES];
    fdiv_interval_estimate kl;
    double misfit; /* the error in the distribution's shape, as nats of kl */
} distribution;

static void count_scores(const fdiv_scored *scored, distribution *at)
{
    const float *scores = scored->scores;
    double *pooled = at->f, total = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &scored->pairing->units.side[side];
        for (size_t row = 0; row < units->rows; row++)
            pooled[fdiv_score_bin(*scores++)] += fdiv_weight_of(units, row);
        at->rows[side] = (double)units->rows;
    }
    for (size_t bin = 0; bin < BINS; bin++)
        if (pooled[bin] > 0) {
            double score = at->log_ratios[at->count] = fdiv_bin_score(bin);
            at->place[bin] = (uint16_t)at->count;
            total += at->shares[at->count++] =
                pooled[bin] / (at->rows[FDIV_P] * exp(score) + at->rows[FDIV_Q]);
        }
    for (size_t k = 0; k < at->count; k++)
        at->shares[k] /= total;
}

/* Sets the ratios to a power of the critic's, with a mean of 1, and gives their kl. */
static double raise_ratios(distribution *at, double power)
{
    double mean = 0, kl = 0;
    for (size_t k = 0; k < at->count; k++) {
        at->ratios[k] = exp(power * at->log_ratios[k]);
        mean += at->shares[k] * at->ratios[k];
        kl += at->shares[k] * at->ratios[k] * power * at->log_ratios[k];
    }
    for (size_t k = 0; k < at->count; k++)
        at->ratios[k] /= mean;
    return kl / mean - log(mean);
}

/* Sets the ratios for a kl of `target` or less, and gives the logarithm of the factor by which a
 * binary variable must move them to make up the rest. */
static double match_kl(distribution *at, double target)
{
    double rest = fmin(target - raise_ratios(at, 1), 20), low = 0, high = 1;
    if (rest >= 0) /* that variable's kl is step tanh(step / 2), which this all but inverts */
        return sqrt(rest * (2 + rest * (rest + 2) / (rest + 3)));
    for (int step = 0; step < 14 && target > 0; step++)
        *(raise_ratios(at, (low + high) / 2) > target ? &high : &low) = (low + high) / 2;
    raise_ratios(at, low);
    return 0;
}

static fdiv_status mean_of_f(fdiv_job *job, distribution *at, const fdiv_divergence *divergence,
                             double step, double *mean)
{
    *mean = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double factor = exp(sign * step);
        for (size_t k = 0; k < at->count; k++)
            at->moved[k] = at->ratios[k] * factor;
        FDIV_TRY(fdiv_divergence_apply(job, divergence, at->moved, at->count, at->f, NULL));
        *mean += fdiv_dot(at->shares, at->f, at->count) / (1 + factor);
    }
    return FDIV_OK;
}

/* Only a few rows of P bear out the extreme ratios. Gives what they add where f has no bound. Where
 * it has, `bounded` gets what they would add if the lowest were 0. */
static double sum_tails(const distribution *at, const fdiv_divergence *divergence, double rows,
                        double *bounded)
{
    double sum = *bounded = 0;
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        double left = FDIV_TUNED(information_tail_rows) / rows;
        bool is_open = isinf(is_upper ? divergence->at_infinity : divergence->at_zero);
        for (size_t i = 0; i < at->count && left > 0; i++) {
            size_t k = is_upper ? at->count - 1 - i : i;
            double of_p = at->shares[k] * at->ratios[k];
            double of_q = at->shares[k] * fmin(left / of_p, 1);
            sum += is_open ? of_q * at->f[k] : 0;
            if (!is_open && !is_upper && at->ratios[k] < 0.5)
                *bounded += of_q * (divergence->at_zero - at->f[k]);
            left -= of_p;
        }
    }
    return sum;
}

/* The ends stand as far off as kl's imply, together with the error of the plug-in sum itself. */
static fdiv_status widen(fdiv_job *job, const fdiv_scored *scored, distribution *at,
                         const fdiv_divergence *divergence, double confidence,
                         fdiv_interval_estimate *estimate)
{
    const fdiv_side_units *units = scored->pairing->units.side;
    fdiv_arena mark = job->arena;
    float *terms = FDIV_NEW(job, float, fdiv_max(units[FDIV_P].rows, units[FDIV_Q].rows));
    double error = 0, of_side = 0;
    FDIV_TRY(fdiv_divergence_apply(job, divergence, at->ratios, at->count, at->f, NULL));
    for (size_t k = 0; k < at->count; k++)
        at->moved[k] = fmin(at->f[k] / (at->rows[FDIV_P] * at->ratios[k] + at->rows[FDIV_Q]), 1e20);
    const float *scores = scored->scores;
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t row = 0; row < units[side].rows; row++)
            terms[row] = (float)at->moved[at->place[fdiv_score_bin(*scores++)]];
        FDIV_TRY(
            fdiv_error_of_mean(job, &units[side], scored->pairing->units.count, terms, &of_side));
        error = hypot(error, at->rows[side] * of_side);
    }
    fdiv_arena_rewind(&job->arena, mark);
    double value = estimate->value;
    double bounded = 0,
           tails = sum_tails(at, divergence, at->rows[FDIV_P] / scored->design_effect, &bounded);
    error *= fdiv_quantile_for(units, confidence);
    /* Near its upper limit, what a divergence lacks of that falls as about exp(-kl). */
    double lacking = divergence->at_zero + divergence->at_infinity - value;
    double per_nat = fmax((estimate->high - value) / (at->kl.high - at->kl.value),
                          isinf(lacking) ? 0 : lacking * fmin(at->kl.value / 2, 1));
    double misfit = fmin(value, at->misfit * per_nat);
    estimate->at_least |= tails > FDIV_TUNED(information_tail_share) * estimate->high;
    estimate->low =
        fmax(value - hypot(value - estimate->low, hypot(error, 0.6 * misfit)) - tails, 0);
    estimate->high =
        value + hypot(estimate->high - value, hypot(error, misfit + bounded)) + 2 * tails;
    return FDIV_OK;
}

static fdiv_status other_intervals(fdiv_job *job, const fdiv_scored *scored,
                                   fdiv_divergences divergences, double confidence,
                                   fdiv_interval_estimate kl, fdiv_interval_estimate *estimates)
{
    fdiv_arena mark = job->arena;
    distribution *at = FDIV_NEW(job, distribution, 1);
    count_scores(scored, at);
    double binning = FDIV_TUNED(information_shape) * fmin(scored->binned, 1 / 6.0) /
                     cbrt(at->rows[FDIV_P] / scored->design_effect);
    at->kl = kl;
    at->misfit = binning + scored->total.allowance + scored->total.unresolved;
    const double targets[] = {kl.low, kl.high, kl.value}; /* the last leaves its ratios */
    for (size_t t = 0; t < FDIV_COUNT(targets); t++) {
        double step = match_kl(at, targets[t]);
        for (size_t i = 0; i < divergences.count; i++) {
            double *figures[] = {&estimates[i].low, &estimates[i].high, &estimates[i].value};
            if (divergences.items[i].family != FDIV_F_kl)
                FDIV_TRY(mean_of_f(job, at, &divergences.items[i], step, figures[t]));
        }
    }
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_interval_estimate *it = &estimates[i];
        if (divergences.items[i].family == FDIV_F_kl)
            continue;
        /* A binary variable hardly moves an f with a kink, such as tv's, which grows as sqrt(kl).
         */
        if (isnan(divergences.items[i].curvature) && kl.value > 0)
            it->high = fmax(it->high, it->value + it->value * fmax(1 - it->value * it->value, 0) *
                                                      (sqrt(kl.high / kl.value) - 1));
        it->high = fmax(it->high, it->value);
        FDIV_TRY(widen(job, scored, at, &divergences.items[i], confidence, it));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_scored_intervals(fdiv_job *job, const fdiv_scored *scored,
                                  fdiv_divergences divergences, double confidence,
                                  fdiv_interval_estimate *estimates)
{
    fdiv_interval_estimate kl = {.at_least = scored->at_least};
    FDIV_TRY(kl_interval(job, scored, confidence, &kl));
    for (size_t i = 0; i < divergences.count; i++)
        estimates[i] = kl;
    if (fdiv_needs_shuffled_scores(divergences))
        FDIV_TRY(other_intervals(job, scored, divergences, confidence, kl, estimates));
    for (size_t i = 0; i < divergences.count; i++) {
        double most = divergences.items[i].at_zero + divergences.items[i].at_infinity;
        estimates[i].high = estimates[i].at_least ? most : estimates[i].high;
        estimates[i].at_least &= isinf(most) != 0;
    }
    return FDIV_OK;
}
