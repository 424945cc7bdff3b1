/* Tests for profiles, which have no rows to permute. Each view is tested on its own counts, and the
 * views are combined by Holm's steps, which hold however they depend on each other. */
#ifndef FDIV_PERMUTATION_COUNTS_H
#define FDIV_PERMUTATION_COUNTS_H

#include "profile/compare.h"

/* A p-value for each column, adjusted for their number. */
fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_comparison *profiles,
                                      double *pvalues);

/* One p-value and `view`: over the columns, the directions if there are any, and, for the
 * `method` auto, the row samples if both sides have one. */
fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_comparison *profiles,
                             const fdiv_options *options, fdiv_result *record, double *pvalue);

/* The p-value of one view, on rows in blocks of the given sizes. */
double fdiv_histogram_pvalue(const fdiv_histogram *cells, bool is_ordered,
                             const size_t blocks[FDIV_SIDES]);

#endif
