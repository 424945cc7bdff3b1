/* The ways to split the pooled rows into P and Q that a test compares the observed one with.
 *
 * Rows are relabelled in units of equal size: single rows, random groups of one side's rows where
 * there are many, or runs of dependent rows. Such units are exchangeable when P = Q, so the test is
 * exact, and their labels stay in cache however long the tables are. Rows left over keep their
 * side.
 */
#ifndef FDIV_PERMUTATION_PERMUTATIONS_H
#define FDIV_PERMUTATION_PERMUTATIONS_H

#include "base/numeric.h"
#include "kernels/relabel.h"
#include "permutation/test.h"

typedef struct {
    size_t rows; /* pooled: those of P, then those of Q */
    size_t side_rows[FDIV_SIDES];
    const uint32_t
        *picks;        /* each pooled row's number in its table; NULL if all are taken, in order */
    uint16_t *unit_of; /* for each pooled row */
    size_t count;      /* of splits; the first is the observed one */
    bool is_exhaustive;
    bool is_series;   /* the units are runs of a series, only roughly independent */
    bool is_lopsided; /* one series has much the longer memory */
    fdiv_labels labels;
    float *excess;   /* how many more rows each split gives P; NULL where groups are of one size */
    uint32_t *probe; /* pooled rows in random order, blind to their sides */
    size_t probe_count;
} fdiv_splits;

fdiv_status fdiv_splits_draw(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                             fdiv_splits *splits);

/* The rows of one side's table that take part. */
static inline fdiv_rows fdiv_splits_rows(const fdiv_splits *splits, int side)
{
    size_t first = splits->picks && side == FDIV_Q ? splits->side_rows[FDIV_P] : 0;
    return (fdiv_rows){splits->picks, first, splits->side_rows[side]};
}

/* Whether a view's time goes by its rows, and no longer by its cells. */
static inline bool fdiv_splits_are_long(const fdiv_splits *splits)
{
    return splits->rows > 65536;
}

/* P's share of the pooled rows. */
static inline double fdiv_splits_share(const fdiv_splits *splits)
{
    return (double)splits->side_rows[FDIV_P] / (double)splits->rows;
}

/* Unbalanced groups are not exchangeable, and doubling a p-value was measured to hold the level. */
static inline double fdiv_guarded_pvalue(const fdiv_splits *splits, double pvalue)
{
    return splits->is_lopsided ? fmin(2 * pvalue, 1) : pvalue;
}

/* All but the finding, from a statistic for each permutation. */
fdiv_test_outcome fdiv_outcome_of(const fdiv_splits *splits, const float *statistics);

#endif
