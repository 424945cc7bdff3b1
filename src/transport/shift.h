/* One direction of one step: the one-dimensional transport map, as each particle's move along it.
 *
 * Nothing is sorted. Both samples are counted in fine bins, the move is worked out at the bins'
 * edges, and particles interpolate. So no particle is ever sent to a target row itself. */
#ifndef FDIV_TRANSPORT_SHIFT_H
#define FDIV_TRANSPORT_SHIFT_H

#include "data/pair.h"
#include "divergence/divergence.h"
#include "kernels/soft.h"

/* Even quantile levels of the ranks, and all else that depends on the order K alone. */
typedef struct {
    fdiv_grid grid;  /* its nodes are the levels */
    double *middles; /* of the levels */
    double *even;    /* the histogram of uniform ranks */
    const fdiv_divergence *divergence;
    const fdiv_soft_nodes_kernels *kernels;
} fdiv_levels;

fdiv_status fdiv_levels_new(fdiv_job *job, size_t order, const fdiv_divergence *divergence,
                            fdiv_levels *levels);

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
    int32_t *guide;  /* for even steps of rank, a bin of the target that is not past the rank's */
    double *within;  /* some ranks, and then how far into their bins of the target they lie */
    int32_t *bin_of; /* those bins */
    double *masses, *ranks, *at_levels; /* for each level */
    double *sums, *ratios, *f, *slopes; /* for each bin of the Bernstein histogram */
} fdiv_shift_workspace;

fdiv_status fdiv_shift_workspace_new(fdiv_job *job, const fdiv_shift_settings *settings,
                                     fdiv_shift_workspace *work);

/* D^(K) of ranks that fall into the levels with the workspace's `masses`. */
fdiv_status fdiv_levels_divergence(fdiv_job *job, const fdiv_levels *levels,
                                   const fdiv_shift_workspace *work, double *value);

/* Sets `ranks` to where each level's ranks U0 go, rising, after a few steps of descent on
 * D^(K)(U) + mean (U - U0)^2 / (2 size). */
fdiv_status fdiv_levels_descend(fdiv_job *job, const fdiv_levels *levels, double size,
                                const fdiv_shift_workspace *work);

/* Overwrites the target's values, turns the particles' into moves, and gives their divergence. */
fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shift_settings *settings,
                       const fdiv_shift_workspace *work, float *const values[FDIV_SIDES],
                       double *divergence);

#endif
