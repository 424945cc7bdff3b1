/* The rows of a generator's three tables as vectors of bounded width. Nothing here depends on which
 * of the real rows were trained on. */
#ifndef FDIV_SYNTHETIC_VECTORS_H
#define FDIV_SYNTHETIC_VECTORS_H

#include "features/map.h"
#include "synthetic/neighbours.h"

/* Rows are numbered through the tables in this order. */
enum { FDIV_TRAINING_ROWS, FDIV_HOLDOUT_ROWS, FDIV_SYNTHETIC_ROWS, FDIV_GENERATOR_TABLES };

typedef struct {
    size_t width;
    const fdiv_column *columns; /* whose labels the three tables share */
    fdiv_table tables[FDIV_GENERATOR_TABLES];
} fdiv_generator_tables;

static inline size_t fdiv_rows_before(const fdiv_generator_tables *data, int table)
{
    size_t rows = 0;
    while (table-- > 0)
        rows += data->tables[table].rows;
    return rows;
}

typedef enum {
    FDIV_EUCLIDEAN, /* on scaled numbers and one-hot labels: for a copy with noise */
    FDIV_HAMMING,   /* the root of the number of unequal cells: for a copy with a few replaced */
    FDIV_DISTANCES
} fdiv_distance;

/* Fits the columns' scales on the real rows. */
fdiv_status fdiv_fit_scales(fdiv_job *job, const fdiv_generator_tables *data,
                            fdiv_feature_map *map);

/* Equal rows get equal hashes, even if only one was rounded to float32. */
fdiv_status fdiv_hash_generator_rows(fdiv_job *job, const fdiv_generator_tables *data,
                                     const fdiv_feature_map *map, uint64_t **hashes);

/* Vectors whose Euclidean distances are about proportional to that distance between the rows. */
fdiv_status fdiv_embed_rows(fdiv_job *job, const fdiv_generator_tables *data,
                            const fdiv_feature_map *map, fdiv_distance distance,
                            fdiv_vectors *vectors);

#endif
