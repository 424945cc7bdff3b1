/* Bins for ranking P among the reference Q without a sort. They are the steps of a compander that
 * is fitted on Q, so most values need no search. Crowded steps are cut at values that the data
 * holds, and each such value is an atom, so a common value is never merged with its neighbours. */
#ifndef FDIV_BINS_REFERENCE_H
#define FDIV_BINS_REFERENCE_H

#include "bins/bins.h"

/* From a subsample of each side, as fdiv_sort_present leaves it. A bin that is no atom should hold
 * no more than the share `tolerance` of either side. */
fdiv_status fdiv_bins_on_reference(fdiv_job *job, const fdiv_sorted sorted[FDIV_SIDES],
                                   double tolerance, fdiv_bins *bins);

#endif
