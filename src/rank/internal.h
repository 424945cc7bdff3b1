/* The steps of a rank estimate: views (column.c, slicing.c), each view's estimate and their sums
 * (estimate.c, frequencies.c), and the interval (interval.c). fit.c takes them in turn. Weights and
 * units enter the variance through design.c, and the bias through rao_scott.c. */
#ifndef FDIV_RANK_INTERNAL_H
#define FDIV_RANK_INTERNAL_H

#include "base/numeric.h"
#include "rank/bernstein.h"
#include "rank/rank.h"
#include "rank/rao_scott.h"

/* These make `views`, whose count and influence sample are set, finely enough for histograms up to
 * `order`, or by sorting. A column's missing values come last, in a bin of their own. Slicing
 * counts each row as progress once for each direction. */
fdiv_status fdiv_view_column(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t order,
                             bool exact, const fdiv_views *views);
fdiv_status fdiv_view_slices(fdiv_job *job, const fdiv_pair *pair,
                             const fdiv_projection *projection, size_t order, bool exact,
                             const fdiv_views *views);

/* Fills a view, which has room for a bin for each row, by sorting. NaN comes last. */
fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const fdiv_units *units, const fdiv_unit_rows sample[FDIV_SIDES],
                           fdiv_view *view);

/* Fills the histogram of a view whose `bin_of` is set; `numbers` has room for each bin. Returns how
 * crowded the worst bin is that may hold more than one value. */
double fdiv_view_fill(fdiv_isa isa, const fdiv_bins *bins, const fdiv_tally counts[FDIV_SIDES],
                      size_t order, const fdiv_unit_rows sample[FDIV_SIDES], uint32_t *numbers,
                      fdiv_view *view);

/* Quantising only makes ties, but a crowded bin hides the order of its rows. A bin is crowded if it
 * holds more than this share of each side, as a geometric mean, or less in Q's tails, where b is
 * narrower. A divergence could then move by about 5 % of its standard error. */
double fdiv_crowding_tolerance(size_t order, const fdiv_units *units);

/* One view's estimate of one divergence, or the sum of several views' estimates. */
typedef struct {
    double plugin, bias;
    double variance[FDIV_SIDES];       /* of one row's influence: the error's first-order term */
    double sample_squares[FDIV_SIDES]; /* of its influences, with the design's `stands_for` */
    double second_order;               /* the standard deviation of the second-order term */
    double as_one_square;              /* the same, were that term a single chi-square */
    double lower_bound;
} fdiv_view_estimate;

typedef struct {
    fdiv_view_estimate total;
    double *influence[FDIV_SIDES]; /* of each row of the influence sample, summed over views */
} fdiv_view_sums;

typedef struct {
    fdiv_rank_settings settings; /* with the order in use, and the risk of one view's bound */
    const fdiv_units *units;
    const fdiv_unit_rows *sample;
    const fdiv_design *design;
    const fdiv_scores *scores; /* NULL without a design */
    double rows[FDIV_SIDES]; /* effective: each side's rows over their first-order design effect */
    size_t basis_count;      /* 0 for a frequency table */
    fdiv_basis bases[2];     /* of K and, to extrapolate, 2K */
    fdiv_second_order second[2]; /* at the same orders */
    size_t views;                /* so far */
    double *histogram;           /* the sum of their ratios */
    fdiv_view_sums *sums;        /* for each divergence */
    double *values;              /* [view][divergence], without their bias */
} fdiv_rank_fit;

/* With the first six fields set, makes ready for so many `views`. */
fdiv_status fdiv_rank_begin(fdiv_job *job, fdiv_rank_fit *fit, bool precise, size_t views);
fdiv_status fdiv_rank_add(fdiv_job *job, fdiv_rank_fit *fit, const fdiv_view *views, size_t count);

/* The estimate for categories, with each bin's influence, not yet centred. Where a category that
 * one side lacks makes the divergence infinite, half a row is counted there. */
fdiv_status fdiv_estimate_frequencies(fdiv_job *job, const fdiv_rank_fit *fit,
                                      const fdiv_divergence *divergence,
                                      const fdiv_histogram *counts, double *influence[FDIV_SIDES],
                                      fdiv_view_estimate *estimate);

/* Where f has a kink at 1, an error of this standard `deviation` raises f by a bias that is there
 * only while the truth is near 1. This is the share of the bias to remove at an observed `distance`
 * from 1: on average all of it when P = Q. */
static inline double fdiv_kink_share(double distance, double deviation)
{
    return deviation > 0 ? sqrt(3) * exp(-fdiv_square(distance / deviation)) : 0;
}

/* The mean over views of the divergence with that index, and the variances of its error's terms. */
typedef struct {
    double plugin, value;
    double first_order, second_order;
    double freedom, skewness; /* of the first */
    double design_effect[FDIV_SIDES];
} fdiv_rank_mean;

fdiv_status fdiv_rank_mean_of(fdiv_job *job, const fdiv_rank_fit *fit, size_t index,
                              fdiv_rank_mean *mean);

/* Views that were drawn at random, in independent sets of `set_size`, add their own variance. */
fdiv_rank_estimate fdiv_rank_interval(const fdiv_rank_fit *fit, size_t index, fdiv_rank_mean mean,
                                      size_t set_size);

#endif
