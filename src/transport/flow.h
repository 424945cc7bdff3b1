/* The standardised particles and target, and one step of the particles toward the target. */
#ifndef FDIV_TRANSPORT_FLOW_H
#define FDIV_TRANSPORT_FLOW_H

#include "transport/shift.h"

typedef struct {
    size_t width, slices;
    fdiv_shift_settings shifting;
    size_t pitch[FDIV_SIDES];
    float *points[FDIV_SIDES]; /* column after column */
    float *values[FDIV_SIDES]; /* direction after direction */
    size_t workers;
    fdiv_shift_workspace *workspaces;
    double *drawn, *divergences;
    float *directions;
    size_t step;
    float noise;
} fdiv_flow;

/* Allocates the arrays of a flow that has its width, slices and shifting. */
fdiv_status fdiv_flow_allocate(fdiv_job *job, fdiv_flow *flow);

/* Draws the step's directions, works out the moves along them, and gives the sliced divergence. */
fdiv_status fdiv_flow_find_moves(fdiv_job *job, fdiv_flow *flow, size_t step, double *divergence);

/* Makes the moves that were found, and adds noise. */
fdiv_status fdiv_flow_move(fdiv_job *job, fdiv_flow *flow, double noise);

#endif
