/* The pooled rows of one view, and their bins. Nothing here knows a row's side. */
#ifndef FDIV_PERMUTATION_POOL_H
#define FDIV_PERMUTATION_POOL_H

#include "bins/quantiles.h"
#include "permutation/permutations.h"

enum { FDIV_POOL_RUN = 256 }; /* rows to read at once */

/* A number for each pooled row. */
typedef struct {
    fdiv_values values[FDIV_SIDES];
    fdiv_rows rows[FDIV_SIDES];
} fdiv_pool;

fdiv_pool fdiv_pool_of_column(const fdiv_pair *pair, const fdiv_splits *splits, size_t column);
fdiv_pool fdiv_pool_of_array(const void *array, fdiv_type type, size_t rows);

/* Up to FDIV_POOL_RUN rows: in place, or else in `buffer`. */
const double *fdiv_pool_read(const fdiv_pool *pool, size_t first, size_t count, double *buffer);

/* The sorted values of the first rows of the splits' `probe`: enough for so many quantiles. */
fdiv_status fdiv_pool_sort(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                           size_t quantiles, fdiv_sorted *sorted);

/* How the test bins numbers. */
static inline fdiv_quantile_settings fdiv_test_quantiles(size_t quantiles)
{
    return (fdiv_quantile_settings){.quantiles = quantiles, .parts_infinities = true};
}

/* Gives each pooled row its bin. */
fdiv_status fdiv_pool_locate(fdiv_job *job, const fdiv_pool *pool, const fdiv_bins *bins,
                             uint16_t *bin_of);

/* Sorts, fits bins at so many quantiles, and locates. */
fdiv_status fdiv_pool_bin(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                          size_t quantiles, fdiv_bins *bins, uint16_t *bin_of);

#endif
