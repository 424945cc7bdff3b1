/* The test that the other columns, given those with `is_given`, are alike on both sides. */
#ifndef FDIV_CONDITIONAL_TEST_H
#define FDIV_CONDITIONAL_TEST_H

#include "conditional/adjustment.h"
#include "permutation/test.h"

typedef struct {
    fdiv_test_outcome test;
    double outside;       /* the share of P where Q has no rows, so that nothing was compared */
    bool is_empty;        /* nothing was compared at all */
    bool lacks_features;  /* the given columns are too many for the rows */
    double balanced_rows; /* of each of two equal, independent sides that would tell as much */
    size_t sampled[FDIV_SIDES]; /* the rows that were used, if only a sample was; or else 0 */
} fdiv_conditional_outcome;

/* Fits the given columns' ratio, and a critic of the rest. The pair has columns of both kinds. */
fdiv_status fdiv_test_given(fdiv_job *job, const fdiv_pair *pair, size_t draws,
                            fdiv_conditional_outcome *outcome);

/* The steps of that, for the estimate to share. The state must stay where it is. */
typedef struct {
    fdiv_pair pair; /* the rows that are used */
    fdiv_balance balance;
    fdiv_pooled_sample sample;
    fdiv_adjustment_settings settings;
    fdiv_conditional_outcome outcome;
} fdiv_conditioning;

fdiv_status fdiv_conditioning_start(fdiv_job *job, const fdiv_pair *pair, fdiv_conditioning *state);

/* Sets the outcome, and the settings' learnt terms. The `critic` has a held-out score for each row,
 * and may be NULL. */
fdiv_status fdiv_conditioning_test(fdiv_job *job, fdiv_conditioning *state, const float *critic,
                                   size_t draws);

#endif
