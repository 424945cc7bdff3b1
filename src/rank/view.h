/* A view is one way to put the rows on a line: a column, or a projection.
 *
 * Counts alone cannot tell how views, or the rows of a unit, vary together. For that, every view
 * keeps the bins of the influence sample: some rows of each side. */
#ifndef FDIV_RANK_VIEW_H
#define FDIV_RANK_VIEW_H

#include "bins/histogram.h"

typedef struct {
    fdiv_histogram histogram;
    int32_t *bin_of[FDIV_SIDES]; /* for each row of the influence sample */
} fdiv_view;

typedef struct fdiv_design fdiv_design;

typedef struct {
    fdiv_view *views;
    size_t count, set_size;            /* as in fdiv_projection */
    fdiv_unit_rows sample[FDIV_SIDES]; /* the influence sample, which may have no rows */
    /* Its weights and units (rank/design.h). NULL from counts, and for independent rows of equal
     * weight. */
    const fdiv_design *design;
} fdiv_views;

/* These fail unless the input suits the method `rank`, or `sliced`. */
fdiv_status fdiv_need_one_column(fdiv_job *job, size_t width);
fdiv_status fdiv_need_directions(fdiv_job *job, const fdiv_views *directions);

/* How many rows are enough to show how directions, and the rows of a unit, vary together. */
size_t fdiv_influence_sample_size(const fdiv_side_units *units);

/* No bins yet, and room for `capacity`. */
fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_unit_rows sample[FDIV_SIDES],
                          fdiv_view *view);

#endif
