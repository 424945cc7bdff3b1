/* The views of a table's rows in which a change is sought, beside its columns.
 *
 * A slow series visits all its ranks for long stretches, so those cannot show a fault in it. Two
 * views of a column can: whether a value is missing or far from the others, and its step's size.
 *
 * The rest come from the normal scores z of the columns of numbers, whose precision matrix is W:
 * each column's residual given the others, (W z)_j; the leading principal components; the mean of
 * z; and Mahalanobis's distance z' W z. Residuals are also taken on the columns' own scales, where
 * sums hold exactly. */
#ifndef FDIV_CHANGES_VIEWS_H
#define FDIV_CHANGES_VIEWS_H

#include "data/pair.h"

#define FDIV_NO_COLUMN SIZE_MAX

typedef struct {
    fdiv_values values;
    size_t column; /* that it is of; else FDIV_NO_COLUMN */
    bool is_joint; /* it depends on other columns */
    bool is_steps; /* neighbours share a row, so they are dependent */
} fdiv_row_view;

typedef struct {
    fdiv_row_view *items; /* the columns come first */
    size_t count;
} fdiv_row_views;

/* Of the pair's first side. */
fdiv_status fdiv_make_views(fdiv_job *job, const fdiv_pair *pair, fdiv_row_views *views);

#endif
