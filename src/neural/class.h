/* The bounded classes of shallow networks (Sreekumar, Zhang and Goldfeld, 2021; Sreekumar and
 * Goldfeld, 2022), and how far an objective on a sample can stray from its mean over one. */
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
