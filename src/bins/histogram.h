/* A one-dimensional view of two samples, reduced to ordered cells with a count from each.
 * Histograms are computed from cells alone, wherever those came from. */
#ifndef FDIV_BINS_HISTOGRAM_H
#define FDIV_BINS_HISTOGRAM_H

#include "data/sorted.h"

typedef struct {
    size_t count;
    double *before[FDIV_SIDES]; /* count + 1 numbers each: the rows in earlier cells */
    double
        blur; /* over cells that may hide an order, the largest of the smaller of the two shares */
} fdiv_cells;

static inline double fdiv_cells_rows(const fdiv_cells *cells, int side)
{
    return cells->before[side][cells->count];
}

static inline double fdiv_cells_in(const fdiv_cells *cells, int side, size_t cell)
{
    return cells->before[side][cell + 1] - cells->before[side][cell];
}

static inline void fdiv_cells_append(fdiv_cells *cells, double p, double q)
{
    size_t at = cells->count++;
    cells->before[FDIV_P][at + 1] = cells->before[FDIV_P][at] + p;
    cells->before[FDIV_Q][at + 1] = cells->before[FDIV_Q][at] + q;
}

/* No cells yet, and room for `capacity`. */
fdiv_status fdiv_cells_new(fdiv_job *job, size_t capacity, fdiv_cells *cells);

/* Whether the two sides have the same share in every cell. */
bool fdiv_cells_agree(const fdiv_cells *cells);

/* `numbers` gets each cell's new number; an empty one gets that of the next. */
void fdiv_cells_drop_empty(fdiv_cells *cells, uint32_t *numbers);

/* The cells of sorted values, each array followed by a NaN. Up to `run` untied values of one side
 * in a row share a cell, which changes no histogram. `tops`, if not NULL, gets each cell's largest
 * value. */
void fdiv_cells_merge(double *const sorted[FDIV_SIDES], const size_t counts[FDIV_SIDES], size_t run,
                      fdiv_cells *cells, double *tops);

#endif
