/* The pooled rows as points. Short-tailed numbers go through the feature map. All else is looked up
 * by the bin that each row already has: normal scores, an indicator of missing values, and for
 * categories a code of up to 7 signs, since the map's 64 one-hot features would slow every
 * distance. Past FDIV_MOST_FEATURES, a count sketch adds features together with random signs, which
 * roughly keeps distances. */
#include "permutation/views.h"

#include "base/random.h"

enum { LONGEST_CODE = 7, MOST_PCA_ROWS = 4096 };

typedef struct {
    size_t column;
    fdiv_column_map map; /* with the feature's sign; where its `scale` is 0, `by_bin` serves */
    float by_bin[FDIV_MOST_TEST_BINS];
} feature;

typedef struct {
    const fdiv_permutations *permutations;
    const fdiv_test_column *columns;
    const fdiv_space *space;
    feature *features;
    size_t count;
} space_work;

/* How many features stand for the values that a column has. */
static size_t code_length(const fdiv_test_column *column)
{
    size_t present = 0;
    for (size_t bin = 0; bin + 1 < column->bins; bin++)
        present += column->shares[bin] > 0;
    return present < 2                              ? 0
           : !column->is_categories || present == 2 ? 1
           : present <= 4                           ? 3
                                                    : LONGEST_CODE;
}

static bool has_missing(const fdiv_test_column *column)
{
    return column->varies && column->shares[column->bins - 1] > 0;
}

/* Sign k of a category's code. The commonest have rows of a Hadamard matrix, all as far apart. */
static double code_sign(size_t bin, size_t k)
{
    uint64_t bits = bin <= LONGEST_CODE ? bin & (k + 1) : fdiv_mix(bin * LONGEST_CODE + k);
    return __builtin_parityll(bits) ? -1 : 1;
}

static void add_features(const fdiv_job *job, space_work *work, size_t j)
{
    const fdiv_test_column *column = &work->columns[j];
    size_t length = code_length(column), missing = column->bins - 1;
    for (size_t k = 0; k < length + has_missing(column); k++) {
        double by_bin[FDIV_MOST_TEST_BINS] = {0}, mean = 0;
        if (k == length)
            by_bin[missing] = 2; /* as in the feature map */
        else if (!column->is_categories)
            fdiv_bin_scores(column, by_bin);
        else
            for (size_t bin = 0; bin < missing; bin++)
                by_bin[bin] = code_sign(bin, k) / sqrt((double)length);
        fdiv_random random = fdiv_random_stream(job->seed, "sketch", work->count);
        double sign = fdiv_random_bits(&random) % 2 ? -1 : 1;
        feature *self = &work->features[work->count++];
        self->column = j;
        self->map = column->map;
        self->map.scale *= k < length ? sign : 0;
        for (size_t bin = 0; bin <= missing; bin++)
            mean += column->shares[bin] * by_bin[bin];
        for (size_t bin = 0; bin <= missing; bin++)
            self->by_bin[bin] = (float)(sign * (by_bin[bin] - mean));
    }
}

/* A feature of `count` pooled rows. */
static void read_feature(const fdiv_job *job, const space_work *work, feature *self, size_t first,
                         size_t count, float *out)
{
    if (self->map.scale == 0) {
        const uint16_t *bin_of = work->columns[self->column].bin_of + first;
        for (size_t i = 0; i < count; i++)
            out[i] = self->by_bin[bin_of[i]];
        return;
    }
    fdiv_feature_map map = {.columns = 1,
                            .column = &self->map,
                            .limit = FDIV_TUNED(test_feature_limit),
                            .isa = job->isa};
    fdiv_pooled pooled = fdiv_pooled_column(work->permutations, self->column);
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t skipped = fdiv_min(first, pooled.rows[side].count);
        fdiv_rows rows = fdiv_rows_from(pooled.rows[side], skipped, count);
        fdiv_map_rows(&map, &(fdiv_table){.values = &pooled.values[side]}, rows, out, 0);
        first -= skipped;
        count -= rows.count;
        out += rows.count;
    }
}

static fdiv_status fill_tile(fdiv_job *job, void *context, size_t index)
{
    const space_work *work = context;
    size_t first = index * FDIV_SPACE_TILE, width = work->space->width;
    size_t count = fdiv_min(work->permutations->rows - first, FDIV_SPACE_TILE);
    float *tile = fdiv_space_at(work->space, first, 0), *lengths = tile + width * FDIV_SPACE_TILE;
    for (size_t f = 0; f < work->count; f++) {
        float x[FDIV_SPACE_TILE + FDIV_MAX_LANES], *sums = tile + f % width * FDIV_SPACE_TILE;
        read_feature(job, work, &work->features[f], first, count, x);
        for (size_t i = 0; i < count; i++)
            sums[i] += x[i];
    }
    for (const float *row = tile; row < lengths; row += FDIV_SPACE_TILE)
        for (size_t i = 0; i < FDIV_SPACE_TILE; i++)
            lengths[i] += row[i] * row[i];
    return FDIV_OK;
}

/* Where one column is the sum of others, an axis shows only rounding, which may differ between the
 * sides. It gets a variance at which all of that lies in a projection's middle bin. */
static void widen_flat_axes(const space_work *work, fdiv_pca *pca)
{
    const double least = 1e-5; /* that float32 sums resolve */
    size_t width = work->space->width;
    double errors[FDIV_MOST_FEATURES] = {0};
    for (size_t f = 0; f < work->count; f++) {
        const feature *self = &work->features[f];
        double scale = fabs(self->map.scale);
        fdiv_error_bound bound = work->permutations->pair->columns[self->column].rounding;
        if (scale > 0 && fdiv_allows_error(bound))
            errors[f % width] += scale * fdiv_error_at(bound, fabs(self->map.centre) + 2 / scale);
    }
    for (size_t k = 0; k < width; k++) {
        double error = 0;
        for (size_t f = 0; f < width; f++)
            error += fabs(pca->axes[k * width + f]) * errors[f];
        if (pca->variances[k] < fmax(least, error * error))
            pca->variances[k] =
                fmax(least, fdiv_square(error * FDIV_EVEN_BINS / FDIV_PROJECTION_REACH));
    }
}

fdiv_status fdiv_space_build(fdiv_job *job, const fdiv_permutations *permutations,
                             const fdiv_test_column *columns, fdiv_space *space)
{
    size_t features = 0, tiles = fdiv_pieces(permutations->rows, FDIV_SPACE_TILE);
    for (size_t j = 0; j < permutations->pair->width; j++)
        features += code_length(&columns[j]) + has_missing(&columns[j]);
    size_t width =
        fdiv_min(features, FDIV_MOST_FEATURES / (fdiv_has_many_rows(permutations) ? 2 : 1));
    *space = (fdiv_space){.width = width,
                          .tiles = FDIV_NEW(job, float, tiles *(width + 1) * FDIV_SPACE_TILE)};
    space_work work = {permutations, columns, space, FDIV_NEW(job, feature, features), 0};
    for (size_t j = 0; j < permutations->pair->width; j++)
        add_features(job, &work, j);
    double nanoseconds = 2.0 * (double)(permutations->rows * features);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tiles, nanoseconds), tiles, fill_tile, &work));

    size_t rows = fdiv_min(permutations->shuffled_count, MOST_PCA_ROWS);
    fdiv_points sample;
    FDIV_TRY(fdiv_space_gather(job, space, permutations->shuffled, rows, &sample));
    FDIV_TRY(fdiv_pca_all(job, (fdiv_pca_sample){sample.features, sample.pitch, width, rows},
                          &space->pca));
    widen_flat_axes(&work, &space->pca);
    return FDIV_OK;
}

fdiv_status fdiv_space_gather(fdiv_job *job, const fdiv_space *space, const uint32_t *rows,
                              size_t count, fdiv_points *points)
{
    size_t pitch = fdiv_round_up(count, 2 * FDIV_MAX_LANES) + FDIV_MAX_LANES;
    *points = (fdiv_points){FDIV_NEW(job, float, space->width *pitch), space->width, count, pitch};
    for (size_t i = 0; i < count; i++)
        for (size_t f = 0; f < space->width; f++)
            points->features[f * pitch + i] = *fdiv_space_at(space, rows[i], f);
    return FDIV_OK;
}
