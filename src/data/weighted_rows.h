/* Weighted rows as a model learns from them. */
#ifndef FDIV_DATA_WEIGHTED_ROWS_H
#define FDIV_DATA_WEIGHTED_ROWS_H

#include "data/units.h"

/* A row's weight, scaled so that the side's weights add up to Kish's effective rows. A weighted
 * log likelihood then has about the noise of so many unweighted rows. */
static inline double fdiv_effective_weight(const fdiv_side_units *units, size_t row)
{
    return units->weights ? units->weights[row] / units->mean_square_weight : 1;
}

/* How many units of equal size and weight the side is worth, if a unit's rows were all alike. */
static inline double fdiv_effective_units(const fdiv_side_units *units)
{
    return (double)units->rows / (units->size * units->mean_square_weight);
}

/* Welch's degrees of freedom for a difference of the sides, if all units were equally variable. */
double fdiv_welch_freedom(const fdiv_units *units);

/* Such rows have together less than this share of the weight, and nothing is fitted to them. */
static inline bool fdiv_has_negligible_weight(const fdiv_side_units *units, size_t row)
{
    return fdiv_weight_of(units, row) < 1e-4;
}

/* Those of a side's `rows` whose weight is not negligible. */
fdiv_status fdiv_rows_with_weight(fdiv_job *job, const fdiv_side_units *units, size_t rows,
                                  fdiv_rows *kept);

#endif
