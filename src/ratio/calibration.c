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

/* Sets the covariance and information, and the descent of the penalised loss. */
static void expand(const fdiv_score_counts *scores, const double *variances,
                   fdiv_calibration *calibration, double *descent)
{
    double curvature[TERMS][TERMS] = {{0}},
           prior = log(scores->rows[FDIV_P] / scores->rows[FDIV_Q]);
    calibration->information = 0;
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
        calibration->information += rows * p * (1 - p);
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

void fdiv_calibration_fit(const fdiv_score_counts *scores, double evidence, bool is_flexible,
                          fdiv_calibration *calibration)
{
    double hinge = is_flexible ? FDIV_TUNED(hinge_prior_flexible) : FDIV_TUNED(hinge_prior_simple);
    memcpy(calibration->coefficients, identity, sizeof identity);
    const double variances[TERMS] = {100, FDIV_TUNED(slope_prior), hinge, hinge};
    const double longest_step = 0.3; /* of Newton's method */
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
    /* The stack fitted the slope on these same rows, so no prior may hide its variance. */
    hinge = FDIV_TUNED(hinge_prior_interval);
    expand(scores, (double[]){100, 1e4, hinge, hinge}, calibration, (double[TERMS]){0});
    for (size_t k = 0; k < TERMS; k++)
        calibration->coefficients[k] /=
            1 + exp(FDIV_TUNED(shrinkage_rate) * (FDIV_TUNED(shrinkage_evidence) - evidence));
    for (int side = 0; side < FDIV_SIDES; side++)
        calibration->limits[side] = log(scores->rows[!side] + 1) + FDIV_TUNED(log_ratio_margin);
}
