/* Ranking the pooled rows once, into ordered bins. Nothing here knows a row's side. */
#ifndef FDIV_PERMUTATION_RANKING_H
#define FDIV_PERMUTATION_RANKING_H

#include "bins/categories.h"
#include "bins/quantiles.h"
#include "permutation/permutations.h"

enum { FDIV_POOL_RUN = 256 }; /* rows to read at once */

/* A number for each pooled row. */
typedef struct {
    fdiv_values values[FDIV_SIDES];
    const uint32_t *picks; /* as in fdiv_splits */
    size_t rows_of_p;
} fdiv_pool;

fdiv_pool fdiv_pool_of_column(const fdiv_pair *pair, const fdiv_splits *splits, size_t column);
fdiv_pool fdiv_pool_of_array(const void *array, fdiv_type type);

/* Up to FDIV_POOL_RUN rows: in place, or else in `buffer`. */
const double *fdiv_pool_read(const fdiv_pool *pool, size_t first, size_t count, double *buffer);

typedef struct {
    uint16_t *bin_of;      /* for each pooled row */
    size_t bins;           /* some may be empty; the last is for missing values */
    double *value;         /* for each bin: the one common value that it holds, or else NaN */
    double centre, spread; /* of numbers without a long tail; `spread` is 0 for all else */
} fdiv_ranking;

enum { FDIV_MOST_SPIKES = 14 };

static inline size_t fdiv_most_bins(size_t steps)
{
    return 2 * (steps + FDIV_MOST_SPIKES + 2);
}

/* Bin b is for tops[b - 1] < x <= tops[b], and the last for NaN. */
typedef struct {
    double *tops, *value; /* `value` is as in fdiv_ranking */
    size_t bins;
    /* A guide: x's bin is among `width` from starts[slot], with even slots from `origin`. */
    double origin, scale;
    uint16_t *starts;
    size_t width;
} fdiv_edges;

/* From a sorted probe. Each of its numbers has a bin if they are no more than the steps, and a
 * common value never shares one. */
fdiv_status fdiv_edges_choose(fdiv_job *job, const double *sorted, size_t count, size_t steps,
                              fdiv_edges *edges);
void fdiv_edges_search(const fdiv_edges *edges, const double *x, size_t count, uint16_t *bins);

/* These two fill `bin_of`, which the caller gives. */
fdiv_status fdiv_rank_numbers(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                              size_t steps, fdiv_ranking *ranking);

/* Categories go from common to rare, and the rarest share bins so that there are `most_bins`. */
fdiv_status fdiv_rank_categories(fdiv_job *job, const fdiv_splits *splits, const fdiv_pool *pool,
                                 const fdiv_column *column, size_t most_bins,
                                 fdiv_ranking *ranking);

#endif
