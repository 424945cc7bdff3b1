/* The leading principal components of a sample, by orthogonal iteration. */
#ifndef FDIV_FEATURES_PCA_H
#define FDIV_FEATURES_PCA_H

#include "base/job.h"

enum { FDIV_MOST_AXES = 48 };

/* Component k of x is weights[k] . x - centres[k]: of mean 0 and variance 1. */
typedef struct {
    float *weights, *centres; /* with room for FDIV_MOST_AXES */
    size_t count;
} fdiv_axes;

/* Keeps the components that vary clearly more than independent features would allow. Feature f of
 * row i is sample[f * pitch + i], with zeros from `rows` to `pitch`; it is centred in place. */
fdiv_status fdiv_principal_axes(fdiv_job *job, float *sample, size_t pitch, size_t width,
                                size_t rows, fdiv_axes *axes);

#endif
