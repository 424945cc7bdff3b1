#include "transport/shift.h"

#include "base/numeric.h"
#include "kernels/flow.h"

/* The edges that enclose a sample. */
typedef struct {
    size_t first, last;
} span;

fdiv_status fdiv_shift_workspace_new(fdiv_job *job, const fdiv_shift_settings *settings,
                                     fdiv_shift_workspace *work)
{
    size_t edges = settings->bins + 1, levels = (size_t)settings->reported->grid.nodes;
    size_t bins = (size_t)settings->reported->grid.order + 1;
    double *sums = FDIV_NEW(job, double, (FDIV_MAX_LANES + 3) * bins);
    double *ratios = sums + FDIV_MAX_LANES * bins, *masses = FDIV_NEW(job, double, 3 * levels);
    *work = (fdiv_shift_workspace){FDIV_NEW(job, uint32_t, edges),
                                   {FDIV_NEW(job, double, edges), FDIV_NEW(job, double, edges)},
                                   FDIV_NEW(job, float, edges),
                                   .masses = masses,
                                   masses + levels,
                                   masses + 2 * levels,
                                   .sums = sums,
                                   ratios,
                                   ratios + bins,
                                   ratios + 2 * bins};
    return FDIV_OK;
}

static span accumulate(const uint32_t *counts, size_t bins, size_t rows, double *below)
{
    const double share = 1 / (double)rows;
    int64_t so_far = 0;
    below[0] = 0;
    for (size_t bin = 0; bin < bins; bin++)
        below[bin + 1] = (double)(so_far += counts[bin]) * share;
    span filled = {0, bins};
    while (!counts[filled.first])
        filled.first++;
    while (!counts[filled.last - 1])
        filled.last--;
    return filled;
}

/* Moves *bin up to the one that holds the target's quantile, and gives how far into it that is. */
static inline double find_quantile(const double *below, span target, double rank, size_t *bin)
{
    size_t at = *bin;
    while (at + 1 < target.last && below[at + 1] <= rank)
        at++;
    *bin = at;
    return fdiv_clamp((rank - below[at]) / (below[at + 1] - below[at]), 0, 1);
}

/* The share of the particles whose rank among the target lies in each level. */
static void fill_levels(const fdiv_shift_workspace *work, span target, size_t levels)
{
    const double *of_particles = work->below[FDIV_P], step = 1 / (double)levels;
    double before = 0;
    for (size_t l = 1, bin = target.first; l < levels; l++) {
        double within = find_quantile(work->below[FDIV_Q], target, (double)l * step, &bin);
        double below = of_particles[bin] + within * (of_particles[bin + 1] - of_particles[bin]);
        work->masses[l - 1] = below > before ? below - before : 0;
        before = below;
    }
    work->masses[levels - 1] = fmax(1 - before, 0);
}

/* Between the levels' middles the map is linear, and beyond them it goes on straight. */
static inline double descended(const double *ranks, int levels, double rank)
{
    double position = rank * levels - 0.5;
    int level = (int)fdiv_clamp(position, 0, levels - 2);
    return ranks[level] + (position - level) * (ranks[level + 1] - ranks[level]);
}

/* The outermost bins have no end, so they are given one. */
static inline double value_at(double position, double per_bin)
{
    double squashed = position * per_bin - 1;
    return FDIV_FLOW_KNEE * squashed / (1 - fdiv_clamp(fabs(squashed), 0, 1 - per_bin / 2));
}

static void fill_moves(const fdiv_shift_settings *settings, const fdiv_shift_workspace *work,
                       const span spans[2])
{
    const double per_bin = 2 / (double)settings->bins, *of_target = work->below[FDIV_Q];
    size_t bin = spans[FDIV_Q].first;
    for (size_t edge = spans[FDIV_P].first; edge <= spans[FDIV_P].last; edge++) {
        double rank = settings->mixing * work->below[FDIV_P][edge];
        if (settings->mixing < 1)
            rank += (1 - settings->mixing) *
                    descended(work->ranks, settings->working->grid.nodes, of_target[edge]);
        double within = find_quantile(of_target, spans[FDIV_Q], rank, &bin);
        double from = value_at((double)(int)edge, per_bin);
        double to = value_at((double)(int)bin + within, per_bin);
        double cap = 2 + fabs(from) / 2; /* limits the effect of an outlier in the target */
        work->moves[edge] = (float)fdiv_clamp(to - from, -cap, cap);
    }
}

fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shift_settings *settings,
                       const fdiv_shift_workspace *work, float *const values[FDIV_SIDES],
                       double *divergence)
{
    const fdiv_flow_kernels *kernels = fdiv_flow_kernels_for(job->isa);
    span spans[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        memset(work->counts, 0, settings->bins * sizeof *work->counts);
        kernels->count(values[side], settings->rows[side], settings->bins, work->counts);
        spans[side] =
            accumulate(work->counts, settings->bins, settings->rows[side], work->below[side]);
    }
    fill_levels(work, spans[FDIV_Q], (size_t)settings->reported->grid.nodes);
    FDIV_TRY(fdiv_levels_divergence(job, settings->reported, work, divergence));
    if (settings->mixing < 1) {
        if (settings->working->grid.nodes != settings->reported->grid.nodes)
            fill_levels(work, spans[FDIV_Q], (size_t)settings->working->grid.nodes);
        FDIV_TRY(fdiv_levels_descend(job, settings->working, settings->proximal, work));
    }
    fill_moves(settings, work, spans);
    kernels->interpolate(values[FDIV_P], settings->rows[FDIV_P], work->moves);
    return FDIV_OK;
}
