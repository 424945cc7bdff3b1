#include "features/pca.h"

#include "base/numeric.h"
#include "base/random.h"
#include "kernels/product.h"
#include "ratio/features.h"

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

/* Gives the total variance. */
static double centre(float *sample, size_t pitch, size_t width, size_t rows, float *means)
{
    double variance = 0;
    for (size_t f = 0; f < width; f++, sample += pitch) {
        double sum = 0;
        for (size_t i = 0; i < rows; i++)
            sum += sample[i];
        means[f] = (float)(sum / (double)rows);
        for (size_t i = 0; i < rows; i++)
            sample[i] -= means[f];
        variance += inner(sample, sample, rows) / (double)rows;
    }
    return variance;
}

static fdiv_status project(fdiv_job *job, fdiv_tile sample, const float *axes, size_t count,
                           float *components)
{
    for (size_t first = 0; first < sample.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(sample, first);
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){count, tile.width, tile.count, axes, tile.width, 1, tile.at, tile.pitch,
                            components + first, tile.pitch});
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_principal_axes(fdiv_job *job, float *sample, size_t pitch, size_t width,
                                size_t rows, fdiv_axes *axes)
{
    enum { turns = 4 };
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    size_t count = fdiv_min(FDIV_MOST_AXES, fdiv_min(width / 2, rows / 8));
    fdiv_tile whole = {sample, pitch, width, pitch};
    float *means = FDIV_NEW(job, float, width),
          *components = fdiv_allocate(job, count, pitch * sizeof(float));
    if (!means || !components)
        return FDIV_NO_MEMORY;
    double left = centre(sample, pitch, width, rows, means), least = 1e-4 * left;
    fdiv_random random = fdiv_random_stream(job->seed, "principal", 0);
    for (size_t i = 0; i < count * pitch; i++)
        components[i] = (float)(fdiv_random_uniform(&random) - 0.5);
    for (int turn = 0; turn < turns; turn++) {
        for (size_t f = 0; f < width; f++)
            for (size_t k = 0; k < count; k++)
                axes->weights[k * width + f] =
                    kernels->dot(components + k * pitch, fdiv_feature(whole, f), pitch);
        make_orthonormal(axes->weights, count, width);
        FDIV_TRY(project(job, whole, axes->weights, count, components));
    }
    for (size_t k = 0; k < count; k++, components += pitch) {
        double variance = inner(components, components, rows) / (double)rows;
        double rest = (double)(width - k), edge = fdiv_square(1 + sqrt(rest / (double)rows));
        if (variance <= fmax(1.2 * edge * left / rest, least))
            continue;
        left -= variance;
        float *axis = axes->weights + axes->count * width;
        for (size_t f = 0; f < width; f++)
            axis[f] = (float)(axes->weights[k * width + f] / sqrt(variance));
        axes->centres[axes->count++] = (float)inner(axis, means, width);
    }
    return FDIV_OK;
}
