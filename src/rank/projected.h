/* Grids for projections, which are floats with a spread near 1, and mostly bell-shaped. */
#ifndef FDIV_RANK_PROJECTED_H
#define FDIV_RANK_PROJECTED_H

#include "rank/grid.h"

/* Order matters where both sides have rows, so the bins follow the product of their densities. */
fdiv_compander fdiv_fit_bell(float *const projected[FDIV_SIDES], const size_t counts[FDIV_SIDES],
                             int32_t bins);

/* In these two, `x` and `cells` are padded to FDIV_MAX_LANES. */
void fdiv_projected_locate(fdiv_isa isa, const fdiv_grid *grid, const float *x, size_t count,
                           int32_t *cells);

/* Adds up to FDIV_GRID_RUN values to the counts of their cells. */
void fdiv_projected_count(fdiv_isa isa, const fdiv_grid *grid, const float *x, size_t count,
                          uint32_t *counts);

#endif
