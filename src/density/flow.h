/* A short normalising flow: one-to-one maps with known Jacobians that bring rows near to a normal
 * distribution. In turn it may unmix the columns, maps each by its margin, applies shears, and
 * stretches thin directions. */
#ifndef FDIV_DENSITY_FLOW_H
#define FDIV_DENSITY_FLOW_H

#include "density/margin.h"
#include "density/shear.h"
#include "features/unmixing.h"

typedef struct {
    size_t width;
    fdiv_unmixing unmixing;
    fdiv_margin *margins;
    fdiv_shears shears;
    double *stretching; /* lower triangular; NULL where no direction is thin */
} fdiv_flow;

enum { FDIV_MOST_FLOWS = 5 };

/* The flows worth trying: linear margins or splines, each with and without shears, and splines on
 * independent components. Margins are fitted on all rows, and the rest on the `head` of them. */
fdiv_status fdiv_flows_propose(fdiv_job *job, const fdiv_points *points, const fdiv_points *head,
                               fdiv_flow flows[FDIV_MOST_FLOWS], size_t *count);

/* Gives the flow new margins with the same knots, fitted to these rows. */
fdiv_status fdiv_flow_refit(fdiv_job *job, const fdiv_points *points, fdiv_flow *flow);

/* `log_jacobians` may be NULL. */
fdiv_status fdiv_flow_apply(fdiv_job *job, const fdiv_flow *flow, const fdiv_points *points,
                            fdiv_latent *rows, double *log_jacobians);

/* By how much the shears and the stretching magnify a column. */
double fdiv_flow_magnification(const fdiv_flow *flow, size_t column);

/* Those beyond a normal distribution's. */
double fdiv_flow_parameters(const fdiv_flow *flow);

#endif
