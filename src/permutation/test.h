/* Tests of P = Q: permutation tests on rows, and tests of counts on profiles. */
#ifndef FDIV_PERMUTATION_TEST_H
#define FDIV_PERMUTATION_TEST_H

#include "options/options.h"
#include "profile/compare.h"

/* The kinds of view, from the easiest to explain. */
typedef enum {
    FDIV_VIEW_COLUMN,
    FDIV_VIEW_PAIR,
    FDIV_VIEW_ALIKE,    /* all columns, changed in the same way */
    FDIV_VIEW_RESIDUAL, /* of a column, from a tight relation with others */
    FDIV_VIEW_DIRECTION,
    FDIV_VIEW_OUTLYINGNESS,
    FDIV_VIEW_BALL,
    FDIV_VIEW_NEIGHBOURS,
    FDIV_VIEW_CRITIC
} fdiv_view_kind;

/* Where the samples differ most. */
typedef struct {
    fdiv_view_kind kind;
    const char *what; /* that differs, such as "location"; for outlyingness, what it is from */
    bool is_diffuse;  /* many views of the kind differ a little, and the fields below are unset */
    const char *columns[2];
    const fdiv_table *table; /* a ball has this `share` of the pooled rows, about `row` */
    size_t row;
    double share;
} fdiv_finding;

typedef struct {
    double pvalue, least_pvalue; /* the second is the least that any data could give */
    fdiv_finding finding;
    size_t permutations;
    bool is_exhaustive;
    bool is_wild_bootstrap; /* its draws took the place of the permutations */
    /* Only for the test of one divergence. Categories have no `order`, and a column no `slices`. */
    const char *divergence;
    double statistic;
    size_t order, slices;
} fdiv_test_outcome;

/* The test of each column alone. */
typedef struct {
    double *pvalues;            /* adjusted for the number of columns */
    fdiv_binned_column *binned; /* from fdiv_binned_of_pair; filled in the same pass */
} fdiv_column_tests;

/* The test over all views. `by_column`, if not NULL, shares the views of single columns and changes
 * nothing in the outcome. Without the option `joint`, the outcome has no p-value or finding. */
fdiv_status fdiv_test_rows(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                           const fdiv_column_tests *by_column, fdiv_test_outcome *outcome);

/* The test of one rank or sliced divergence. */
fdiv_status fdiv_test_divergence(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                 fdiv_test_outcome *outcome);

/* The test of profiles: over the columns, the directions if there are any, and, for the `method`
 * auto, the row samples if both sides have one. */
fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_comparison *profiles,
                             const fdiv_options *options, fdiv_test_outcome *outcome);

/* A p-value for each column of profiles, adjusted for their number. */
fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_comparison *profiles,
                                      double *pvalues);

#endif
