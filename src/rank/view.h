/* A view is one way to put the rows on a line: a column, or a projection. */
#ifndef FDIV_RANK_VIEW_H
#define FDIV_RANK_VIEW_H

#include "bins/histogram.h"

/* Counts alone cannot tell how views, or neighbouring rows, vary together. A few rows, grouped
 * by block, are followed through every view for that. */
typedef struct {
    fdiv_unit_rows sample;
    fdiv_side_units units; /* of all the rows */
} fdiv_watched;

typedef struct {
    fdiv_histogram cells;
    int32_t *cell_of[FDIV_SIDES]; /* for each watched row */
} fdiv_view;

typedef struct {
    double low, high;
} fdiv_range;

typedef struct {
    fdiv_histogram cells;
    fdiv_range *values; /* of each cell, NaN for missing; NULL for categories */
} fdiv_counted_column;

/* The views of a pair that comes from profiles, ready made. */
typedef struct fdiv_counted {
    fdiv_counted_column *columns;

    fdiv_view *directions;
    size_t slices, set_size; /* no slices if there are no directions to be had */
    fdiv_watched watched[FDIV_SIDES];
    fdiv_pair rows; /* a side's own rows or its row sample; it may have none */
} fdiv_counted;

static inline bool fdiv_counted_has_rows(const fdiv_counted *counted)
{
    return counted->rows.side[FDIV_P].rows > 0 && counted->rows.side[FDIV_Q].rows > 0;
}

fdiv_status fdiv_counted_need_directions(fdiv_job *job, const fdiv_counted *counted);

/* How many rows are enough to follow through directions. */
size_t fdiv_rows_to_watch(const fdiv_side_units *units);

fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_watched watched[FDIV_SIDES],
                          fdiv_view *view);

/* Fills a view, which has room for a cell for each row, by sorting. NaN comes last. */
fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const size_t rows[FDIV_SIDES], const fdiv_watched watched[FDIV_SIDES],
                           fdiv_view *view);

#endif
