/* Weighing the learners' scores: logistic regression with weights that are never negative. */
#ifndef FDIV_RATIO_STACK_H
#define FDIV_RATIO_STACK_H

#include "ratio/features.h"

enum { FDIV_LEARNERS = 8 };

typedef struct {
    double weights[FDIV_LEARNERS];
    bool is_barred[FDIV_LEARNERS]; /* its weight stays as it is */
    double intercept;
    double loss; /* in nats, over all the rows, with a mild penalty on the weights */
} fdiv_stack;

/* Starts from the stack as it is. Each feature of `scores` is a learner's; later ones keep weight
 * 0.
 */
void fdiv_stack_fit(fdiv_isa isa, fdiv_tile scores, const float *side, fdiv_stack *stack);

/* The log odds of P for each row. */
void fdiv_stack_apply(const fdiv_stack *stack, fdiv_isa isa, fdiv_tile scores, float *odds);

#endif
