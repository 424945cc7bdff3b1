#include "ratio/calibration.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "inference/tuning.h"

#include <string.h>

enum { TERMS = FDIV_CALIBRATION_TERMS };

/* The coefficients that leave scores as they are. */
static const double identity[TERMS] = {0, 1, 0, 0};

void fdiv_calibration_terms(double score, double terms[FDIV_CALIBRATION_TERMS])
{
    terms[0] = 1;
    terms[1] = score;
    terms[2] = fmax(score - 1, 0);
    terms[3] = fmin(score + 1, 0);
}

static double unclipped(const fdiv_calibration *calibration, double score)
{
    double terms[TERMS];
    fdiv_calibration_terms(score, terms);
    return fdiv_dot(calibration->coefficients, terms, TERMS);
}

double fdiv_calibrate(const fdiv_calibration *calibration, double score)
{
    return fdiv_clamp(unclipped(calibration, score), -calibration->limits[FDIV_Q],
                      calibration->limits[FDIV_P]);
}

/* Sets the covariance, and the descent of the penalised loss. */
static void expand(const fdiv_score_counts *scores, const double *variances,
                   fdiv_calibration *calibration, double *descent)
{
    double curvature[TERMS][TERMS] = {{0}},
           prior = log(scores->rows[FDIV_P] / scores->rows[FDIV_Q]);
    for (size_t k = 0; k < TERMS; k++) {
        descent[k] = (identity[k] - calibration->coefficients[k]) / variances[k];
        curvature[k][k] = 1 / variances[k];
    }
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        double in_p = scores->in[FDIV_P][bin], rows = fdiv_pooled_count(scores, bin);
        if (rows == 0)
            continue;
        double score = fdiv_bin_score(bin), terms[TERMS];
        double p = 1 / (1 + exp(-prior - unclipped(calibration, score)));
        fdiv_calibration_terms(score, terms);
        for (size_t k = 0; k < TERMS; k++) {
            descent[k] += (in_p - rows * p) * terms[k];
            for (size_t l = 0; l <= k; l++)
                curvature[k][l] += rows * p * (1 - p) * terms[k] * terms[l];
        }
    }
    fdiv_whiten(&curvature[0][0], TERMS);
    memset(calibration->covariance, 0, sizeof calibration->covariance);
    for (size_t i = 0; i < TERMS; i++)
        for (size_t k = 0; k < TERMS; k++)
            for (size_t l = 0; l < TERMS; l++)
                calibration->covariance[k][l] += curvature[i][k] * curvature[i][l];
}

/* Newton's method, from the present coefficients. */
static void descend(const fdiv_score_counts *scores, const double *variances,
                    fdiv_calibration *calibration)
{
    const double longest_step = 0.3;
    for (int iteration = 0; iteration < 30; iteration++) {
        double descent[TERMS], step[TERMS], longest = 0;
        expand(scores, variances, calibration, descent);
        for (size_t k = 0; k < TERMS; k++) {
            step[k] = fdiv_dot(calibration->covariance[k], descent, TERMS);
            longest = fmax(longest, fabs(step[k]));
        }
        if (longest < 1e-7)
            break;
        for (size_t k = 0; k < TERMS; k++)
            calibration->coefficients[k] += step[k] * fmin(1, longest_step / longest);
    }
}

void fdiv_calibration_fit(const fdiv_score_counts *scores, fdiv_calibration *calibration)
{
    double narrow = FDIV_TUNED(hinge_prior_narrow), wide = FDIV_TUNED(hinge_prior_wide);
    const double widened[TERMS] = {100, FDIV_TUNED(slope_prior), wide, wide};
    memcpy(calibration->coefficients, identity, sizeof identity);
    descend(scores, (double[]){100, FDIV_TUNED(slope_prior), narrow, narrow}, calibration);
    double descent[TERMS], gain = 0, hinge = FDIV_TUNED(hinge_prior_interval);
    expand(scores, widened, calibration, descent);
    for (size_t k = 0; k < TERMS; k++)
        gain += descent[k] * fdiv_dot(calibration->covariance[k], descent, TERMS) / 2;
    if (gain > FDIV_TUNED(hinge_least_gain)) {
        descend(scores, widened, calibration);
        hinge = wide;
    }
    /* The stack fitted the slope on these same rows, so no prior may hide its variance. */
    expand(scores, (double[]){100, 1e4, hinge, hinge}, calibration, descent);
    for (int side = 0; side < FDIV_SIDES; side++)
        calibration->limits[side] = log(scores->rows[!side] + 1) + FDIV_TUNED(log_ratio_margin);
}
