/* Counting the rows in each bin, or summing their weights in fixed point. Either way the sums are
 * of integers, which add fast and which threads cannot change. */
#ifndef FDIV_BINS_COUNT_H
#define FDIV_BINS_COUNT_H

#include "base/numeric.h"
#include "bins/bins.h"

/* A weight of 1 in fixed point. The sum over 2^32 rows still fits. */
#define FDIV_FIXED_ONE 0x1p30

/* One side's count for each bin: `rows` if the side has no weights, and otherwise `sums`. */
typedef struct {
    uint32_t *rows;
    int64_t *sums;
    const int64_t *weights; /* with `sums`: one for each of the values that are to be counted */
} fdiv_tally;

/* The counts from this `bin` on, for the values from the `first` on. */
static inline fdiv_tally fdiv_tally_from(fdiv_tally tally, size_t bin, size_t first)
{
    return tally.rows ? (fdiv_tally){.rows = tally.rows + bin}
                      : (fdiv_tally){NULL, tally.sums + bin,
                                     first ? tally.weights + first : tally.weights};
}

static inline double fdiv_tally_in(fdiv_tally tally, size_t bin)
{
    return tally.rows ? tally.rows[bin] : (double)tally.sums[bin] / FDIV_FIXED_ONE;
}

/* These two add 1, or the value's weight, to the count of each value's bin. */
void fdiv_count_rows(const fdiv_bins *bins, fdiv_isa isa, fdiv_values values, fdiv_rows rows,
                     fdiv_tally tally);
/* For up to FDIV_BINS_RUN floats, as fdiv_bins_locate_floats takes them. */
void fdiv_count_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                       fdiv_tally tally);

/* P's rows and then Q's, cut into tiles of up to `size` rows of one side. */
typedef struct {
    size_t rows[FDIV_SIDES], size;
    const double *weights[FDIV_SIDES]; /* with mean 1, as units hold them; NULL for none */
} fdiv_tiling;

static inline size_t fdiv_tile_count(fdiv_tiling tiling)
{
    return fdiv_pieces(tiling.rows[FDIV_P], tiling.size) +
           fdiv_pieces(tiling.rows[FDIV_Q], tiling.size);
}

fdiv_rows fdiv_rows_of_tile(fdiv_tiling tiling, size_t index, int *side);

/* Adds the rows of one tile to `tally`, which belongs to that side and to the job's worker, and has
 * the weights of just those rows. */
typedef fdiv_status fdiv_tile_counter(fdiv_job *job, void *context, int side, fdiv_rows rows,
                                      fdiv_tally tally);

/* Counts all tiles in parallel, and makes each side's totals for so many `bins`, unless Q has no
 * rows: then only P's. */
fdiv_status fdiv_count_tiles(fdiv_job *job, fdiv_tiling tiling, size_t workers, size_t bins,
                             fdiv_tile_counter *counter, void *context,
                             fdiv_tally totals[FDIV_SIDES]);

/* The tiling of a pair's rows, with their weights. */
fdiv_tiling fdiv_tiling_of(const fdiv_pair *pair, size_t size);

/* Counts one column of a pair in this way. */
fdiv_status fdiv_count_column(fdiv_job *job, const fdiv_pair *pair, size_t column,
                              const fdiv_bins *bins, bool is_progress,
                              fdiv_tally totals[FDIV_SIDES]);

#endif
