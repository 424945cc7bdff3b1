#include "features/latent.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "kernels/product.h"

#include <string.h>

fdiv_status fdiv_latent_new(fdiv_job *job, size_t width, size_t count, fdiv_latent *rows)
{
    count = fdiv_round_up(count, FDIV_MAX_LANES);
    *rows = (fdiv_latent){FDIV_NEW(job, float, width *count), width, count};
    return FDIV_OK;
}

fdiv_status fdiv_latent_multiply(fdiv_job *job, const double *matrix, fdiv_latent rows)
{
    fdiv_arena mark = job->arena;
    size_t width = rows.width;
    float *left = FDIV_NEW(job, float, width *width),
          *copy = FDIV_NEW(job, float, width *FDIV_TILE);
    for (size_t i = 0; i < width * width; i++)
        left[i] = (float)matrix[i];
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        size_t count = fdiv_min(rows.count - first, FDIV_TILE);
        for (size_t j = 0; j < width; j++)
            memcpy(copy + j * FDIV_TILE, fdiv_latent_column(rows, j) + first, count * sizeof *copy);
        fdiv_product_kernels_for(job->isa)->multiply(&(fdiv_product){
            width, width, count, left, width, 1, copy, FDIV_TILE, rows.at + first, rows.count});
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

void fdiv_latent_project(fdiv_latent rows, const double *direction, double *along)
{
    memset(along, 0, rows.count * sizeof *along);
    for (size_t j = 0; j < rows.width; j++) {
        const float *x = fdiv_latent_column(rows, j);
        const double factor = direction[j];
        for (size_t i = 0; factor != 0 && i < rows.count; i++)
            along[i] += factor * x[i];
    }
}

fdiv_status fdiv_robust_weights(fdiv_job *job, fdiv_latent rows, const float *weights,
                                float **robust)
{
    float *squares = *robust = FDIV_NEW(job, float, rows.count), far = 16 + 4 * (float)rows.width;
    for (size_t j = 0; j < rows.width; j++)
        fdiv_learning_kernels_for(job->isa)->add_product(squares, 1, fdiv_latent_column(rows, j),
                                                         fdiv_latent_column(rows, j), rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        float share = squares[i] > far ? far / squares[i] : 1;
        squares[i] = weights[i] * share * share * share;
    }
    return FDIV_OK;
}

fdiv_status fdiv_moments_of(fdiv_job *job, fdiv_latent rows, const float *weights,
                            fdiv_latent_moments *moments)
{
    size_t width = rows.width;
    moments->mean = FDIV_NEW(job, double, width *(width + 1));
    moments->covariance = moments->mean + width;
    fdiv_arena mark = job->arena;
    double *sums = FDIV_NEW(job, double, (width + 1) * (width + 1));
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        fdiv_learning_kernels_for(job->isa)->add_moments(
            fdiv_tile_from(fdiv_latent_tile(rows), first), weights + first, sums);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    moments->weight = fdiv_mean_and_covariance(sums, width, moments->mean, moments->covariance);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
