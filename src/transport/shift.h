/* One direction of one step: how far each particle should move along it.
 *
 * Nothing is sorted. Both samples are counted in fine cells, the move is worked out at the cells'
 * edges, and particles interpolate. So no particle is ever sent to a target row itself. */
#ifndef FDIV_TRANSPORT_SHIFT_H
#define FDIV_TRANSPORT_SHIFT_H

#include "data/pair.h"
#include "transport/proximal.h"

typedef struct {
    size_t rows[FDIV_SIDES], cells;
    double mixing, proximal;
    const fdiv_levels *working, *reported; /* the step's order, and the last one */
} fdiv_shifting;

/* One thread's memory. */
typedef struct {
    uint32_t *counts;
    double *below[FDIV_SIDES]; /* each sample's share below each edge */
    float *moves;
    double *masses, *ranks, *scratch;
} fdiv_shifter;

fdiv_status fdiv_shifter_new(fdiv_job *job, const fdiv_shifting *task, fdiv_shifter *shifter);

/* Spoils the target's values, turns the particles' into their moves, and gives their divergence. */
fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shifting *task, const fdiv_shifter *shifter,
                       float *const values[FDIV_SIDES], double *divergence);

#endif
