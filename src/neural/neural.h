/* The neural estimator (Sreekumar, Zhang and Goldfeld, 2021): the largest value of a variational
 * lower bound over a bounded class G of networks with one hidden layer,
 *
 *     max over g in G of mean_P gain(g) - mean_Q cost(g),
 *
 * evaluated on held-out rows by cross-fitting or, as in the paper, on the training rows. */
#ifndef FDIV_NEURAL_NEURAL_H
#define FDIV_NEURAL_NEURAL_H

#include "inference/estimate.h"
#include "neural/plan.h"

typedef struct {
    fdiv_interval_estimate interval;
    fdiv_network_class class;
    fdiv_neural_plan plan;
    size_t networks, epochs;
    bool has_bound; /* the rows are independent and of equal weight, as these two need */
    fdiv_class_bound bound;
    fdiv_neural_rate rate;
} fdiv_neural_estimate;

/* Fills one estimate for each divergence, none of which may be the caller's own. */
fdiv_status fdiv_estimate_by_network(fdiv_job *job, const fdiv_neural_settings *settings,
                                     const fdiv_pair *pair, fdiv_divergences divergences,
                                     fdiv_neural_estimate *estimates);

#endif
