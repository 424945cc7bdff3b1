/* Ordered bins on a line, or for the labels of a category column, and the search for a value's bin.
 *
 * A number's bin is the number of edges at or below it. A missing value has the last bin. A
 * compander guides the search: its step for a value leaves only the edges within that step. */
#ifndef FDIV_BINS_BINS_H
#define FDIV_BINS_BINS_H

#include "data/sorted.h"
#include "kernels/compander.h"

enum { FDIV_MOST_EDGES = UINT16_MAX - 1 };
enum { FDIV_BINS_RUN = 1024 }; /* values to locate at once, for buffers that stay in cache */

typedef struct {
    size_t count; /* of bins, with the one for missing values; some may stay empty */
    size_t edge_count;
    double *edges;    /* ascending */
    uint8_t *is_atom; /* for each bin: whether it is kept for one value; NULL if not known */

    fdiv_compander guide;   /* without steps for categories */
    bool steps_are_edges;   /* the guide's steps part bins too, so most values need no search */
    uint16_t *edges_before; /* for each step */
    uint32_t usual_reach, longest_reach; /* how many edges to search in a step: powers of two */

    const uint16_t *of_code; /* each category's bin; NULL where that is its code */
} fdiv_bins;

/* Room for `most` edges, and none yet. */
fdiv_status fdiv_bins_new(fdiv_job *job, size_t most, fdiv_bins *bins);

/* Makes the edges ready for searching. Where `steps_are_edges`, the caller has set the guide, and
 * `is_atom` starts anew. */
fdiv_status fdiv_bins_index(fdiv_job *job, fdiv_bins *bins);

/* Bins that are a compander's steps, with no other edges. */
static inline fdiv_bins fdiv_bins_of_steps(fdiv_compander guide)
{
    return (fdiv_bins){.count = (size_t)guide.steps + 1, .guide = guide, .steps_are_edges = true};
}

/* A compander with at least `steps` steps to an octave. It is centred on the narrowest `run` + 1
 * of the values that have any width: there ranks change fastest. */
fdiv_compander fdiv_fit_octaves(fdiv_sorted sorted, size_t run, double steps);

/* Bins fitted on Q, from a subsample of each side as fdiv_sort_present leaves it. A bin that is no
 * atom should hold no more than the share `tolerance` of either side. */
fdiv_status fdiv_bins_on_reference(fdiv_job *job, const fdiv_sorted sorted[FDIV_SIDES],
                                   double tolerance, fdiv_bins *bins);

/* `found` has room for `count` rounded up to FDIV_MAX_LANES. */
void fdiv_bins_locate(const fdiv_bins *bins, fdiv_isa isa, const double *x, size_t count,
                      int32_t *found);

/* The same for floats, which are never NaN and are padded as `found` is. A guide without octaves
 * works only here. */
void fdiv_bins_locate_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                             int32_t *found);

/* The same for some rows of a column, where there are at most 2^16 bins. No padding is needed. */
fdiv_status fdiv_bins_locate_rows(fdiv_job *job, const fdiv_bins *bins, fdiv_values values,
                                  fdiv_rows rows, uint16_t *found);

#endif
