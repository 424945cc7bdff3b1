/* Training networks, and evaluating their objective. */
#ifndef FDIV_NEURAL_NETWORK_H
#define FDIV_NEURAL_NETWORK_H

#include "inference/variance.h"
#include "neural/plan.h"

typedef struct {
    fdiv_network_class class;
    /* With no validation folds it runs all its epochs, the later half at a tenth of the rate. */
    fdiv_cyclic_range train, validation;
    fdiv_cyclic_range holdout; /* the folds that it is evaluated on */
    uint64_t stream;           /* of random numbers */

    float *weights;
    double epochs;           /* that went into the weights */
    double validation_value; /* of the training objective */
} fdiv_network;

/* The progress that training one network counts. */
enum { FDIV_TRAINING_WORK = 1 << 20 };

/* Sets the last three fields. The weights are the caller's, and start zeroed. */
fdiv_status fdiv_network_train(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_network *network);

typedef struct {
    fdiv_network items[FDIV_NEURAL_FOLDS]; /* all of one class */
    size_t count;
} fdiv_networks;

fdiv_status fdiv_networks_cross_fit(fdiv_job *job, const fdiv_neural_plan *plan,
                                    fdiv_networks *networks);

typedef struct {
    double value;
    fdiv_variance variance;
    bool at_least; /* one sample has many rows where the other has too few to tell the ratio */
} fdiv_objective_estimate;

/* The objective on the networks' holdout folds. `influence` is NULL, or zeroed for each unit. */
fdiv_status fdiv_networks_evaluate(fdiv_job *job, const fdiv_neural_plan *plan,
                                   const fdiv_network *networks, size_t count, double *influence,
                                   fdiv_objective_estimate *estimate);

/* Roughly what one row costs to learn from. */
static inline double fdiv_network_nanoseconds(const fdiv_shallow *shape)
{
    return 0.03 * (double)(shape->width * (2 * shape->features + 10));
}

#endif
