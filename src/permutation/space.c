/* The pooled rows as points. A column of numbers keeps its geometry unless it has a long tail, when
 * its normal scores stand in. Categories get codes of signs, and missing values an indicator. Past
 * FDIV_MOST_FEATURES, features are added together with random signs, which roughly keeps distances.
 */
#include "permutation/views.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/random.h"

enum { LONGEST_CODE = 7, MOST_PROBED = 4096 };

typedef struct {
    size_t column;
    float by_bin[FDIV_MOST_CELLS];
    double scale; /* if not 0, the feature is the value's offset times this */
} feature;

typedef struct {
    const fdiv_crew *crew;
    const fdiv_ranked *ranked;
    const fdiv_space *space;
    feature *features;
    size_t count;
} space_work;

/* How many features stand for the values that a column has. */
static size_t code_length(const fdiv_ranked *ranked)
{
    size_t present = 0;
    for (size_t bin = 0; bin + 1 < ranked->bins; bin++)
        present += ranked->shares[bin] > 0;
    return present < 2                              ? 0
           : !ranked->is_categories || present == 2 ? 1
           : present <= 4                           ? 3
                                                    : LONGEST_CODE;
}

static bool has_gaps(const fdiv_ranked *ranked)
{
    return ranked->varies && ranked->shares[ranked->bins - 1] > 0;
}

/* Sign k of a category's code. The commonest have rows of a Hadamard matrix, all as far apart. */
static double code_sign(size_t bin, size_t k)
{
    uint64_t bits = bin <= LONGEST_CODE ? bin & (k + 1) : fdiv_mix(bin * LONGEST_CODE + k);
    return __builtin_parityll(bits) ? -1 : 1;
}

static void set_feature(fdiv_job *job, space_work *work, size_t column, const double *by_bin,
                        double scale)
{
    const fdiv_ranked *ranked = &work->ranked[column];
    fdiv_random random = fdiv_random_stream(job->seed, "sketch", work->count);
    double sign = fdiv_random_bits(&random) % 2 ? -1 : 1, mean = 0;
    feature *self = &work->features[work->count++];
    self->column = column;
    self->scale = sign * scale;
    for (size_t bin = 0; bin < ranked->bins; bin++)
        mean += ranked->shares[bin] * by_bin[bin];
    for (size_t bin = 0; bin < ranked->bins; bin++)
        self->by_bin[bin] = (float)(sign * (by_bin[bin] - mean));
}

static void describe_column(fdiv_job *job, space_work *work, size_t column)
{
    const fdiv_ranked *ranked = &work->ranked[column];
    size_t length = code_length(ranked), missing = ranked->bins - 1;
    double by_bin[FDIV_MOST_CELLS];
    for (size_t k = 0; k < length; k++) {
        if (!ranked->is_categories)
            fdiv_ranked_scores(ranked, by_bin);
        for (size_t bin = 0; ranked->is_categories && bin <= missing; bin++)
            by_bin[bin] = bin < missing ? code_sign(bin, k) / sqrt((double)length) : 0;
        set_feature(job, work, column, by_bin, ranked->spread > 0 ? 1 / ranked->spread : 0);
    }
    if (has_gaps(ranked)) {
        for (size_t bin = 0; bin <= missing; bin++)
            by_bin[bin] = bin == missing ? 2 : 0;
        set_feature(job, work, column, by_bin, 0);
    }
}

static void add_feature(const space_work *work, const feature *self, size_t first, size_t count,
                        float *out)
{
    const double limit = 4;
    const fdiv_ranked *ranked = &work->ranked[self->column];
    if (self->scale == 0) {
        for (size_t i = 0; i < count; i++)
            out[i] += self->by_bin[ranked->bin_of[first + i]];
        return;
    }
    double buffer[FDIV_POOL_RUN];
    fdiv_pool pool = fdiv_pool_of_column(work->crew->pair, work->crew->splits, self->column);
    const double *x = fdiv_pool_read(&pool, first, count, buffer);
    for (size_t i = 0; i < count; i++) {
        double offset = fdiv_clamp((x[i] - ranked->centre) * self->scale, -limit, limit);
        out[i] += isnan(offset) ? 0 : (float)offset;
    }
}

static fdiv_status fill_tile(fdiv_job *job, void *context, size_t index)
{
    (void)job;
    const space_work *work = context;
    size_t first = index * FDIV_POOL_RUN, width = work->space->width;
    size_t count = fdiv_min(work->crew->splits->rows - first, FDIV_POOL_RUN);
    float *tile = fdiv_space_tile(work->space, first), *lengths = tile + width * FDIV_POOL_RUN;
    for (size_t f = 0; f < work->count; f++)
        add_feature(work, &work->features[f], first, count, tile + f % width * FDIV_POOL_RUN);
    for (const float *row = tile; row < lengths; row += FDIV_POOL_RUN)
        for (size_t i = 0; i < FDIV_POOL_RUN; i++)
            lengths[i] += row[i] * row[i];
    return FDIV_OK;
}

/* ---- Principal axes ------------------------------------------------------------------------ */

static fdiv_status find_covariance(fdiv_job *job, const fdiv_splits *splits, fdiv_space *space,
                                   double *covariance)
{
    size_t width = space->width, pitch = fdiv_round_up(width, FDIV_MAX_LANES);
    size_t count = fdiv_min(splits->probe_count, MOST_PROBED);
    float *rows = FDIV_NEW(job, float, count *pitch), *sums = FDIV_NEW(job, float, width *pitch);
    for (size_t i = 0; i < count; i++)
        for (size_t f = 0; f < width; f++)
            space->mean[f] += rows[i * pitch + f] = fdiv_space_at(space, splits->probe[i], f);
    fdiv_product_kernels_for(job->isa)->multiply(
        &(fdiv_product){width, count, pitch, rows, 1, pitch, rows, pitch, sums, pitch});
    for (size_t f = 0; f < width; f++)
        space->mean[f] /= (double)count;
    for (size_t f = 0; f < width; f++)
        for (size_t g = 0; g < width; g++)
            covariance[f * width + g] =
                sums[f * pitch + g] / (double)count - space->mean[f] * space->mean[g];
    return FDIV_OK;
}

static void find_axes(fdiv_space *space, double *covariance)
{
    size_t width = space->width;
    double scratch[2 * FDIV_MOST_FEATURES];
    fdiv_diagonalise(covariance, width, space->axes, scratch);
    for (size_t i = 0; i < width; i++) /* an axis with no width of its own shows only rounding */
        space->variances[i] = fmax(covariance[i * width + i], 1e-5);
}

fdiv_status fdiv_space_build(fdiv_job *job, const fdiv_crew *crew, const fdiv_ranked *ranked,
                             fdiv_space *space)
{
    size_t features = 0, tiles = fdiv_pieces(crew->splits->rows, FDIV_POOL_RUN);
    for (size_t j = 0; j < crew->pair->width; j++)
        features += code_length(&ranked[j]) + has_gaps(&ranked[j]);
    size_t width =
        fdiv_min(features, FDIV_MOST_FEATURES / (fdiv_splits_are_long(crew->splits) ? 2 : 1));
    *space = (fdiv_space){.width = width,
                          .tiles = FDIV_NEW(job, float, tiles *(width + 1) * FDIV_POOL_RUN),
                          .axes = FDIV_NEW(job, double, width *width),
                          .variances = FDIV_NEW(job, double, width)};
    space_work work = {crew, ranked, space, FDIV_NEW(job, feature, features), 0};
    double *covariance = FDIV_NEW(job, double, width *width);
    for (size_t j = 0; j < crew->pair->width; j++)
        describe_column(job, &work, j);
    double nanoseconds = 2.0 * (double)(crew->splits->rows * features);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tiles, nanoseconds), tiles, fill_tile, &work));
    FDIV_TRY(find_covariance(job, crew->splits, space, covariance));
    find_axes(space, covariance);
    return FDIV_OK;
}
