/* Counting the rows in each bin. Counts are whole numbers, so threads cannot change them. */
#ifndef FDIV_BINS_COUNT_H
#define FDIV_BINS_COUNT_H

#include "base/numeric.h"
#include "bins/bins.h"

/* These two add 1 to the count of each value's bin. */
void fdiv_count_rows(const fdiv_bins *bins, fdiv_isa isa, fdiv_values values, fdiv_rows rows,
                     uint32_t *counts);
/* For up to FDIV_BINS_RUN floats, as fdiv_bins_locate_floats takes them. */
void fdiv_count_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                       uint32_t *counts);

/* P's rows and then Q's, cut into tiles of up to `size` rows of one side. */
typedef struct {
    size_t rows[FDIV_SIDES], size;
} fdiv_tiling;

static inline size_t fdiv_tile_count(fdiv_tiling tiling)
{
    return fdiv_pieces(tiling.rows[FDIV_P], tiling.size) +
           fdiv_pieces(tiling.rows[FDIV_Q], tiling.size);
}

fdiv_rows fdiv_rows_of_tile(fdiv_tiling tiling, size_t index, int *side);

/* Adds the rows of one tile to `counts`, which belong to that side and to the job's worker. */
typedef fdiv_status fdiv_tile_counter(fdiv_job *job, void *context, int side, fdiv_rows rows,
                                      uint32_t *counts);

/* Counts all tiles in parallel, and makes each side's totals for so many `bins`, unless Q has no
 * rows: then only P's. */
fdiv_status fdiv_count_tiles(fdiv_job *job, fdiv_tiling tiling, size_t workers, size_t bins,
                             fdiv_tile_counter *counter, void *context,
                             uint32_t *counts[FDIV_SIDES]);

#endif
