/* Independent component analysis by symmetric FastICA (Hyvarinen, 1999). Where the columns are sums
 * of independent sources that are not normal, as in a rotated box or a signal plus noise, splines
 * fit the sources far better than a mixture fits the columns. */
#ifndef FDIV_FEATURES_UNMIXING_H
#define FDIV_FEATURES_UNMIXING_H

#include "features/latent.h"

/* The sources are matrix (x - mean), and have unit variance. */
typedef struct {
    double *matrix; /* NULL where the rows are too thin in some direction */
    double log_determinant;
    const double *mean;
} fdiv_unmixing;

/* Spoils the rows, which must be near the centre 0 and the scale 1. */
fdiv_status fdiv_unmixing_find(fdiv_job *job, fdiv_latent rows, const float *weights,
                               int iterations, fdiv_unmixing *unmixing);

#endif
