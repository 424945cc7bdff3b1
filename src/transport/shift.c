#include "transport/shift.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "kernels/cumulative.h"
#include "kernels/flow.h"

#include <float.h>

/* The edges that enclose a sample. */
typedef struct {
    size_t first, last;
} span;

fdiv_status fdiv_shift_workspace_new(fdiv_job *job, const fdiv_shift_settings *settings,
                                     fdiv_shift_workspace *work)
{
    size_t edges = settings->bins + 1 + FDIV_MAX_LANES,
           levels = (size_t)settings->reported->grid.nodes;
    size_t bins = (size_t)settings->reported->grid.order + 1;
    double *sums = FDIV_NEW(job, double, (FDIV_MAX_LANES + 3) * bins);
    double *ratios = sums + FDIV_MAX_LANES * bins, *masses = FDIV_NEW(job, double, 3 * levels);
    *work = (fdiv_shift_workspace){FDIV_NEW(job, uint32_t, edges),
                                   {FDIV_NEW(job, double, edges), FDIV_NEW(job, double, edges)},
                                   FDIV_NEW(job, float, edges),
                                   FDIV_NEW(job, int32_t, edges),
                                   FDIV_NEW(job, double, edges + levels),
                                   FDIV_NEW(job, int32_t, edges + levels),
                                   .masses = masses,
                                   masses + levels,
                                   masses + 2 * levels,
                                   .sums = sums,
                                   ratios,
                                   ratios + bins,
                                   ratios + 2 * bins};
    return FDIV_OK;
}

static span span_of(const double *below, size_t bins)
{
    return (span){fdiv_count_below(below, bins + 1, DBL_MIN) - 1,
                  fdiv_count_below(below, bins + 1, below[bins])};
}

/* The target's quantile function. With few rows most bins are empty, and a search that walked over
 * them would mispredict its end each time, so it starts from a guide table (Chen and Asau, 1974).
 */
typedef struct {
    const fdiv_shift_workspace *work;
    const fdiv_flow_kernels *kernels;
    span filled;
    double steps; /* of the guide: one for each row, if there is room */
} quantiles;

static void fill_guide(const quantiles *target)
{
    const double *below = target->work->below[FDIV_Q], rounding = 1e-9;
    int32_t *guide = target->work->guide, steps = (int32_t)target->steps;
    memset(guide, 0, ((size_t)steps + 1) * sizeof *guide);
    for (size_t bin = target->filled.first; bin < target->filled.last; bin++)
        guide[(int32_t)(below[bin] * target->steps + (1 - rounding))] = (int32_t)bin;
    for (int32_t step = 0, bin = 0; step <= steps; step++)
        guide[step] = bin = guide[step] > bin ? guide[step] : bin;
}

/* For the first `count` ranks in the workspace's `within`. */
static void find_quantiles(const quantiles *target, size_t count)
{
    const fdiv_shift_workspace *work = target->work;
    const double *below = work->below[FDIV_Q];
    for (size_t i = 0; i < count; i++) {
        double rank = work->within[i];
        size_t bin = (size_t)work->guide[(int32_t)(fdiv_clamp(rank, 0, 1) * target->steps)];
        while (below[bin + 1] <= rank && bin + 1 < target->filled.last)
            bin++;
        work->bin_of[i] = (int32_t)bin;
    }
    target->kernels->place_within(below, work->bin_of, count, work->within);
}

/* The share of the particles whose rank among the target lies in each level. */
static void fill_levels(const quantiles *target, int levels)
{
    const fdiv_shift_workspace *work = target->work;
    double before = 0, step = 1.0 / levels;
    for (int l = 1; l < levels; l++)
        work->within[l - 1] = l * step;
    find_quantiles(target, (size_t)levels - 1);
    for (int l = 0; l < levels - 1; l++) {
        const double *edge = work->below[FDIV_P] + work->bin_of[l];
        double below = edge[0] + work->within[l] * (edge[1] - edge[0]), mass = below - before;
        work->masses[l] = (mass + fabs(mass)) / 2; /* not below 0, and with no branch */
        before = below;
    }
    work->masses[levels - 1] = fmax(1 - before, 0);
}

/* Between the levels' middles the map is linear, and beyond them it goes on straight. */
static inline double descended(const double *ranks, int levels, double rank)
{
    double position = rank * levels - 0.5;
    int level = (int)position < levels - 2 ? (int)position : levels - 2;
    return ranks[level] + (position - level) * (ranks[level + 1] - ranks[level]);
}

static void fill_moves(const fdiv_shift_settings *settings, const quantiles *target)
{
    const fdiv_shift_workspace *work = target->work;
    span filled = span_of(work->below[FDIV_P], settings->bins);
    size_t count = filled.last - filled.first + 1;
    const double *own = work->below[FDIV_P] + filled.first, mixing = settings->mixing;
    const double *among_target = work->below[FDIV_Q] + filled.first;
    for (size_t i = 0; i < count; i++)
        work->within[i] = mixing * own[i];
    for (size_t i = 0; mixing < 1 && i < count; i++)
        work->within[i] +=
            (1 - mixing) * descended(work->ranks, settings->working->grid.nodes, among_target[i]);
    find_quantiles(target, count);
    target->kernels->find_moves(settings->bins, filled.first, count, work->bin_of, work->within,
                                work->moves);
}

fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shift_settings *settings,
                       const fdiv_shift_workspace *work, float *const values[FDIV_SIDES],
                       double *divergence)
{
    const fdiv_flow_kernels *kernels = fdiv_flow_kernels_for(job->isa);
    for (int side = 0; side < FDIV_SIDES; side++) {
        memset(work->counts, 0, settings->bins * sizeof *work->counts);
        kernels->count(values[side], settings->rows[side], settings->bins, work->counts);
        fdiv_cumulative_kernels_for(job->isa)->accumulate(
            work->counts, settings->bins, 1 / (double)settings->rows[side], work->below[side]);
    }
    const quantiles target = {work, kernels, span_of(work->below[FDIV_Q], settings->bins),
                              (double)fdiv_min(settings->rows[FDIV_Q], settings->bins)};
    fill_guide(&target);
    fill_levels(&target, settings->reported->grid.nodes);
    FDIV_TRY(fdiv_levels_divergence(job, settings->reported, work, divergence));
    if (settings->mixing < 1) {
        if (settings->working->grid.nodes != settings->reported->grid.nodes)
            fill_levels(&target, settings->working->grid.nodes);
        FDIV_TRY(fdiv_levels_descend(job, settings->working, settings->proximal, work));
    }
    fill_moves(settings, &target);
    kernels->interpolate(values[FDIV_P], settings->rows[FDIV_P], work->moves);
    return FDIV_OK;
}
