/* The view of one column. */
#ifndef FDIV_RANK_COLUMN_H
#define FDIV_RANK_COLUMN_H

#include "rank/view.h"

/* Numbers are ranked finely enough for histograms up to `order`, or exactly. Categories get a cell
 * each. Either way missing values come last, in a cell of their own. */
fdiv_status fdiv_column_view(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t order,
                             bool exact, const fdiv_watched watched[FDIV_SIDES], fdiv_view *view);

/* Fails unless so many columns suit the method `rank`. */
fdiv_status fdiv_need_one_column(fdiv_job *job, size_t width);

#endif
