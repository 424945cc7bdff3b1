/* Choosing a view's bins and scores, from the reference's counts. */
#ifndef FDIV_MONITOR_SCORES_H
#define FDIV_MONITOR_SCORES_H

#include "monitor/baseline.h"

/* Fills the `bins` and `bin_of` of the view of a column's values, and the column's levels. `fine`
 * has the reference's weight in each of fdiv_fine_bins, in effective rows. */
fdiv_status fdiv_merge_fine_bins(fdiv_job *job, const fdiv_frame *frame, const double *fine,
                                 fdiv_monitored_view *view, fdiv_monitored_column *column);

/* Fills the view's `rows`, `shares`, `shapes` and scores, from the reference's weight in each bin.
 * Their priors add up to 1, and their variances are those of independent rows. */
fdiv_status fdiv_choose_scores(fdiv_job *job, const fdiv_baseline *baseline, const double *counts,
                               fdiv_monitored_view *view);

/* Shares the prior among the kinds of view, and sets where each view's sums start. */
void fdiv_share_priors(fdiv_baseline *baseline);

#endif
