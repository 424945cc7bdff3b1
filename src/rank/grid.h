/* Cells without a sort: squashed bins, with crowded ones split at values that the data holds.
 * Quantising only makes ties, which the histogram handles. */
#ifndef FDIV_RANK_GRID_H
#define FDIV_RANK_GRID_H

#include "bins/bins.h"
#include "bins/histogram.h"

/* Each split value has a cell to itself, so common values are never merged with their neighbours.
 * The last cell is for NaN. */
typedef struct {
    fdiv_compander compander;
    size_t split_count;
    double *splits;          /* ascending, and followed by enough NaN to end any search */
    uint16_t *splits_before; /* for each bin */
    unsigned search_width;   /* a power of two, and no bin has more splits */
} fdiv_grid;

enum { FDIV_GRID_RUN = 1024 }; /* values to locate at once, for buffers that stay in cache */

static inline size_t fdiv_grid_cells(const fdiv_grid *grid)
{
    return (size_t)grid->compander.steps + 2 * grid->split_count + 1;
}

/* A cell is crowded if it holds more than this share of each side, as a geometric mean, or less in
 * Q's tails, where b is narrower. The order that it hides could then move a divergence by about 5 %
 * of its standard error. */
double fdiv_grid_tolerance(size_t order, const size_t rows[FDIV_SIDES]);

/* Enough bins that a smooth distribution crowds none. */
int32_t fdiv_grid_bins(size_t order, const size_t rows[FDIV_SIDES]);

/* A category column's cells: its codes, and then one for missing. */
void fdiv_locate_labels(const double *codes, size_t count, size_t labels, int32_t *cells);

/* Octaves that suit a probe of each side, with its crowded bins split. A probe is sorted, and ends
 * with its only NaN, which is not counted. */
fdiv_status fdiv_grid_fit(fdiv_job *job, double *const probes[FDIV_SIDES],
                          const size_t counts[FDIV_SIDES], double tolerance, fdiv_grid *grid);

/* `cells` has room for `count` rounded up to FDIV_MAX_LANES. */
void fdiv_grid_locate(const fdiv_grid *grid, fdiv_isa isa, const double *x, size_t count,
                      int32_t *cells);

/* Fills `cells`, which has room for the grid's, from each side's counts. Returns how crowded the
 * worst cell is that may hold more than one value. */
double fdiv_grid_collect(const fdiv_grid *grid, uint32_t *const counts[FDIV_SIDES], size_t order,
                         fdiv_histogram *cells);

#endif
