/* A column reduced to ordered bins, with each side's count and range of values in each. It comes
 * from rows or from profiles, and what works on counts needs nothing else. Where a side has
 * weights, its counts, those of missing values too, are sums of weights, which add up to its rows.
 */
#ifndef FDIV_BINS_COLUMN_H
#define FDIV_BINS_COLUMN_H

#include "bins/count.h"
#include "bins/histogram.h"

typedef struct {
    double low, high;
} fdiv_range;

typedef struct {
    const fdiv_column *column;
    const fdiv_units *units;
    /* Of the values that are there; no bin is empty. Categories go from common to rare. */
    fdiv_histogram histogram;
    double *lows, *highs;             /* of each bin; a category's are its code */
    fdiv_range (*ranges)[FDIV_SIDES]; /* of each side's values in each bin, where it has any */
    double missing[FDIV_SIDES];
} fdiv_binned_column;

/* No bins yet, and room for `capacity`. */
fdiv_status fdiv_binned_new(fdiv_job *job, const fdiv_column *column, const fdiv_units *units,
                            size_t capacity, fdiv_binned_column *binned);

/* Adds the next bin, unless it is empty. */
void fdiv_binned_append(fdiv_binned_column *binned, const fdiv_range ranges[FDIV_SIDES], double p,
                        double q);

/* Adds the bins of a category column, from the `tallies` of each side's labels or, if that is
 * NULL, from the column's `counts`. Either way `counts` gives the order. */
fdiv_status fdiv_binned_append_labels(fdiv_job *job, const fdiv_tally *tallies,
                                      fdiv_binned_column *binned);

/* The histogram with a last bin for missing values, if there are any. It shares the memory. */
fdiv_histogram fdiv_binned_with_missing(const fdiv_binned_column *binned);

/* Makes room for every column of a pair, with its own units, so that parallel tasks can fill them.
 */
fdiv_status fdiv_binned_of_pair(fdiv_job *job, const fdiv_pair *pair, fdiv_binned_column **binned);

/* Fills one of those, finely and blind to the sides. */
fdiv_status fdiv_bin_column(fdiv_job *job, const fdiv_pair *pair, size_t column,
                            fdiv_binned_column *binned);

/* Bins at so many `quantiles` of `sorted`, and room for the bin of each row of P and then of Q. */
typedef struct {
    fdiv_sorted sorted;
    size_t quantiles;
    const fdiv_bins *bins; /* at most FDIV_MOST_COARSE_BINS */
    uint16_t *bin_of;
} fdiv_coarse_bins;

enum { FDIV_MOST_COARSE_BINS = 256 };

/* The same for a column of numbers, with bins that merge into the coarse ones. So one pass over the
 * rows serves both. */
fdiv_status fdiv_bin_column_within(fdiv_job *job, const fdiv_pair *pair, size_t column,
                                   fdiv_coarse_bins coarse, fdiv_binned_column *binned);

#endif
