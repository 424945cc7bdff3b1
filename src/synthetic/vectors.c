#include "synthetic/vectors.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "kernels/dispatch.h"

enum { TILE = 128, SKETCH_WIDTH = 128, HASH_BITS = 64, MANY_NUMBERS = 32 };

/* Among many numbers, such as an embedding's, the nearly constant ones must not magnify noise. So
 * none is scaled up more than the median one. */
static fdiv_status limit_scales(fdiv_job *job, fdiv_feature_map *map)
{
    double *scales = FDIV_NEW(job, double, 2 * map->columns);
    size_t count = 0;
    for (const fdiv_column_map *it = map->column; it < map->column + map->columns; it++)
        if (it->scale > FDIV_SCALE_OF_CONSTANT)
            scales[count++] = it->scale;
    double median = fdiv_quantile(fdiv_sort_finite(scales, count), 0.5);
    for (size_t j = 0; count >= MANY_NUMBERS && j < map->columns; j++)
        map->column[j].scale = fmin(map->column[j].scale, median);
    return FDIV_OK;
}

fdiv_status fdiv_fit_scales(fdiv_job *job, const fdiv_generator_tables *data, fdiv_feature_map *map)
{
    fdiv_pair real = {data->width, FDIV_NEW(job, fdiv_column, data->width),
                      .side = {data->tables[FDIV_TRAINING_ROWS], data->tables[FDIV_HOLDOUT_ROWS]}};
    memcpy(real.columns, data->columns, data->width * sizeof *real.columns);
    fdiv_pair_set_blocks(&real, 1, 1);
    FDIV_TRY(fdiv_pair_count_labels(job, &real));
    FDIV_TRY(
        fdiv_feature_map_fit(job, &real, (fdiv_map_settings){.scaling = FDIV_SCALE_ROBUST}, map));
    map->limit = 1e9; /* so that no sum of squares overflows */
    return limit_scales(job, map);
}

/* ---- Tile by tile -------------------------------------------------------------------------- */

typedef struct tiling tiling;

/* `first` is the number of the first of the rows, among those of all tables. */
typedef fdiv_status tile_work(fdiv_job *job, const tiling *all, const fdiv_table *table,
                              fdiv_rows rows, size_t first);

struct tiling {
    const fdiv_generator_tables *data;
    const fdiv_feature_map *map;
    tile_work *work;
    uint64_t *hashes;
    fdiv_vectors vectors;
    int table;
};

static fdiv_status run_tile(fdiv_job *job, void *context, size_t index)
{
    const tiling *all = context;
    const fdiv_table *table = &all->data->tables[all->table];
    fdiv_rows rows = fdiv_rows_from(fdiv_all_rows(table->rows), index * TILE, TILE);
    FDIV_TRY(
        all->work(job, all, table, rows, fdiv_rows_before(all->data, all->table) + rows.first));
    return fdiv_advance(job, 0);
}

static fdiv_status run_tiles(fdiv_job *job, tiling all)
{
    for (all.table = 0; all.table < FDIV_GENERATOR_TABLES; all.table++) {
        size_t rows = all.data->tables[all.table].rows, tiles = fdiv_pieces(rows, TILE);
        size_t workers = fdiv_workers(job, tiles, 3 * (double)(rows * all.data->width));
        FDIV_TRY(fdiv_parallel(job, workers, tiles, run_tile, &all));
    }
    return FDIV_OK;
}

/* Numbers are rounded to float32, unless their offset would then swamp their spread. */
static void hash_cells(const tiling *all, const fdiv_table *table, size_t column, fdiv_rows rows,
                       uint64_t hashes[TILE])
{
    const fdiv_column_map *fit = &all->map->column[column];
    bool is_rounded = fabs(fit->centre) * fit->scale < 1e3;
    uint64_t key = fdiv_mix(column + 1);
    double buffer[TILE];
    const double *values = fdiv_values_read(table->values[column], rows, buffer);
    for (size_t i = 0; i < rows.count; i++) {
        double x = values[i], size = fabs(x);
        uint64_t bits = 0;
        x = is_rounded && size >= FLT_MIN && size <= FLT_MAX ? (float)x : x;
        memcpy(&bits, &(double){isnan(x) ? NAN : x + 0.0}, sizeof bits); /* one NaN, and one 0 */
        hashes[i] = fdiv_mix(bits ^ key);
    }
}

static fdiv_status hash_tile(fdiv_job *job, const tiling *all, const fdiv_table *table,
                             fdiv_rows rows, size_t first)
{
    uint64_t *cells = FDIV_NEW(job, uint64_t, TILE);
    for (size_t j = 0; j < all->data->width; j++) {
        hash_cells(all, table, j, rows, cells);
        for (size_t i = 0; i < rows.count; i++)
            all->hashes[first + i] += cells[i];
    }
    return FDIV_OK;
}

/* Each cell adds the bits of its hash, so equal cells cancel in a difference, and each unequal one
 * adds about as much to its square. */
static fdiv_status embed_cells(fdiv_job *job, const tiling *all, const fdiv_table *table,
                               fdiv_rows rows, size_t first)
{
    uint64_t *cells = FDIV_NEW(job, uint64_t, TILE);
    for (size_t j = 0; j < all->data->width; j++) {
        hash_cells(all, table, j, rows, cells);
        for (size_t i = 0; i < rows.count; i++) {
            float *vector = all->vectors.at + (first + i) * all->vectors.pitch;
            for (size_t bit = 0; bit < HASH_BITS; bit++)
                vector[bit] += (float)(int)(cells[i] >> bit & 1);
        }
    }
    return FDIV_OK;
}

/* A count sketch: features past the vectors' width are added to earlier ones, with random signs. */
static fdiv_status embed_features(fdiv_job *job, const tiling *all, const fdiv_table *table,
                                  fdiv_rows rows, size_t first)
{
    size_t width = all->vectors.width;
    float *features = FDIV_ALLOCATE(job, all->map->features, sizeof(float[TILE]));
    fdiv_map_rows(all->map, table, rows, features, TILE);
    fdiv_random random = fdiv_random_stream(job->seed, "sketch", 0);
    for (size_t f = width; f < all->map->features; f++) {
        float sign = fdiv_random_bits(&random) & 1 ? 1 : -1, *sum = features + f % width * TILE;
        for (size_t i = 0; i < rows.count; i++)
            sum[i] += sign * features[f * TILE + i];
    }
    for (size_t i = 0; i < rows.count; i++)
        for (size_t f = 0; f < width; f++)
            all->vectors.at[(first + i) * all->vectors.pitch + f] = features[f * TILE + i];
    return FDIV_OK;
}

fdiv_status fdiv_hash_generator_rows(fdiv_job *job, const fdiv_generator_tables *data,
                                     const fdiv_feature_map *map, uint64_t **hashes)
{
    *hashes = FDIV_NEW(job, uint64_t, fdiv_rows_before(data, FDIV_GENERATOR_TABLES));
    return run_tiles(job, (tiling){data, map, hash_tile, .hashes = *hashes});
}

fdiv_status fdiv_embed_rows(fdiv_job *job, const fdiv_generator_tables *data,
                            const fdiv_feature_map *map, fdiv_distance distance,
                            fdiv_vectors *vectors)
{
    size_t width = distance == FDIV_HAMMING ? HASH_BITS : fdiv_min(map->features, SKETCH_WIDTH);
    size_t pitch = fdiv_round_up(width, FDIV_MAX_LANES);
    size_t rows = fdiv_rows_before(data, FDIV_GENERATOR_TABLES);
    *vectors = (fdiv_vectors){FDIV_ALLOCATE(job, rows, pitch * sizeof(float)), width, pitch};
    tile_work *embed = distance == FDIV_HAMMING ? embed_cells : embed_features;
    return run_tiles(job, (tiling){data, map, embed, .vectors = *vectors});
}
