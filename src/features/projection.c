#include "features/projection.h"

#include "base/numeric.h"
#include "bins/bins.h"
#include "features/directions.h"

/* ---- Choosing the directions --------------------------------------------------------------- */

static fdiv_status check_raw_columns(fdiv_job *job, const fdiv_pair *pair, size_t width)
{
    if (width != pair->width)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "each of the `directions` has %zu numbers, but %zu columns are compared",
                         width, pair->width);
    for (size_t j = 0; j < width; j++)
        if (pair->columns[j].labels || pair->side[FDIV_P].missing[j] ||
            pair->side[FDIV_Q].missing[j])
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "given `directions` apply to plain numbers, but column '%s' has %s",
                             pair->columns[j].name,
                             pair->columns[j].labels ? "categories" : "missing values (NaN)");
    return FDIV_OK;
}

/* Scales each by a power of two, which changes no rank, so that projections are near 1 in size. */
static fdiv_status copy_directions(fdiv_job *job, const double *given, fdiv_projection *projection)
{
    size_t width = projection->map.features;
    for (size_t s = 0; s < projection->count; s++, given += width) {
        double largest = 0;
        for (size_t k = 0; k < width; k++)
            largest = isfinite(given[k]) ? fmax(largest, fabs(given[k])) : INFINITY;
        if (largest == 0 || isinf(largest))
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "row %zu of the `directions` is %s",
                             s + 1, largest == 0 ? "all zeros" : "not finite");
        for (size_t k = 0; k < width; k++)
            projection->precise[s * width + k] = ldexp(given[k], -ilogb(largest));
    }
    return FDIV_OK;
}

static fdiv_status make_directions(fdiv_job *job, const fdiv_options *options, bool in_double,
                                   fdiv_projection *projection)
{
    const size_t most_dense = 64; /* in more features, any directions are nearly orthogonal */
    size_t features = projection->map.features, numbers = projection->count * features;
    const double *given = options->own_directions.values;
    bool orthogonal = strcmp(options->directions, "orthogonal") == 0;
    bool is_hadamard = !given && orthogonal && features > most_dense;
    if (in_double || !is_hadamard)
        projection->precise = FDIV_NEW(job, double, numbers);
    fdiv_random random = fdiv_random_stream(job->seed, "directions", 0);
    if (is_hadamard) {
        projection->set_size = FDIV_HADAMARD_SIZE;
        return fdiv_hadamard_draw(job, &random, projection->count, features, &projection->hadamard,
                                  projection->precise);
    }
    if (given) {
        FDIV_TRY(copy_directions(job, given, projection));
    } else if (features == 1) {
        projection->precise[0] = 1;
    } else {
        bool is_basis = orthogonal && fdiv_directions_set_size(features) == features;
        projection->set_size = is_basis ? features : 1;
        fdiv_directions_draw(&random, orthogonal, projection->count, features, projection->precise);
    }
    if (!in_double)
        projection->dense = FDIV_NEW(job, float, numbers);
    for (size_t i = 0; projection->dense && i < numbers; i++)
        projection->dense[i] = (float)projection->precise[i];
    return FDIV_OK;
}

fdiv_status fdiv_projection_choose(fdiv_job *job, const fdiv_pair *pair,
                                   const fdiv_options *options, fdiv_scaling scaling,
                                   bool in_double, fdiv_projection *projection)
{
    const size_t usual_count = 128, most_numbers = (size_t)1 << 27;
    bool given = options->own_directions.values;
    size_t count = given             ? options->own_directions.count
                   : options->slices ? options->slices
                                     : usual_count;
    if (count == 0 || (options->slices && options->slices != count))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "%zu `directions` are given%s", count,
                         count ? ", which is not `slices`" : "");
    if (given)
        FDIV_TRY(check_raw_columns(job, pair, options->own_directions.width));
    *projection = (fdiv_projection){.count = count};
    fdiv_feature_map *map = &projection->map;
    FDIV_TRY(fdiv_feature_map_fit(
        job, pair, (fdiv_map_settings){.scaling = given ? FDIV_SCALE_COMMON : scaling}, map));
    if (options->exact) { /* no rounding that the caller's own product would not have */
        map->limit = 1e290;
        for (size_t j = 0; given && j < pair->width; j++)
            map->column[j].centre = 0;
    }
    if (count > most_numbers / map->features)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%zu `slices` of %zu features are past the limit of %zu numbers", count,
                         map->features, most_numbers);
    if (!given && map->features == 1) /* its two directions give the same divergence */
        projection->count = 1;
    return make_directions(job, options, in_double, projection);
}

fdiv_projection fdiv_projection_part(fdiv_projection projection, size_t first, size_t most)
{
    projection.count = fdiv_min(projection.count - first, most);
    if (projection.precise)
        projection.precise += first * projection.map.features;
    if (projection.dense)
        projection.dense += first * projection.map.features;
    projection.hadamard = fdiv_hadamard_from(projection.hadamard, first);
    return projection;
}

/* ---- Projecting ---------------------------------------------------------------------------- */

enum { BAND = 4 }; /* dense directions that are projected on at once */

/* The floats that each row of a tile needs: its features and, in Hadamard form, its projections. */
static size_t tile_depth(const fdiv_projection *projection)
{
    return projection->hadamard.segment ? fdiv_hadamard_width(&projection->hadamard) +
                                              fdiv_round_up(projection->count, FDIV_HADAMARD_SIZE)
                                        : projection->map.features;
}

size_t fdiv_projection_tile(const fdiv_projection *projection)
{
    const size_t floats = 49152, multiple = 64;
    return fdiv_min(fdiv_round_up(floats / tile_depth(projection) + 1, multiple),
                    4 * (size_t)FDIV_BINS_RUN);
}

/* A tile, and then a band of chosen directions. */
static size_t workspace_size(const fdiv_projector *projector)
{
    return tile_depth(projector->projection) * (projector->pitch + FDIV_MAX_LANES);
}

fdiv_status fdiv_projector_new(fdiv_job *job, const fdiv_projection *projection, size_t tile,
                               size_t workers, fdiv_projector *projector)
{
    *projector =
        (fdiv_projector){projection, NULL, projection->count, tile, fdiv_odd_pitch(tile), NULL};
    projector->workspaces = FDIV_NEW(job, float, workers *workspace_size(projector));
    return FDIV_OK;
}

typedef struct {
    float *features;
    size_t first, rows;
    fdiv_projection_visitor *visit;
    void *context;
} encoded_tile;

static void project_dense(const fdiv_projector *projector, fdiv_isa isa, const encoded_tile *tile)
{
    _Alignas(FDIV_ALIGNMENT) float projected[BAND][FDIV_BINS_RUN + FDIV_MAX_LANES];
    const float *dense = projector->projection->dense;
    size_t depth = projector->projection->map.features;
    float *gathered = tile->features + depth * projector->pitch;
    for (size_t s = 0; s < projector->count; s += BAND) {
        size_t height = fdiv_min(projector->count - s, BAND);
        for (size_t k = 0; projector->chosen && k < height; k++)
            memcpy(gathered + k * depth, dense + projector->chosen[s + k] * depth,
                   depth * sizeof *dense);
        for (size_t first = 0; first < tile->rows; first += FDIV_BINS_RUN) {
            size_t run = fdiv_min(tile->rows - first, FDIV_BINS_RUN);
            fdiv_product_kernels_for(isa)->multiply(&(fdiv_product){
                height, depth, fdiv_round_up(run, FDIV_MAX_LANES),
                projector->chosen ? gathered : dense + s * depth, depth, 1, tile->features + first,
                projector->pitch, projected[0], FDIV_COUNT(projected[0])});
            for (size_t k = 0; k < height; k++)
                tile->visit(tile->context, s + k, tile->first + first, projected[k], run);
        }
    }
}

/* So many features make a tile shorter than FDIV_BINS_RUN. */
static void project_hadamard(const fdiv_projector *projector, fdiv_isa isa,
                             const encoded_tile *tile)
{
    const fdiv_projection *projection = projector->projection;
    float *projected =
        tile->features + fdiv_hadamard_width(&projection->hadamard) * projector->pitch;
    fdiv_hadamard_project(&projection->hadamard, isa, projection->count, tile->features,
                          projector->pitch, tile->rows, projected);
    for (size_t k = 0; k < projector->count; k++)
        tile->visit(tile->context, k, tile->first,
                    projected + (projector->chosen ? projector->chosen[k] : k) * projector->pitch,
                    tile->rows);
}

fdiv_status fdiv_project(fdiv_job *job, const fdiv_projector *projector, size_t worker,
                         const fdiv_table *table, fdiv_rows rows, fdiv_projection_visitor *visit,
                         void *context)
{
    const fdiv_projection *projection = projector->projection;
    float *features = projector->workspaces + worker * workspace_size(projector);
    for (size_t first = 0; first < rows.count; first += projector->tile) {
        fdiv_rows some = fdiv_rows_from(rows, first, projector->tile);
        fdiv_map_rows(&projection->map, table, some, features, projector->pitch);
        (projection->dense ? project_dense : project_hadamard)(
            projector, job->isa, &(encoded_tile){features, first, some.count, visit, context});
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

typedef struct {
    float *values;
    size_t pitch;
} matrix;

static void store(void *context, size_t k, size_t first, const float *x, size_t count)
{
    const matrix *out = context;
    memcpy(out->values + k * out->pitch + first, x, count * sizeof *x);
}

fdiv_status fdiv_project_into(fdiv_job *job, const fdiv_projector *projector,
                              const fdiv_table *table, fdiv_rows rows, float *out, size_t pitch)
{
    return fdiv_project(job, projector, 0, table, rows, store, &(matrix){out, pitch});
}

fdiv_status fdiv_project_double(fdiv_job *job, const fdiv_projection *projection,
                                const fdiv_table *table, fdiv_rows rows, double *out, size_t pitch)
{
    size_t depth = projection->map.features, tile = fdiv_min(fdiv_projection_tile(projection), 256);
    double *features = FDIV_NEW(job, double, depth *tile);
    for (size_t first = 0; first < rows.count; first += tile) {
        fdiv_rows some = fdiv_rows_from(rows, first, tile);
        fdiv_map_rows_double(&projection->map, table, some, features, some.count);
        for (size_t s = 0; s < projection->count; s++)
            for (size_t k = 0; k < depth; k++) {
                double factor = projection->precise[s * depth + k];
                for (size_t i = 0; i < some.count; i++)
                    out[s * pitch + first + i] += factor * features[k * some.count + i];
            }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}
