/* Permutation tests of P = Q, for the jobs that need them. */
#ifndef FDIV_PERMUTATION_TEST_H
#define FDIV_PERMUTATION_TEST_H

#include "permutation/permutations.h"
#include "result/result.h"

/* Each of these two gives its p-value, and puts `view`: where the samples differ most. */

/* Over all views and orders. */
fdiv_status fdiv_test_jointly(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              fdiv_result *record, double *pvalue);

/* Of one rank or sliced divergence. It also puts `divergence`, `order` and `statistic`. */
fdiv_status fdiv_test_plainly(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              const fdiv_options *options, fdiv_result *record, double *pvalue);

/* A p-value for each column, adjusted for their number. */
fdiv_status fdiv_test_columns(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              double *pvalues);

/* Puts `level`, `permutations` and `exhaustive`, and notes if no p-value could reach the level.
 * Profiles have no splits: give NULL. */
fdiv_status fdiv_put_splits(fdiv_job *job, fdiv_result *record, const fdiv_splits *splits,
                            double level);

#endif
