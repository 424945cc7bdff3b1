/* The last step from a critic's held-out scores to log ratios: a line that may bend in either tail,
 * fitted by logistic regression. */
#ifndef FDIV_RATIO_CALIBRATION_H
#define FDIV_RATIO_CALIBRATION_H

#include "ratio/scores.h"

enum { FDIV_LINK_TERMS = 4 };

typedef struct {
    double coefficients[FDIV_LINK_TERMS];
    double covariance[FDIV_LINK_TERMS][FDIV_LINK_TERMS];
    double limits[FDIV_SIDES]; /* on the size of a log ratio in favour of each side */

    double information; /* the sum over rows of p (1 - p), with p the chance of P */
} fdiv_link;

/* With little `evidence` of any difference, in nats, the link fades to 0. A critic that
 * `is_flexible` tends to be timid in the tails, and gets more room to bend. */
void fdiv_link_fit(const fdiv_scores *scores, double evidence, bool is_flexible, fdiv_link *link);

void fdiv_link_terms(double score, double terms[FDIV_LINK_TERMS]);
double fdiv_link_apply(const fdiv_link *link, double score);

#endif
