/* The parts of the neural estimator: plan from the options, train, and measure. */
#ifndef FDIV_NEURAL_NEURAL_H
#define FDIV_NEURAL_NEURAL_H

#include "inference/estimate.h"
#include "neural/fit.h"

enum { FDIV_MOST_CLASSES = 4 };

typedef struct {
    const fdiv_shallow_rows *rows;
    fdiv_objective objective;
    fdiv_network_class classes[FDIV_MOST_CLASSES]; /* to choose from */
    size_t class_count;
    double holdout, rate;
    size_t batch, epochs;
} fdiv_neural_plan;

/* Refuses options that contradict each other or the divergence. */
fdiv_status fdiv_neural_check(fdiv_job *job, const fdiv_options *options,
                              const fdiv_divergence *divergence);
double fdiv_neural_holdout(const fdiv_options *options);
fdiv_neural_plan fdiv_neural_plan_for(const fdiv_options *options, const fdiv_shallow_rows *rows,
                                      const fdiv_divergence *divergence);

/* The theorem's rate for the whole error, known only up to a constant. */
typedef struct {
    const char *formula; /* NULL if no theorem covers the plan */
    const char *assumption;
    double value;
} fdiv_neural_rate;

fdiv_neural_rate fdiv_neural_rate_of(const fdiv_options *options, const fdiv_neural_plan *plan,
                                     const fdiv_network_class *class, double rows);

typedef struct {
    fdiv_shallow_fit fit;
    fdiv_split split;
    fdiv_fold_range scored; /* the folds whose value it gives */
} fdiv_network;

typedef struct {
    fdiv_network_class class;
    fdiv_network networks[FDIV_SHALLOW_FOLDS];
    size_t count;
} fdiv_networks;

fdiv_status fdiv_neural_train(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_networks *trained);

typedef struct {
    double value, error, freedom; /* the objective, its standard error, and that's freedom */
    bool at_least; /* one sample has many rows where the other has too few to tell the ratio */
} fdiv_measure;

/* The objective over the folds that the networks score. */
fdiv_status fdiv_neural_measure(fdiv_job *job, const fdiv_neural_plan *plan,
                                const fdiv_networks *trained, fdiv_measure *measure);

typedef struct {
    fdiv_interval_estimate interval;
    fdiv_network_class class;
    fdiv_objective objective;
    double holdout;
    size_t networks, epochs, batch;
    bool has_bound; /* the rows that a network trains on are independent, as both of these need */
    fdiv_class_bound bound;
    fdiv_neural_rate rate;
} fdiv_neural_estimate;

/* Fills one estimate for each divergence. */
fdiv_status fdiv_estimate_by_network(fdiv_job *job, const fdiv_options *options,
                                     const fdiv_pair *pair, fdiv_divergences divergences,
                                     fdiv_neural_estimate *estimates);

#endif
