#include "features/pca.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/random.h"
#include "inference/tuning.h"
#include "kernels/learning.h"
#include "kernels/product.h"

#include <string.h>

static double inner(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

/* Gram and Schmidt's method. An axis that the earlier ones all but span becomes 0. */
static void make_orthonormal(float *axes, size_t count, size_t width)
{
    for (float *axis = axes; axis < axes + count * width; axis += width) {
        double before = inner(axis, axis, width);
        for (const float *earlier = axes; earlier < axis; earlier += width) {
            float overlap = (float)inner(axis, earlier, width);
            for (size_t f = 0; f < width; f++)
                axis[f] -= overlap * earlier[f];
        }
        double after = inner(axis, axis, width);
        float scale = after > 1e-9 * before ? (float)(1 / sqrt(after)) : 0;
        for (size_t f = 0; f < width; f++)
            axis[f] *= scale;
    }
}

static fdiv_tile as_tile(fdiv_pca_sample sample)
{
    return (fdiv_tile){sample.at, sample.pitch, sample.width, sample.pitch};
}

/* Allocates `count` axes, centres the sample, and sets its padding to 0. */
static fdiv_status begin(fdiv_job *job, fdiv_pca_sample sample, size_t count, fdiv_pca *pca)
{
    *pca = (fdiv_pca){.mean = FDIV_NEW(job, double, sample.width),
                      .variances = FDIV_NEW(job, double, count),
                      .axes = FDIV_ALLOCATE(job, count, sample.width * sizeof(double))};
    for (size_t f = 0; f < sample.width; f++) {
        float *x = sample.at + f * sample.pitch;
        double sum = 0;
        for (size_t i = 0; i < sample.rows; i++)
            sum += x[i];
        float mean = (float)(pca->mean[f] = sum / (double)sample.rows);
        for (size_t i = 0; i < sample.rows; i++)
            x[i] -= mean;
        memset(x + sample.rows, 0, (sample.pitch - sample.rows) * sizeof *x);
    }
    return FDIV_OK;
}

fdiv_status fdiv_pca_all(fdiv_job *job, fdiv_pca_sample sample, fdiv_pca *pca)
{
    size_t width = sample.width, area = (width + 1) * (width + 1);
    FDIV_TRY(begin(job, sample, width, pca));
    fdiv_arena mark = job->arena;
    float *present = FDIV_NEW(job, float, sample.pitch);
    double *sums = FDIV_NEW(job, double, 2 * (area + width));
    double *covariance = sums + area, *scratch = covariance + area, *vectors = sums;
    for (size_t i = 0; i < sample.rows; i++)
        present[i] = 1;
    fdiv_learning_kernels_for(job->isa)->add_moments(as_tile(sample), present, sums);
    fdiv_mean_and_covariance(sums, width, scratch, covariance);
    if (width > 0)
        fdiv_diagonalise(covariance, width, vectors, scratch);
    for (; pca->count < width; pca->count++) {
        size_t largest = 0;
        for (size_t k = 1; k < width; k++)
            largest = covariance[k * (width + 1)] > covariance[largest * (width + 1)] ? k : largest;
        pca->variances[pca->count] = covariance[largest * (width + 1)];
        covariance[largest * (width + 1)] = -INFINITY;
        memcpy(pca->axes + pca->count * width, vectors + largest * width, width * sizeof *vectors);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Leaves an orthonormal basis of the leading subspace, and the sample's coordinates in it. */
static fdiv_status iterate(fdiv_job *job, fdiv_tile sample, float *basis, fdiv_pca_sample projected)
{
    enum { iterations = 4 };
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    size_t count = projected.width, width = sample.width, pitch = sample.pitch;
    fdiv_random random = fdiv_random_stream(job->seed, "principal", 0);
    for (size_t i = 0; i < count * pitch; i++)
        projected.at[i] = (float)(fdiv_random_uniform(&random) - 0.5);
    for (int iteration = 0; iteration < iterations; iteration++) {
        for (size_t f = 0; f < width; f++)
            for (size_t k = 0; k < count; k++)
                basis[k * width + f] =
                    kernels->dot(projected.at + k * pitch, fdiv_feature(sample, f), pitch);
        make_orthonormal(basis, count, width);
        for (size_t first = 0; first < pitch; first += FDIV_TILE) {
            fdiv_tile tile = fdiv_tile_from(sample, first);
            fdiv_product_kernels_for(job->isa)->multiply(
                &(fdiv_product){count, width, tile.count, basis, width, 1, tile.at, pitch,
                                projected.at + first, pitch});
            FDIV_TRY(fdiv_advance(job, 0));
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_pca_leading(fdiv_job *job, fdiv_pca_sample sample, size_t most, fdiv_pca *pca)
{
    size_t width = sample.width, count = fdiv_min(most, fdiv_min(width / 2, sample.rows / 8));
    FDIV_TRY(begin(job, sample, count, pca));
    fdiv_arena mark = job->arena;
    float *basis = FDIV_ALLOCATE(job, count, width * sizeof(float));
    fdiv_pca_sample projected = {FDIV_ALLOCATE(job, count, sample.pitch * sizeof(float)),
                                 sample.pitch, count, sample.rows};
    fdiv_pca within;
    FDIV_TRY(iterate(job, as_tile(sample), basis, projected));
    FDIV_TRY(fdiv_pca_all(job, projected, &within));
    double rows = (double)sample.rows;
    double left = inner(sample.at, sample.at, width * sample.pitch) / rows, least = 1e-4 * left;
    for (size_t k = 0; k < count; k++, pca->count++) {
        double rest = (double)(width - k), noise = left / rest * fdiv_square(1 + sqrt(rest / rows));
        if (within.variances[k] <= fmax(FDIV_TUNED(component_margin) * noise, least))
            break;
        left -= pca->variances[k] = within.variances[k];
        for (size_t b = 0; b < count; b++)
            for (size_t f = 0; f < width; f++)
                pca->axes[k * width + f] += within.axes[k * count + b] * basis[b * width + f];
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
