/* Platt scaling (Platt, 1999), with a hinge in either tail: a held-out score s becomes
 *
 *     ln dP/dQ = a + b s + c max(s - 1, 0) + d min(s + 1, 0),
 *
 * by logistic regression with normal priors around (0, 1, 0, 0). */
#ifndef FDIV_RATIO_CALIBRATION_H
#define FDIV_RATIO_CALIBRATION_H

#include "inference/score_bins.h"

enum { FDIV_CALIBRATION_TERMS = 4 };

typedef struct {
    double coefficients[FDIV_CALIBRATION_TERMS];
    double covariance[FDIV_CALIBRATION_TERMS][FDIV_CALIBRATION_TERMS];
    double limits[FDIV_SIDES]; /* on the size of a log ratio in favour of each side */
} fdiv_calibration;

/* The hinges have narrow priors, unless the rows show that the scores are off in the tails. */
void fdiv_calibration_fit(const fdiv_score_counts *scores, fdiv_calibration *calibration);

void fdiv_calibration_terms(double score, double terms[FDIV_CALIBRATION_TERMS]);
double fdiv_calibrate(const fdiv_calibration *calibration, double score);

#endif
