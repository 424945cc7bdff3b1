#include "loss/slice_cpu.h"

#include "base/numeric.h"

typedef fdiv_slice_worker thread_group;
#define PARALLEL_FOR(i, count) for (int(i) = 0; (i) < (count); (i)++)

#include "loss/slice.h"

static inline void barrier(thread_group *self)
{
    (void)self;
}

static inline fdiv_sums group_sum(thread_group *self, fdiv_sums own)
{
    (void)self;
    return own;
}

static inline double first_of_y(thread_group *self)
{
    const void *values = self->rows[FDIV_Y].values;
    return self->type == FDIV_FLOAT32 ? *(const float *)values : *(const double *)values;
}

static inline fdiv_sums weigh_y(thread_group *self, fdiv_centre_scale standard)
{
    return self->over_rows->weigh(&self->rows[FDIV_Y], standard);
}

static inline void bin_rows(thread_group *self, int side, fdiv_centre_scale standard,
                            double *counts)
{
    self->over_rows->bin(&self->rows[side], standard, self->plan->grid.nodes, counts);
}

static inline fdiv_sums set_adjoints(thread_group *self, int side, fdiv_centre_scale standard,
                                     const double *potential)
{
    return self->over_rows->set_adjoints(&self->rows[side], standard, self->plan->grid.nodes,
                                         potential);
}

static inline fdiv_sums refit_y(thread_group *self, const fdiv_refit *refit)
{
    return self->over_rows->refit(&self->rows[FDIV_Y], refit);
}

static inline void convolve(thread_group *self, const double *masses, double *ranks)
{
    self->over_nodes->convolve(&self->plan->grid, masses, ranks);
}

static inline void fill_histograms(thread_group *self, const double *ranks, double *const masses[2],
                                   double *const histograms[2])
{
    self->over_nodes->histograms(&self->plan->grid, ranks, masses, histograms, self->scratch);
}

static inline void evaluate(thread_group *self, const double *ranks, const double *coefficients,
                            double *values)
{
    self->over_nodes->polynomial(&self->plan->grid, ranks, coefficients, values);
}

/* One value that is not finite makes every ratio NaN. That must reach the loss, and not f. */
static inline void apply_f(thread_group *self, const double *ratios, double *f, double *slopes)
{
    size_t bins = (size_t)self->plan->grid.order + 1;
    if (isnan(ratios[0]))
        f[0] = NAN;
    else
        self->status = fdiv_divergence_apply(self->job, self->divergence, ratios, bins, f, slopes);
}

fdiv_status fdiv_loss_make_tables(fdiv_job *job, fdiv_loss_plan *plan)
{
    double *tables = FDIV_NEW(job, double, TABLE_DOUBLES(plan->grid));
    fill_tables(plan, tables);
    fdiv_grid_use_tables(&plan->grid, tables);
    return FDIV_OK;
}

fdiv_status fdiv_slice_worker_allocate(fdiv_job *job, fdiv_slice_worker *self)
{
    fdiv_grid grid = self->plan->grid;
    self->workspace = FDIV_NEW(job, double, SLICE_DOUBLES(grid));
    self->scratch = FDIV_NEW(
        job, double, fdiv_max(4 * (size_t)grid.nodes, FDIV_MAX_LANES * ((size_t)grid.order + 1)));
    self->rows[FDIV_X].scratch = self->rows[FDIV_Y].scratch = self->scratch;
    return FDIV_OK;
}

fdiv_status fdiv_slice_worker_run(fdiv_job *job, fdiv_slice_worker *self, double *share)
{
    const fdiv_soft_rows *x = &self->rows[FDIV_X], *y = &self->rows[FDIV_Y];
    const slice s = slice_in(self->workspace, self->plan, x->count, y->count);
    self->job = job;
    *share = slice_loss(self, &s, (x->adjoints != NULL) + (y->adjoints != NULL));
    return self->status;
}
