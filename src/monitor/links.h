/* Links: each column of numbers is regressed on the others, so that a row which breaks their
 * relation has a large residual. The regressors are normal scores, the numbers themselves, and a
 * table for each of a few discrete columns, which is found by backfitting. The fit is a ridge
 * regression, made robust by iteratively reweighted least squares with Cauchy's weights.
 *
 * Cross-fitting keeps the reference's residuals like those of new rows: the regressions of each
 * fold are fitted on the other fold, and new rows are dealt to the folds at random. */
#ifndef FDIV_MONITOR_LINKS_H
#define FDIV_MONITOR_LINKS_H

#include "monitor/views.h"

enum { FDIV_MOST_LINKS = 2 }; /* of a column: of its normal score, and of its number */

/* Appends a view for each link that explains a fair part of its column, with its bins but no
 * scores. The rows have `bins` and `folds`, and get `numbers`. */
fdiv_status fdiv_fit_links(fdiv_job *job, fdiv_viewed_rows *rows, fdiv_baseline *baseline);

#endif
