/* The design effects of the differences between the sides' mean scores, column by column. With d_j
 * a difference and v_j its cluster-robust variance, the effect is v_j over that of independent
 * rows.
 *
 * Random halves of one series are each dependent, but they move together, so their difference is
 * not. The evidence for that is the log likelihood ratio of the d_j under the variances of
 * independent rows and under the v_j. Past a threshold, the effects shrink by that ratio. */
#ifndef FDIV_DATA_COLUMN_EFFECTS_H
#define FDIV_DATA_COLUMN_EFFECTS_H

#include "data/pair.h"

typedef struct {
    double largest, mean; /* over the columns; at least 1 */
    double shrinkage;     /* the factor that those have had; 1 unless the sides move together */
} fdiv_column_effects;

typedef struct {
    double effect;
    double square; /* of the difference, over its variance for independent rows */
} fdiv_column_difference;

/* One difference's term of the evidence, and the factor for the sum of the terms. */
double fdiv_evidence_of_moving_together(fdiv_column_difference found);
double fdiv_shrinkage_of_effects(double evidence);

fdiv_status fdiv_measure_column_effects(fdiv_job *job, const fdiv_pair *pair,
                                        fdiv_column_effects *effects);

#endif
