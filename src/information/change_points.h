/* Bins of equal weight blur a density that jumps. Binary segmentation (Scott and Knott, 1974) puts
 * the edges of one axis where the distribution over the other's bins changes, on each axis in turn.
 */
#ifndef FDIV_INFORMATION_CHANGE_POINTS_H
#define FDIV_INFORMATION_CHANGE_POINTS_H

#include "information/grid.h"

/* A histogram on new `axes`, starting from that of the ranks. Its term pays for the choice of the
 * edges. It is empty if there are none. */
fdiv_status fdiv_grid_at_change_points(fdiv_job *job, const fdiv_grid *of_ranks,
                                       fdiv_axis axes[FDIV_VARIABLES], fdiv_grid *grid);

#endif
