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
    fdiv_histogram histogram;
    int32_t *bin_of[FDIV_SIDES]; /* for each watched row */
} fdiv_view;

/* The views along a profile's directions, ready made. */
typedef struct {
    fdiv_view *views;
    size_t count, set_size; /* as in fdiv_projection */
    fdiv_watched watched[FDIV_SIDES];
} fdiv_binned_directions;

/* Fails if there are none. */
fdiv_status fdiv_need_directions(fdiv_job *job, const fdiv_binned_directions *directions);

/* How many rows are enough to follow through directions. */
size_t fdiv_rows_to_watch(const fdiv_side_units *units);

fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_watched watched[FDIV_SIDES],
                          fdiv_view *view);

/* Fills a view, which has room for a cell for each row, by sorting. NaN comes last. */
fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const size_t rows[FDIV_SIDES], const fdiv_watched watched[FDIV_SIDES],
                           fdiv_view *view);

#endif
