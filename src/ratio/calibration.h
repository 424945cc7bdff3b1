/* Platt scaling (Platt, 1999), with a hinge in either tail: a held-out score s becomes
 *
 *     ln dP/dQ = a + b s + c max(s - 1, 0) + d min(s + 1, 0),
 *
 * by logistic regression with normal priors around (0, 1, 0, 0). */
#ifndef FDIV_RATIO_CALIBRATION_H
#define FDIV_RATIO_CALIBRATION_H

#include "inference/score_bins.h"

#include <stdbool.h>

enum { FDIV_CALIBRATION_TERMS = 4 };

typedef struct {
    double coefficients[FDIV_CALIBRATION_TERMS];
    double covariance[FDIV_CALIBRATION_TERMS][FDIV_CALIBRATION_TERMS];
    double limits[FDIV_SIDES]; /* on the size of a log ratio in favour of each side */
    double information;        /* the sum over rows of p (1 - p), with p the probability of P */
} fdiv_calibration;

/* With little `evidence` of any difference, in nats, the coefficients shrink to 0. A critic that
 * `is_flexible` tends to be underconfident in the tails, and gets wider priors on the hinges. */
void fdiv_calibration_fit(const fdiv_score_counts *scores, double evidence, bool is_flexible,
                          fdiv_calibration *calibration);

void fdiv_calibration_terms(double score, double terms[FDIV_CALIBRATION_TERMS]);
double fdiv_calibrate(const fdiv_calibration *calibration, double score);

#endif
