#include "features/unmixing.h"

#include "base/algebra.h"
#include "base/numeric.h"

#include <string.h>

/* Replaces W with the nearest orthogonal matrix, (W W')^(-1/2) W. `room` holds four matrices. */
static void orthogonalise(double *matrix, size_t size, double *room)
{
    double *gram = room, *vectors = room + size * size, *along = room + 2 * size * size;
    fdiv_times_transpose(matrix, matrix, size, gram);
    fdiv_diagonalise(gram, size, vectors, along);
    memset(along, 0, size * size * sizeof *along);
    for (size_t k = 0; k < size; k++)
        for (size_t i = 0; i < size * size; i++)
            along[k * size + i % size] += vectors[k * size + i / size] * matrix[i];
    memset(matrix, 0, size * size * sizeof *matrix);
    for (size_t k = 0; k < size; k++) {
        double scale = 1 / sqrt(fmax(gram[k * size + k], 1e-30));
        for (size_t i = 0; i < size * size; i++)
            matrix[i] += vectors[k * size + i / size] * scale * along[k * size + i % size];
    }
}

/* The fixed-point step, as a map of the present sources s: row j is E g(s_j) s - E g'(s_j) e_j,
 * with g(s) = s / sqrt(1 + s^2). A little is added to the diagonal, so that sources that are all
 * but normal do not wander. */
static void find_step(const fdiv_learning_kernels *kernels, fdiv_latent rows, const float *weights,
                      double total, float *bent, double *step)
{
    for (size_t j = 0; j < rows.width; j++) {
        const float *s = fdiv_latent_column(rows, j);
        float *slopes = bent + rows.count;
        for (size_t i = 0; i < rows.count; i++) {
            float scale = 1 / sqrtf(1 + s[i] * s[i]);
            bent[i] = weights[i] * s[i] * scale;
            slopes[i] = scale * scale * scale;
        }
        double *row = step + j * rows.width;
        for (size_t k = 0; k < rows.width; k++)
            row[k] = kernels->dot(bent, fdiv_latent_column(rows, k), rows.count) / total;
        row[j] -= kernels->dot(weights, slopes, rows.count) / total;
        double sign = row[j] < 0 ? -1 : 1;
        for (size_t k = 0; k < rows.width; k++)
            row[k] *= sign;
        row[j] += 0.5 / sqrt(total);
    }
}

fdiv_status fdiv_unmixing_find(fdiv_job *job, fdiv_latent rows, const float *weights,
                               int iterations, fdiv_unmixing *unmixing)
{
    const double thinnest = 2e-3; /* a standard deviation, below which floats whiten poorly */
    size_t width = rows.width, area = width * width;
    fdiv_latent_moments moments;
    float *robust = NULL, *bent = FDIV_NEW(job, float, 2 * rows.count);
    FDIV_TRY(fdiv_robust_weights(job, rows, weights, &robust));
    FDIV_TRY(fdiv_moments_of(job, rows, robust, &moments));
    double *matrix = moments.covariance, *step = FDIV_NEW(job, double, 5 * area),
           *room = step + area;
    *unmixing = (fdiv_unmixing){NULL, fdiv_whiten(matrix, width), moments.mean};
    for (size_t j = 0; j < width; j++) {
        if (!(matrix[j * width + j] * thinnest < 1))
            return FDIV_OK;
        for (size_t i = 0; i < rows.count; i++)
            fdiv_latent_column(rows, j)[i] -= (float)moments.mean[j];
    }
    FDIV_TRY(fdiv_latent_multiply(job, matrix, rows));
    for (int iteration = 0; iteration < iterations; iteration++) {
        find_step(fdiv_learning_kernels_for(job->isa), rows, robust, moments.weight, bent, step);
        orthogonalise(step, width, room);
        FDIV_TRY(fdiv_latent_multiply(job, step, rows));
        for (size_t i = 0; i < area; i++)
            room[i] = matrix[i % width * width + i / width];
        fdiv_times_transpose(step, room, width, matrix);
    }
    unmixing->matrix = matrix;
    return FDIV_OK;
}
