/* The edges of a frame's bins for one column or direction, as they are stored. */
#ifndef FDIV_PROFILE_EDGES_H
#define FDIV_PROFILE_EDGES_H

#include "bins/quantiles.h"

/* The inner edges follow the data. Beyond them bins widen geometrically, for data that drifts
 * away. */
typedef struct {
    size_t inner_count;
    double *inner;
    uint8_t *starts_atom;  /* for each inner edge: the bin above holds one value, up to rounding */
    double first_width;    /* of the nearest octave beyond the inner edges */
    size_t octaves, steps; /* on each side, and bins in each */
} fdiv_stored_edges;

enum { FDIV_MOST_INNER_EDGES = 16384, FDIV_MOST_OUTER_OCTAVES = 32, FDIV_MOST_OUTER_STEPS = 64 };

typedef struct {
    size_t quantiles, octaves, steps;
    fdiv_rounding rounding;
} fdiv_edge_settings;

/* There may be no values. */
fdiv_status fdiv_stored_edges_fit(fdiv_job *job, fdiv_sorted sorted, fdiv_edge_settings settings,
                                  fdiv_stored_edges *stored);

fdiv_status fdiv_bins_of_stored(fdiv_job *job, const fdiv_stored_edges *stored, fdiv_bins *bins);

#endif
