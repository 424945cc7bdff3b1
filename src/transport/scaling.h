/* Between the caller's tables and the flow's standard units, where the target has centre 0 and
 * spread 1 in every column. The target's constant columns take no part in the flow. */
#ifndef FDIV_TRANSPORT_SCALING_H
#define FDIV_TRANSPORT_SCALING_H

#include "features/map.h"
#include "transport/flow.h"

typedef struct {
    const fdiv_pair *pair;
    fdiv_pair moving; /* the columns that vary in the target */
    size_t *place;    /* of each column among those, or SIZE_MAX */
    fdiv_feature_map of_target;
} fdiv_units_map;

/* Refuses whatever is not a finite number. */
fdiv_status fdiv_units_map_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_units_map *units);

/* Fills one side of the flow from its table. */
void fdiv_units_enter(const fdiv_units_map *units, int side, fdiv_flow *flow);

/* Sets the particles to the source, given the target's centre and spread in every column. */
fdiv_status fdiv_units_align(fdiv_job *job, const fdiv_units_map *units, fdiv_flow *flow);

/* One column of one side, at the picked rows or all of them, in the target's units. */
void fdiv_units_leave(const fdiv_units_map *units, const fdiv_flow *flow, int side, size_t column,
                      fdiv_rows rows, double *out, size_t step);

#endif
