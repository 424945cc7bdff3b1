/* Cells on one line, between edges that are fixed before counting. */
#ifndef FDIV_PROFILE_RULER_H
#define FDIV_PROFILE_RULER_H

#include "base/job.h"
#include "kernels/compander.h"

/* A value's cell is the number of edges at or below it, and one more cell is for NaN. The inner
 * edges follow the data. Beyond them cells widen geometrically, for data that drifts away. */
typedef struct {
    size_t inner;
    double *inner_edges;
    uint8_t *is_point;  /* for each inner edge: the cell above it holds one value, up to rounding */
    double first_width; /* of the nearest octave beyond the inner edges */
    size_t octaves, steps; /* on each side, and cells in each */

    /* These follow from the above, by fdiv_ruler_prepare. */
    size_t count;
    double *all; /* ascending, and followed by enough NaN to end any search */
    fdiv_compander compander;
    uint16_t *guide; /* for each of its bins, the edges in earlier bins */
    unsigned search_width;
} fdiv_ruler;

enum { FDIV_MOST_INNER_EDGES = 16384 };

typedef struct {
    size_t quantiles, octaves, steps;
    bool is_projection; /* its values carry the rounding of a float32 product */
} fdiv_ruler_style;

/* From finite, sorted values, of which there may be none. */
fdiv_status fdiv_ruler_fit(fdiv_job *job, const double *sorted, size_t count,
                           fdiv_ruler_style style, fdiv_ruler *ruler);
fdiv_status fdiv_ruler_prepare(fdiv_job *job, fdiv_ruler *ruler);

static inline size_t fdiv_ruler_cells(const fdiv_ruler *ruler)
{
    return ruler->count + 2;
}

bool fdiv_ruler_is_point(const fdiv_ruler *ruler, size_t cell);

/* `cells` has room for `count` rounded up to FDIV_MAX_LANES. */
void fdiv_ruler_locate(const fdiv_ruler *ruler, fdiv_isa isa, const double *x, size_t count,
                       int32_t *cells);

#endif
