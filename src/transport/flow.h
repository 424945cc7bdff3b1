/* The particles and the target in standard units, and one step of the one toward the other. */
#ifndef FDIV_TRANSPORT_FLOW_H
#define FDIV_TRANSPORT_FLOW_H

#include "transport/shift.h"

typedef struct {
    size_t width, slices;
    fdiv_shifting shifting;
    size_t pitch[FDIV_SIDES];
    float *points[FDIV_SIDES]; /* column after column */
    float *values[FDIV_SIDES]; /* direction after direction */
    size_t workers;
    fdiv_shifter *shifters;
    double *drawn, *divergences;
    float *directions;
    size_t step;
    float noise;
} fdiv_flow;

/* Gives memory to a flow that has its width, slices and shifting. */
fdiv_status fdiv_flow_equip(fdiv_job *job, fdiv_flow *flow);

/* Draws the step's directions, works out the moves along them, and gives the sliced divergence. */
fdiv_status fdiv_flow_survey(fdiv_job *job, fdiv_flow *flow, size_t step, double *divergence);

/* Makes the surveyed moves, and adds noise. */
fdiv_status fdiv_flow_move(fdiv_job *job, fdiv_flow *flow, double noise);

#endif
