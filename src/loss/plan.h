/* A call of the loss, checked and reduced to plain numbers, which a GPU can take as well. */
#ifndef FDIV_LOSS_PLAN_H
#define FDIV_LOSS_PLAN_H

#include "fdiv.h"
#include "kernels/soft_grid.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { FDIV_X, FDIV_Y };

/* In more dimensions than this, independent directions are nearly orthogonal as they are. */
enum { FDIV_WIDEST_SET = 32 };

/* A distance d adds weight (d - noise)^2 / d to the loss, where it exceeds its sampling noise. */
typedef struct {
    double weight, noise;
    double floor; /* keeps the distance's denominators positive */
} fdiv_loss_term;

typedef struct {
    fdiv_grid grid;  /* its tables are the back end's to fill */
    double softness; /* the step between nodes, in widths of the sigmoid */
    double reach, damping;
    fdiv_loss_term cumulative, detail;
    int family; /* an fdiv_family */
    bool is_renyi;
    double parameter, curvature;
    size_t slices;
    size_t set; /* so many consecutive directions are orthogonal */
    uint64_t key;
    const double *own_directions;
} fdiv_loss_plan;

/* The sizes of one slice's workspace, and of the grid's tables. */
#define SLICE_DOUBLES(grid) (10 * (size_t)(grid).nodes + 5 * ((size_t)(grid).order + 1))
#define TABLE_DOUBLES(grid) (2 * (size_t)(grid).nodes + (size_t)(grid).order + 1)

static inline void fdiv_grid_use_tables(fdiv_grid *grid, const double *tables)
{
    grid->sigmoids = tables;
    grid->binomials = tables + 2 * (size_t)grid->nodes;
}

/* A plan needs only the batches' shapes. */
fdiv_status fdiv_batches_check_pointers(const fdiv_batches *batches, fdiv_error *error);

/* For a back end that cannot call the caller's own f. */
fdiv_status fdiv_loss_plan_built_in(const fdiv_batches *batches, const fdiv_options *options,
                                    fdiv_loss_plan *plan, fdiv_error *error);

#ifdef __cplusplus
}
#else
#include "divergence/divergence.h"

fdiv_status fdiv_loss_plan_make(fdiv_job *job, const fdiv_batches *batches,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                fdiv_loss_plan *plan);

/* Checks the options of the loss or of transport, and gives their one smooth divergence. */
fdiv_status fdiv_check_descent(fdiv_job *job, const fdiv_options *options, const char *use,
                               fdiv_divergence *divergence);
#endif
#endif
