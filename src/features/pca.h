/* Principal component analysis: the eigenvectors and eigenvalues of a sample's covariance. */
#ifndef FDIV_FEATURES_PCA_H
#define FDIV_FEATURES_PCA_H

#include "base/job.h"

/* Feature f of row i is at[f * pitch + i]; `pitch` is a multiple of FDIV_MAX_LANES. */
typedef struct {
    float *at;
    size_t pitch, width, rows;
} fdiv_pca_sample;

/* Component k of x is axes[k] . (x - mean). The variances descend. */
typedef struct {
    size_t count;
    double *mean, *variances;
    double *axes; /* [count][width], orthonormal */
} fdiv_pca;

/* Both centre the sample in place, and allocate from the job's arena. This one finds every axis, at
 * a cost of width^2 (rows + width). */
fdiv_status fdiv_pca_all(fdiv_job *job, fdiv_pca_sample sample, fdiv_pca *pca);

/* Up to `most` leading axes, by subspace iteration with a last Rayleigh-Ritz step, at a cost of
 * most * width * rows. It keeps those whose variance is clearly above the Marchenko-Pastur edge,
 * s^2 (1 + sqrt(width / rows))^2, which independent features of variance s^2 would reach. */
fdiv_status fdiv_pca_leading(fdiv_job *job, fdiv_pca_sample sample, size_t most, fdiv_pca *pca);

#endif
