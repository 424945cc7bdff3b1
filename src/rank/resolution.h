/* How fine bins must be for a rank histogram of order K. Quantising only makes ties, which the rank
 * histogram handles, but a crowded bin hides the order of its rows. */
#ifndef FDIV_RANK_RESOLUTION_H
#define FDIV_RANK_RESOLUTION_H

#include "bins/bins.h"
#include "bins/histogram.h"

/* A bin is crowded if it holds more than this share of each side, as a geometric mean, or less in
 * Q's tails, where b is narrower. The order that it hides could then move a divergence by about 5 %
 * of its standard error. */
double fdiv_crowding_tolerance(size_t order, const size_t rows[FDIV_SIDES]);

/* Enough steps of a compander without octaves that a smooth distribution crowds none. */
int32_t fdiv_bell_steps(size_t order, const size_t rows[FDIV_SIDES]);

/* Such a compander for projections, which have a spread near 1 and are mostly bell-shaped. Order
 * matters where both sides have rows, so the steps follow the product of their densities. */
fdiv_compander fdiv_fit_bell(float *const projected[FDIV_SIDES], const size_t counts[FDIV_SIDES],
                             int32_t steps);

/* Fills a histogram that has room for the bins. Returns how crowded the worst bin is that may hold
 * more than one value. */
double fdiv_collect_counts(const fdiv_bins *bins, uint32_t *const counts[FDIV_SIDES], size_t order,
                           fdiv_histogram *histogram);

#endif
