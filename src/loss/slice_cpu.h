/* One slice of the loss on one thread of a processor. */
#ifndef FDIV_LOSS_SLICE_CPU_H
#define FDIV_LOSS_SLICE_CPU_H

#include "kernels/soft.h"
#include "loss/plan.h"

typedef struct {
    fdiv_job *job;
    const fdiv_loss_plan *plan;
    const fdiv_divergence *divergence;
    fdiv_type type;
    const fdiv_soft_float_kernels *over_rows;
    const fdiv_soft_nodes_kernels *over_nodes;
    fdiv_soft_rows rows[2];
    double *workspace, *scratch;
    fdiv_status status;
} fdiv_slice_worker;

/* Fills the tables of the plan's grid. */
fdiv_status fdiv_loss_make_tables(fdiv_job *job, fdiv_loss_plan *plan);

/* Gives a worker that has its plan a workspace for any number of slices, one after the other. */
fdiv_status fdiv_slice_worker_allocate(fdiv_job *job, fdiv_slice_worker *self);

/* The share of the loss of the slice in `rows`. If y has adjoints, x must have them too. */
fdiv_status fdiv_slice_worker_run(fdiv_job *job, fdiv_slice_worker *self, double *share);

#endif
