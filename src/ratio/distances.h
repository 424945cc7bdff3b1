/* Mahalanobis distances from one side, in the columns of numbers. A row that breaks a linear
 * relation is far away by them, though no column shows it. */
#ifndef FDIV_RATIO_DISTANCES_H
#define FDIV_RATIO_DISTANCES_H

#include "data/pair.h"

/* Writes one for each row of either side. A missing value counts as its column's median. With
 * fewer than 2 or more than 64 columns of numbers, or too few rows for them, it writes nothing. */
fdiv_status fdiv_distances_from(fdiv_job *job, const fdiv_pair *pair, int side,
                                double *distances[FDIV_SIDES]);

#endif
