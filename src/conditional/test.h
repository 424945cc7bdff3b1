/* The test that the other columns, given those with `is_given`, are alike on both sides. */
#ifndef FDIV_CONDITIONAL_TEST_H
#define FDIV_CONDITIONAL_TEST_H

#include "conditional/balance.h"
#include "permutation/test.h"

typedef struct {
    fdiv_test_outcome test;
    double outside;          /* the share of P where Q has no rows, so that nothing was compared */
    bool is_empty;           /* nothing was compared at all */
    bool lacks_features;     /* the given columns are too many for the rows */
    double balanced_rows;    /* of each of two equal, independent sides that would tell as much */
    size_t rows[FDIV_SIDES]; /* that were scored */
    bool is_subsample;
} fdiv_conditional_outcome;

/* Fits the given columns' ratio, and a critic of the rest. The pair has columns of both kinds. */
fdiv_status fdiv_test_given(fdiv_job *job, const fdiv_pair *pair, size_t draws,
                            fdiv_conditional_outcome *outcome);

/* The same from fits at hand. The `critic` has a held-out score for each row, and may be NULL. */
fdiv_status fdiv_test_balanced(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                               const float *critic, size_t draws,
                               fdiv_conditional_outcome *outcome);

#endif
