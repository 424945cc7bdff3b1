/* Stacking (Wolpert, 1992): logistic regression of the side on the learners' held-out scores s_l,
 *
 *     logit = b + sum of w_l s_l, with every w_l >= 0.
 *
 * Each learner aims at the log ratio itself, so weights far above 1 are likelier noise than not,
 * and a mild ridge penalty holds them back. */
#ifndef FDIV_RATIO_STACK_H
#define FDIV_RATIO_STACK_H

#include "ratio/learners/learner.h"

typedef struct {
    double weights[FDIV_LEARNERS];
    bool is_used[FDIV_LEARNERS]; /* the others have no weight, and their scores are not read */
    double
        excess_noise[FDIV_LEARNERS]; /* a learner's design effect less 1, which raises its ridge */
    double intercept;
    double loss; /* in nats, over all the rows, with the penalty */
} fdiv_stack;

/* Starts from the stack as it is. `scores` has a feature for each learner. */
void fdiv_stack_fit(fdiv_isa isa, fdiv_tile scores, const float *side, fdiv_stack *stack);

void fdiv_stack_apply(const fdiv_stack *stack, fdiv_isa isa, fdiv_tile scores, float *logits);

#endif
