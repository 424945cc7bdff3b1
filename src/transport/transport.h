/* Rank-proximal transport: a particle flow that lowers the sliced rank divergence from a target. In
 * each step, along each of a fresh set of directions, with U0 a particle's rank among the target,
 * V its rank among the particles and F the target's distribution function,
 *
 *     U    = argmin of D^(K)(U) + mean (U - U0)^2 / (2 eta)      the proximal step
 *     move = F^-1(beta V + (1 - beta) U) - x                     quantile matching
 *
 * The particles then take the weighted sum of the moves, plus noise. The steps are annealed, in
 * stages of rising K and fading noise. */
#ifndef FDIV_TRANSPORT_TRANSPORT_H
#define FDIV_TRANSPORT_TRANSPORT_H

#include "transport/shift.h"
#include "transport/support.h"

typedef struct {
    const fdiv_divergence *divergence;
    bool has_source;                 /* or else the particles start as Gaussian noise */
    size_t particles, order, slices; /* 0 to choose from the data */
    size_t steps;
    double mixing, proximal, noise, tolerance; /* the first two are beta and eta */
} fdiv_transport_settings;

enum { FDIV_STAGES = 5 };

typedef struct {
    fdiv_transport_settings settings; /* with no 0 left to choose */
    fdiv_standardiser standardiser;
    fdiv_levels levels[FDIV_STAGES];
    fdiv_shift_settings shifting;
    size_t width, pitch[FDIV_SIDES];
    float *points[FDIV_SIDES];   /* standardised, column after column */
    float *values[FDIV_SIDES];   /* direction after direction */
    double *drawn, *divergences; /* the step's directions, and the divergence along each */
    float *directions;
    size_t workers;
    fdiv_shift_workspace *workspaces;
    size_t step, stage, stage_start;
    double *trace;          /* the divergence before the first step, and after each */
    fdiv_support *supports; /* of the target's columns, once the flow has ended */
    bool converged, has_ended;
} fdiv_transporter;

/* Places the particles and measures step 0. The transporter borrows the pair, and must not move. */
fdiv_status fdiv_transporter_start(fdiv_job *job, const fdiv_transport_settings *settings,
                                   const fdiv_pair *pair, fdiv_transporter *self);

/* Takes and measures the next step, which is due until `has_ended`. The last one leaves the
 * particles within the target's range. */
fdiv_status fdiv_transporter_step(fdiv_job *job, fdiv_transporter *self);

/* Some rows of one column of one side, on the target's scale, to every `step`-th place of `out`. */
void fdiv_transporter_read(const fdiv_transporter *self, int side, size_t column, fdiv_rows rows,
                           double *out, size_t step);

#endif
