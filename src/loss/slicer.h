/* One slice of the loss on one thread of a processor. */
#ifndef FDIV_LOSS_SLICER_H
#define FDIV_LOSS_SLICER_H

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
    double *memory, *scratch;
    fdiv_status status;
} fdiv_slicer;

/* Fills the tables of the plan's grid. */
fdiv_status fdiv_slicer_tables(fdiv_job *job, fdiv_loss_plan *plan);

/* Gives a slicer that has its plan the memory for any number of slices, one after the other. */
fdiv_status fdiv_slicer_equip(fdiv_job *job, fdiv_slicer *self);

/* The share of the loss of the slice in `rows`. If y has pulls, x must have them too. */
fdiv_status fdiv_slicer_run(fdiv_job *job, fdiv_slicer *self, double *share);

#endif
