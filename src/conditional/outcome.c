#include "conditional/outcome.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "conditional/adjustment.h"
#include "conditional/regression.h"
#include "inference/tuning.h"

/* The terms of the calibration: 1, ln r, the learners' score, and hinges of the score. */
enum { HINGES = 5, TERMS = 3 + HINGES };

/* Arrays over rows have P's n and then Q's. */
typedef struct {
    const fdiv_pair *pair;
    const fdiv_balance *balance;
    size_t n, rows;
    double *targets; /* less the first of them; 0 in P */
    double *shares;  /* of each row in its side; in Q, times r */
    double *scores, knots[HINGES];
    double *fitted;
    double *pulls;     /* for Q's rows: the estimate's slope in the row's target */
    double *residuals; /* and the row's error had the linear part left it out */
} model;

/* Past Q's last rows the model is linear in the score, and constant in the ratio. */
static void find_terms(const model *self, size_t row, bool uses_ratio, double terms[TERMS])
{
    terms[0] = 1;
    terms[1] = uses_ratio ? fmin(self->balance->log_ratios[row], self->balance->edge) : 0;
    terms[2] = self->scores[row];
    for (size_t k = 0; k < HINGES; k++)
        terms[3 + k] = fmax(self->scores[row] - self->knots[k], 0);
}

/* Each piece of the spline needs rows, and the outer ones serve to extrapolate. */
static fdiv_status place_knots(fdiv_job *job, model *self)
{
    double least = FDIV_TUNED(metric_hinge_rows) / self->balance->rows[FDIV_Q], last = 0;
    const double shares[HINGES] = {fmax(least, 0.005), 0.2, 0.7, 0.93, 1 - fmax(least, 0.005)};
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_sort_copy(job, self->scores + self->n, self->rows - self->n, &sorted));
    for (size_t k = 0; k < HINGES; k++) {
        bool has_room = fmin(shares[k] - last, 1 - shares[k]) > 0.99 * least && least < 0.25;
        self->knots[k] = has_room ? fdiv_quantile(sorted, last = shares[k]) : INFINITY;
    }
    return FDIV_OK;
}

/* The learners attend to both sides' regions of X. */
static fdiv_status learn_scores(fdiv_job *job, model *self)
{
    double *factors = FDIV_NEW(job, double, self->rows);
    for (size_t i = 0; i < self->rows; i++)
        factors[i] = i < self->n ? 1 : 1 + fdiv_truncated_ratio(self->balance, i);
    fdiv_pair weighted;
    FDIV_TRY(fdiv_pair_reweigh(job, self->pair, factors, &weighted));
    FDIV_TRY(fdiv_learn_regression(job, &weighted, self->targets + self->n, self->scores));
    return place_knots(job, self);
}

/* A least-squares fit, in terms that are whitened by their Gram matrix. */
typedef struct {
    double whitening[TERMS * TERMS], coefficients[TERMS];
    double of_p[TERMS]; /* the terms' mean over P */
} calibration;

static void whiten(const calibration *fit, const double terms[TERMS], double white[TERMS])
{
    for (size_t k = 0; k < TERMS; k++)
        white[k] = fdiv_dot(fit->whitening + k * TERMS, terms, TERMS);
}

static void calibrate(const model *self, bool uses_ratio, calibration *fit)
{
    double *gram = memset(fit->whitening, 0, sizeof fit->whitening);
    double terms[TERMS], sums[FDIV_SIDES][TERMS] = {{0}};
    for (size_t i = 0; i < self->rows; i++) {
        bool in_q = i >= self->n;
        double weight =
            self->shares[i] / (in_q && !uses_ratio ? fdiv_truncated_ratio(self->balance, i) : 1);
        find_terms(self, i, uses_ratio, terms);
        for (size_t k = 0; k < TERMS; k++) {
            sums[in_q][k] += weight * terms[k] * (in_q ? self->targets[i] : 1);
            for (size_t l = 0; in_q && l <= k; l++)
                gram[k * TERMS + l] += weight * terms[k] * terms[l];
        }
    }
    for (size_t k = 1; k < TERMS; k++) /* a ridge, for terms that hardly vary */
        gram[k * TERMS + k] += FDIV_TUNED(metric_ridge) * gram[0] / self->balance->rows[FDIV_Q];
    fdiv_whiten(gram, TERMS);
    whiten(fit, sums[FDIV_Q], fit->coefficients);
    whiten(fit, sums[FDIV_P], fit->of_p);
}

static void white_terms(const model *self, const calibration *fit, size_t row, double white[TERMS])
{
    double terms[TERMS];
    find_terms(self, row, true, terms);
    whiten(fit, terms, white);
}

/* Regresses the residuals on the features and labels, with P's rows at next to no weight. A row's
 * pull is its weight times the same regression's fit to P's shares over their weights. Sets whether
 * the features were too many. */
static fdiv_status fit_linear_part(fdiv_job *job, model *self, bool *lacks_features)
{
    const double faint = 1e-9;
    fdiv_pooled_sample sample;
    fdiv_adjustment adjustment;
    FDIV_TRY(fdiv_pool_sample(job, self->pair, self->balance, &sample));
    sample.effective_rows = FDIV_TUNED(metric_linear_share) * 2 * self->balance->rows[FDIV_Q];
    float *errors = FDIV_NEW(job, float, 2 * sample.pitch), *of_p = errors + sample.pitch;
    for (size_t i = 0; i < self->rows; i++) {
        sample.variance[i] =
            (float)fmax(self->shares[i] * (double)self->rows * (i < self->n ? faint : 1), 1e-20);
        errors[i] = i < self->n ? 0 : (float)self->residuals[i];
        of_p[i] = i < self->n ? (float)(1 / (faint * (double)self->rows)) : 0;
    }
    fdiv_adjustment_settings linear = {.strata.least_units = self->rows, .is_linear = true};
    FDIV_TRY(fdiv_adjustment_fit(job, &sample, &linear, &adjustment));
    fdiv_remove_fit(&adjustment, errors, 2);
    *lacks_features = adjustment.lacks_features;
    for (size_t i = 0; i < self->n; i++)
        self->fitted[i] -= errors[i];
    for (size_t i = self->n; i < self->rows; i++) {
        double leverage = fdiv_leverage(&adjustment, i);
        self->pulls[i] = -sample.variance[i] * of_p[i];
        if (leverage < 0.8) /* or else the row is all but fitted by itself */
            self->residuals[i] = errors[i] / (1 - leverage);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static double mean_over_p(const model *self)
{
    return fdiv_dot(self->shares, self->fitted, self->n);
}

/* The calibration makes up whatever the linear part's pulls leave of its terms' mean over P. */
static void find_influence(const model *self, calibration *fit, fdiv_expected_mean *mean)
{
    const fdiv_side_units *units = self->pair->units.side;
    double white[TERMS], squares = 0, total = 0, extrapolated = 0;
    for (size_t i = self->n; i < self->rows; i++) {
        white_terms(self, fit, i, white);
        for (size_t k = 0; k < TERMS; k++)
            fit->of_p[k] -= self->pulls[i] * white[k];
    }
    for (size_t i = 0; i < self->n; i++) {
        double influence = self->shares[i] * (self->fitted[i] - mean->value);
        mean->influence[fdiv_unit_of(&units[FDIV_P], i)] += influence;
        extrapolated += self->balance->log_ratios[i] > self->balance->edge ? fabs(influence) : 0;
    }
    for (size_t i = self->n; i < self->rows; i++) {
        white_terms(self, fit, i, white);
        double pull = self->pulls[i] + self->shares[i] * fdiv_dot(white, fit->of_p, TERMS);
        double leverage = fmin(self->shares[i] * fdiv_dot(white, white, TERMS), 0.75);
        mean->influence[fdiv_unit_of(&units[FDIV_Q], i - self->n)] +=
            pull * self->residuals[i] / (1 - leverage);
        squares += self->shares[i] * fdiv_square(self->residuals[i]);
        total += self->shares[i];
    }
    mean->deviation = sqrt(squares / total);
    mean->doubt += FDIV_TUNED(metric_extrapolation) * extrapolated;
}

fdiv_status fdiv_expect_mean(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                             const double *targets, fdiv_expected_mean *mean)
{
    *mean = (fdiv_expected_mean){.influence = FDIV_NEW(job, double, pair->units.count)};
    fdiv_arena mark = job->arena;
    size_t n = pair->side[FDIV_P].rows, rows = fdiv_pooled_rows(pair);
    model self = {pair,
                  balance,
                  n,
                  rows,
                  .targets = FDIV_NEW(job, double, rows),
                  .shares = FDIV_NEW(job, double, rows),
                  .scores = FDIV_NEW(job, double, rows),
                  .fitted = FDIV_NEW(job, double, rows),
                  .pulls = FDIV_NEW(job, double, rows),
                  .residuals = FDIV_NEW(job, double, rows)};
    for (size_t i = 0; i < n; i++)
        self.shares[i] = fdiv_share_of(&pair->units.side[FDIV_P], i);
    for (size_t i = n; i < rows; i++) {
        self.shares[i] =
            fdiv_share_of(&pair->units.side[FDIV_Q], i - n) * fdiv_truncated_ratio(balance, i);
        self.targets[i] = targets[i - n] - targets[0];
    }
    FDIV_TRY(learn_scores(job, &self));
    calibration unweighted, fit;
    calibrate(&self, false, &unweighted);
    calibrate(&self, true, &fit);
    for (size_t i = 0; i < rows; i++) {
        double white[TERMS];
        white_terms(&self, &fit, i, white);
        self.fitted[i] = fdiv_dot(fit.coefficients, white, TERMS);
        self.residuals[i] = self.targets[i] - self.fitted[i];
    }
    /* What the weights have corrected, they have corrected only as well as r is known. */
    double calibrated = mean_over_p(&self);
    double corrected = calibrated - fdiv_dot(unweighted.coefficients, unweighted.of_p, TERMS);
    bool lacks_features = false;
    if (fdiv_most_pooled_rows(pair) >= rows / 2) /* with more rows the learners hardly shrink */
        FDIV_TRY(fit_linear_part(job, &self, &lacks_features));
    mean->value = mean_over_p(&self);
    mean->doubt = FDIV_TUNED(metric_ratio_error) * fabs(corrected) +
                  (lacks_features ? fabs(mean->value - calibrated) : 0);
    find_influence(&self, &fit, mean);
    mean->value += targets[0];
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
