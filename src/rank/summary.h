/* Rank divergences from start to end: choose the order, tally the views, and give the figures. */
#ifndef FDIV_RANK_SUMMARY_H
#define FDIV_RANK_SUMMARY_H

#include "bins/column.h"
#include "inference/estimate.h"
#include "rank/tally.h"

typedef struct {
    fdiv_divergences divergences;
    size_t order; /* 0 to choose it from the data */
    bool exact, extrapolate;
    double confidence;
    double bound_risk; /* the chance that a lower bound may fail; 0 for no bound */
} fdiv_rank_settings;

typedef struct {
    double plugin;
    bool diverges; /* a frequency table's plugin is infinite, and the figures count half rows */
    fdiv_interval_estimate figures;
    double views_error; /* the half-width that the choice of views alone would give */
} fdiv_rank_estimate;

typedef struct {
    size_t order;                  /* 0 for a frequency table */
    double *histogram;             /* H(n), as a mean over the views */
    fdiv_rank_estimate *estimates; /* for each divergence */
} fdiv_rank_summary;

enum { FDIV_ORDER_CAP = 1024 }; /* of one column, unless an order is given */

/* The largest order that may be chosen for such samples, up to `cap`. */
size_t fdiv_largest_order(const fdiv_units *units, size_t cap);

/* Starts a tally of `total` views, of which the first `count` settle the order, up to `largest`
 * (0 for a frequency table), and what dependent rows are worth. They are not yet added. */
fdiv_status fdiv_summary_begin(fdiv_job *job, const fdiv_rank_settings *settings, size_t largest,
                               const fdiv_watched watched[FDIV_SIDES], const fdiv_view *views,
                               size_t count, size_t total, fdiv_tally *tally);

/* Views that were drawn at random, in independent sets of `set_size`, add their own variance;
 * give 0 for views that are fixed. */
fdiv_status fdiv_summary_end(fdiv_job *job, const fdiv_rank_settings *settings,
                             const fdiv_tally *tally, size_t set_size, fdiv_rank_summary *summary);

/* All of that for one column, from rows or from counts. These make no notes, so parallel tasks may
 * call them. */
fdiv_status fdiv_summarise_column(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, size_t column, fdiv_rank_summary *summary);
fdiv_status fdiv_summarise_binned(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_binned_column *binned, fdiv_rank_summary *summary);

#endif
