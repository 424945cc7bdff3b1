/* Feature construction: which formulas of two columns tell the sides apart, where neither column
 * does alone, nor the norm or a linear combination of all columns. A formula's merit is the score
 * statistic of a step function on its quantiles, and forward selection takes the best few. */
#ifndef FDIV_FEATURES_DERIVED_SEARCH_H
#define FDIV_FEATURES_DERIVED_SEARCH_H

#include "features/derived.h"
#include "features/map.h"
#include "kernels/learning.h"

/* `numbers` has the mapped columns of numbers, at the `rows` of P and then of Q, and is padded with
 * 0. `norms` has their squared norms. `derived` has room for FDIV_MOST_DERIVED. A statistic is
 * divided by `design_effect`. */
fdiv_status fdiv_derived_search(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                                fdiv_tile numbers, fdiv_tile norms, double design_effect,
                                fdiv_derived *derived, size_t *count);

#endif
