/* A view is one way to put the rows on a line: a column, or a projection. */
#ifndef FDIV_RANK_VIEW_H
#define FDIV_RANK_VIEW_H

#include "rank/cells.h"

/* Counts alone cannot tell how views, or neighbouring rows, vary together. A few rows, grouped
 * by block, are followed through every view for that. */
typedef struct {
    uint32_t *rows;
    size_t count;
    size_t in_block;        /* how many consecutive ones stand for each block */
    size_t block, all_rows; /* as in the table */
} fdiv_watched;

typedef struct {
    fdiv_cells cells;
    int32_t *cell_of[FDIV_SIDES]; /* for each watched row */
} fdiv_view;

typedef struct {
    double low, high;
} fdiv_range;

typedef struct {
    fdiv_cells cells;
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

/* With no row to show otherwise, each block counts as one row and all views as one view. */
static inline fdiv_watched fdiv_unwatched(const fdiv_table *table)
{
    return (fdiv_watched){.in_block = 1, .block = table->block, .all_rows = table->rows};
}

/* How many are enough to follow through directions. */
size_t fdiv_rows_to_watch(const fdiv_table *table);

/* Up to `wanted` rows of the table. */
fdiv_status fdiv_watch_rows(fdiv_job *job, const fdiv_table *table, size_t wanted,
                            fdiv_watched *watched);

fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_watched watched[FDIV_SIDES],
                          fdiv_view *view);

/* Fills a view, which has room for a cell for each row, by sorting. NaN comes last. */
fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const size_t rows[FDIV_SIDES], const fdiv_watched watched[FDIV_SIDES],
                           fdiv_view *view);

#endif
