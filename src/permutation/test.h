/* Permutation tests of P = Q, for the jobs that need them. */
#ifndef FDIV_PERMUTATION_TEST_H
#define FDIV_PERMUTATION_TEST_H

#include "bins/column.h"
#include "permutation/combiner.h"
#include "result/result.h"

/* The test of each column alone. */
typedef struct {
    double *pvalues; /* adjusted for the number of columns */
    fdiv_binned_column
        *binned; /* from fdiv_binned_of_pair; filled in the same pass over the rows */
} fdiv_column_tests;

/* The test over all views and orders. */
typedef struct {
    double pvalue;
    fdiv_finding finding;
} fdiv_joint_test;

/* Either may be NULL. The two share the views of single columns, and neither changes the other. */
fdiv_status fdiv_test_views(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                            const fdiv_column_tests *by_column, fdiv_joint_test *joint);

/* Puts `view`: where the samples differ most. */
void fdiv_put_finding(fdiv_result *record, const fdiv_pair *pair, const fdiv_splits *splits,
                      fdiv_finding found);

/* Of one rank or sliced divergence. It puts `view`, `divergence`, `order` and `statistic`. */
fdiv_status fdiv_test_plainly(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                              const fdiv_options *options, fdiv_result *record, double *pvalue);

/* Puts `level`, `permutations` and `exhaustive`, and notes if no p-value could reach the level.
 * Profiles have no splits: give NULL. */
fdiv_status fdiv_put_splits(fdiv_job *job, fdiv_result *record, const fdiv_splits *splits,
                            double level);

#endif
