/* Coordinate descent for a logistic regression whose terms are products of two features. The
 * constant moves with each term, so that a term acts as if it were centred. */
#ifndef FDIV_RATIO_LEARNERS_TERMS_H
#define FDIV_RATIO_LEARNERS_TERMS_H

#include "ratio/learners/learner.h"

/* For the prior of a coefficient, as multiples of its sampling variance. */
extern const double fdiv_term_variances[FDIV_PRIOR_VARIANCES];

typedef struct {
    const fdiv_learning_kernels *kernels;
    fdiv_logistic fit;
    float *constant; /* the model's */
    float *ones;     /* a feature */
    double ridge;    /* the precision that is added to each coefficient's */
    double total_weight;
    double drift; /* the logits' mean square change since the weights were exact */
} fdiv_descent;

/* A term, and the Newton estimate of its coefficient with all others held. */
typedef struct {
    const float *a, *b;
    float *coefficient;
    double mean, precision, estimate, z;
} fdiv_term;

fdiv_status fdiv_descent_start(fdiv_job *job, fdiv_logistic fit, float *constant, double ridge,
                               fdiv_descent *descent);

/* Brings the residuals and weights up to the logits, and the constant to its best value. */
void fdiv_descent_refresh(fdiv_descent *descent);

fdiv_term fdiv_term_measure(fdiv_descent *descent, const float *a, const float *b,
                            float *coefficient);

/* Moves the coefficient to this share of its estimate, or to 0 if that is under `least_z`. */
void fdiv_term_step(fdiv_descent *descent, const fdiv_term *term, double share, double least_z);

#endif
