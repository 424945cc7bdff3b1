/* The views of a table along directions. */
#ifndef FDIV_RANK_SLICING_H
#define FDIV_RANK_SLICING_H

#include "features/projection.h"
#include "rank/view.h"

/* Both count each row as progress once for each direction. */

/* Projects in float32 and quantises, finely enough for histograms up to `order`. */
fdiv_status fdiv_slice(fdiv_job *job, const fdiv_pair *pair, const fdiv_projection *projection,
                       size_t order, const fdiv_watched watched[FDIV_SIDES], fdiv_view *views);

/* Projects in float64 and sorts. The memory is that of several doubles for each row and direction.
 */
fdiv_status fdiv_slice_exactly(fdiv_job *job, const fdiv_pair *pair,
                               const fdiv_projection *projection,
                               const fdiv_watched watched[FDIV_SIDES], fdiv_view *views);

#endif
