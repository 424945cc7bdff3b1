/* The views of a table along directions. Rows stream through in tiles and are never copied whole.
 */
#ifndef FDIV_RANK_SLICING_H
#define FDIV_RANK_SLICING_H

#include "features/hadamard.h"
#include "rank/view.h"

#include "features/map.h"

/* What turns a row into a number on each of several lines. It is fixed before any counting. */
typedef struct {
    const fdiv_feature_map *encoding;
    const double
        *directions; /* `count` rows, with a number for each feature; a weave may stand in */
    size_t count;
    fdiv_weave weave; /* the directions in their quick form, if they have one */
} fdiv_frame;

/* Both count each row as a unit of progress for each direction. */

/* Projects in float32 and quantises, finely enough for histograms up to `order`. */
fdiv_status fdiv_slice(fdiv_job *job, const fdiv_pair *pair, const fdiv_frame *frame, size_t order,
                       const fdiv_watched watched[FDIV_SIDES], fdiv_view *views);

/* Projects in float64 and sorts. The memory is that of several doubles for each row and direction.
 */
fdiv_status fdiv_slice_exactly(fdiv_job *job, const fdiv_pair *pair, const fdiv_frame *frame,
                               const fdiv_watched watched[FDIV_SIDES], fdiv_view *views);

/* The rows of a tile, so that its features stay in the second-level cache. */
size_t fdiv_tile_rows(size_t features);

#endif
