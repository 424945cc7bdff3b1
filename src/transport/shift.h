/* One direction of one step: the one-dimensional transport map, as each particle's move along it.
 *
 * Nothing is sorted. Both samples are counted in fine bins, the move is worked out at the bins'
 * edges, and particles interpolate. So no particle is ever sent to a target row itself. */
#ifndef FDIV_TRANSPORT_SHIFT_H
#define FDIV_TRANSPORT_SHIFT_H

#include "data/pair.h"
#include "transport/proximal.h"

typedef struct {
    size_t rows[FDIV_SIDES], bins;
    double mixing, proximal;
    const fdiv_levels *working, *reported; /* the step's order, and the last one */
} fdiv_shift_settings;

/* One thread's workspace. */
typedef struct {
    uint32_t *counts;
    double *below[FDIV_SIDES]; /* each sample's share below each edge */
    float *moves;
    double *masses, *ranks, *scratch;
} fdiv_shift_workspace;

fdiv_status fdiv_shift_workspace_new(fdiv_job *job, const fdiv_shift_settings *settings,
                                     fdiv_shift_workspace *work);

/* Overwrites the target's values, turns the particles' into moves, and gives their divergence. */
fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shift_settings *settings,
                       const fdiv_shift_workspace *work, float *const values[FDIV_SIDES],
                       double *divergence);

#endif
