/* Rows on their way through a model's maps, as floats of about unit size. */
#ifndef FDIV_FEATURES_LATENT_H
#define FDIV_FEATURES_LATENT_H

#include "base/job.h"
#include "base/numeric.h"
#include "kernels/learning.h"

/* The limit keeps the powers of outliers finite. */
static inline float fdiv_to_latent(double x)
{
    return (float)fdiv_clamp(x, -1e6, 1e6);
}

/* Column j of row i is at[j * count + i], and `count` is a multiple of FDIV_MAX_LANES. */
typedef struct {
    float *at;
    size_t width, count;
} fdiv_latent;

static inline float *fdiv_latent_column(fdiv_latent rows, size_t j)
{
    return rows.at + j * rows.count;
}

static inline fdiv_tile fdiv_latent_tile(fdiv_latent rows)
{
    return (fdiv_tile){rows.at, rows.count, rows.width, rows.count};
}

/* Zeroed, with room for at least `count` rows. */
fdiv_status fdiv_latent_new(fdiv_job *job, size_t width, size_t count, fdiv_latent *rows);

/* Replaces each row x with M x. */
fdiv_status fdiv_latent_multiply(fdiv_job *job, const double *matrix, fdiv_latent rows);

/* Writes each row's product with the direction. */
void fdiv_latent_project(fdiv_latent rows, const double *direction, double *along);

/* Lowers the weights of rows far out, so that heavy tails do not rule the moments. The columns must
 * be near the centre 0 and the scale 1. */
fdiv_status fdiv_robust_weights(fdiv_job *job, fdiv_latent rows, const float *weights,
                                float **robust);

typedef struct {
    double weight, *mean, *covariance;
} fdiv_latent_moments;

fdiv_status fdiv_moments_of(fdiv_job *job, fdiv_latent rows, const float *weights,
                            fdiv_latent_moments *moments);

#endif
