/* The search for a decision table's next rule, on histograms of each node's rows. A rule's gain is
 * the sum over the nodes of the log Bayes factor for a split; a node that shows none costs little.
 */
#ifndef FDIV_RATIO_LEARNERS_TABLE_RULES_H
#define FDIV_RATIO_LEARNERS_TABLE_RULES_H

#include "ratio/learners/learner.h"

enum { FDIV_MOST_NODES = 1024 };

typedef struct {
    float residual, weight;
} fdiv_node_sums;

static inline void fdiv_node_add(fdiv_node_sums *to, fdiv_node_sums more)
{
    *to = (fdiv_node_sums){to->residual + more.residual, to->weight + more.weight};
}

/* A row's branch is how many of the `edges` lie below it, or 0 if there is no such branch. They
 * are `step` bins apart, from `first_edge` on; a step above 1 makes a band of two edges. */
typedef struct {
    const fdiv_binned_feature *of;
    size_t first_edge, edges, branches;
    float gain;
    size_t step;
} fdiv_rule;

typedef struct {
    const fdiv_logistic *fit;
    fdiv_binned_features features;
    uint16_t *nodes; /* of each row */
    size_t node_count;
    size_t table;      /* the caller counts its tables here, from 1 */
    size_t *useful_in; /* for each feature, the last table in which it was near the best, or 0 */
    size_t next_other; /* the features that were not take turns */
    bool revises_band; /* bands take long to try, so they are otherwise tried only at the root */
} fdiv_rule_search;

fdiv_status fdiv_rule_search_start(fdiv_job *job, const fdiv_fold *fold, fdiv_rule_search *search);

/* Puts all rows into one node. */
void fdiv_rules_clear(fdiv_rule_search *search);

/* The best rule on the features that were lately useful, and on so many `others`; the very first
 * search tries all. The rule has no branches if none fits. */
fdiv_status fdiv_rule_find(fdiv_job *job, fdiv_rule_search *search, size_t others, fdiv_rule *best);

void fdiv_rule_apply(fdiv_rule_search *search, fdiv_rule rule);

#endif
