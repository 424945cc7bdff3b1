/* Dependent rows make an event's count vary more than a binomial one does, even where nothing
 * changes. So log likelihood ratios are divided by Pearson's dispersion within the segments
 * (quasi-likelihood; Wedderburn, 1974): the largest that is clearly above that of independent rows,
 * over batches of doubling length up to that of the interval. */
#ifndef FDIV_CHANGES_DISPERSION_H
#define FDIV_CHANGES_DISPERSION_H

#include "changes/events.h"

/* Gives every event the design effect of the weights and of any given units, none below `least`. */
fdiv_status fdiv_start_design_effects(fdiv_job *job, const fdiv_side_units *units,
                                      fdiv_events *events, double *least);

/* Raises the design effects, which started at `least`. The segments are those between the `count`
 * ascending `bounds`. */
fdiv_status fdiv_raise_design_effects(fdiv_job *job, const size_t *bounds, size_t count,
                                      double least, fdiv_events *events);

#endif
