/* The bounded classes of shallow networks (Sreekumar, Zhang and Goldfeld, 2021; Sreekumar and
 * Goldfeld, 2022), and a uniform bound on an objective's estimation error over such a class. With
 * C / sqrt(n) the class's Rademacher complexity, and L and R the Lipschitz constant and the range
 * of each side's term, with probability 1 - delta the error is at most
 *
 *     2 C (L_P / sqrt(N) + L_Q / sqrt(M)) + sqrt(ln(2 / delta) (R_P^2 / N + R_Q^2 / M) / 2). */
#ifndef FDIV_NEURAL_CLASS_H
#define FDIV_NEURAL_CLASS_H

#include "neural/objective.h"

/* The limits on the size of each weight, for inputs no larger in size than 1. */
typedef struct {
    fdiv_shallow shape;
    double inner;  /* a1, also for the biases */
    double outer;  /* a2 */
    double offset; /* a3, also for the affine term */
} fdiv_network_class;

/* The class of that width and weight limit, c. */
fdiv_network_class fdiv_network_class_of(fdiv_shallow shape, double weight_limit);

/* On the largest gap, over the class, between the objective on the samples and its true value. */
typedef struct {
    double mean_error; /* bounds the mean of the largest gap in either one direction */
    double deviation;  /* the gap is within their sum, with the given confidence */
    bool vacuous;      /* the objective's range alone says as much */
} fdiv_class_bound;

/* For so many independent rows on each side. */
fdiv_class_bound fdiv_network_class_bound(const fdiv_network_class *class,
                                          const fdiv_objective *objective,
                                          const double independent[FDIV_SIDES], double confidence);

#endif
