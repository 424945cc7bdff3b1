/* The rank divergence, and its proximal step, on ranks gathered into even quantile levels:
 * D^(K)(U) = sum over n of E(n) f(H(n) / E(n)), where H(n) = mean b_{n,K}(U) is the Bernstein
 * histogram and E that of uniform ranks. */
#include "base/numeric.h"
#include "base/sort.h"
#include "kernels/flow.h"
#include "transport/shift.h"

enum { DESCENT_STEPS = 3 };

static void fill_histogram(const fdiv_levels *levels, const double *ranks, double *masses,
                           double *histogram, double *sums)
{
    levels->kernels->histograms(&levels->grid, ranks, (double *[]){masses, masses},
                                (double *[]){histogram, histogram}, sums);
}

fdiv_status fdiv_levels_new(fdiv_job *job, size_t order, const fdiv_divergence *divergence,
                            fdiv_levels *levels)
{
    size_t count = fdiv_round_up(fdiv_max(2 * order, 64), FDIV_NODE_RUN);
    double *binomials = FDIV_NEW(job, double, order + 1);
    *levels = (fdiv_levels){{(int)order, (int)count, NULL, binomials},
                            FDIV_NEW(job, double, count),
                            FDIV_NEW(job, double, order + 1),
                            divergence,
                            fdiv_soft_nodes_kernels_for(job->isa)};
    fdiv_arena mark = job->arena;
    double *masses = FDIV_NEW(job, double, count);
    double *sums = FDIV_ALLOCATE(job, order + 1, sizeof(double[FDIV_MAX_LANES]));
    fdiv_grid_fill_binomials((int)order, binomials);
    for (size_t l = 0; l < count; l++) {
        levels->middles[l] = ((double)l + 0.5) / (double)count;
        masses[l] = 1 / (double)count;
    }
    fill_histogram(levels, levels->middles, masses, levels->even, sums);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status apply_f(fdiv_job *job, const fdiv_levels *levels, const double *ranks,
                           const fdiv_shift_workspace *work, double *slopes)
{
    size_t bins = (size_t)levels->grid.order + 1;
    fill_histogram(levels, ranks, work->masses, work->ratios, work->sums);
    for (size_t n = 0; n < bins; n++)
        work->ratios[n] /= levels->even[n];
    return fdiv_divergence_apply(job, levels->divergence, work->ratios, bins, work->f, slopes);
}

fdiv_status fdiv_levels_divergence(fdiv_job *job, const fdiv_levels *levels,
                                   const fdiv_shift_workspace *work, double *value)
{
    FDIV_TRY(apply_f(job, levels, levels->middles, work, NULL));
    *value = 0;
    for (int n = 0; n <= levels->grid.order; n++)
        *value += levels->even[n] * work->f[n];
    return FDIV_OK;
}

/* The gradient is each particle's own: N times that of the mean. */
fdiv_status fdiv_levels_descend(fdiv_job *job, const fdiv_levels *levels, double size,
                                const fdiv_shift_workspace *work)
{
    const size_t count = (size_t)levels->grid.nodes;
    const fdiv_descent descent = {count,
                                  levels->middles,
                                  work->at_levels,
                                  levels->grid.order,
                                  fmax(levels->divergence->curvature, 1e-3),
                                  size};
    double *ranks = work->ranks;
    for (size_t l = 0; l < count; l++)
        ranks[l] = levels->middles[l];
    for (int step = 0; size > 0 && step < DESCENT_STEPS; step++) {
        FDIV_TRY(apply_f(job, levels, ranks, work, work->slopes));
        for (int n = 0; n <= levels->grid.order; n++)
            work->f[n] = fdiv_grid_derivative(levels->grid.order, work->slopes, n);
        levels->kernels->polynomial(&levels->grid, ranks, work->f, work->at_levels);
        fdiv_flow_kernels_for(job->isa)->descend(&descent, ranks);
    }
    bool rises = true;
    for (size_t l = 1; l < count; l++)
        rises &= ranks[l - 1] <= ranks[l];
    if (!rises)
        fdiv_sort(ranks, count, work->at_levels);
    return FDIV_OK;
}
