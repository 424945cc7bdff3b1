#include "transport/shift.h"

#include "base/numeric.h"
#include "kernels/flow.h"

/* The edges that enclose a sample. */
typedef struct {
    size_t first, last;
} span;

fdiv_status fdiv_shifter_new(fdiv_job *job, const fdiv_shifting *task, fdiv_shifter *shifter)
{
    size_t edges = task->cells + 1, levels = (size_t)task->reported->grid.nodes;
    *shifter = (fdiv_shifter){
        FDIV_NEW(job, uint32_t, edges),
        {FDIV_NEW(job, double, edges), FDIV_NEW(job, double, edges)},
        FDIV_NEW(job, float, edges),
        FDIV_NEW(job, double, levels),
        FDIV_NEW(job, double, levels),
        FDIV_NEW(job, double, fdiv_levels_scratch((size_t)task->reported->grid.order))};
    return shifter->counts && shifter->below[FDIV_P] && shifter->below[FDIV_Q] && shifter->moves &&
                   shifter->masses && shifter->ranks && shifter->scratch
               ? FDIV_OK
               : FDIV_NO_MEMORY;
}

static span accumulate(const uint32_t *counts, size_t cells, size_t rows, double *below)
{
    const double share = 1 / (double)rows;
    int64_t so_far = 0;
    below[0] = 0;
    for (size_t cell = 0; cell < cells; cell++)
        below[cell + 1] = (double)(so_far += counts[cell]) * share;
    span filled = {0, cells};
    while (!counts[filled.first])
        filled.first++;
    while (!counts[filled.last - 1])
        filled.last--;
    return filled;
}

/* Moves *cell up to the one that holds the target's quantile, and gives how far into it that is. */
static inline double find_quantile(const double *below, span target, double rank, size_t *cell)
{
    size_t at = *cell;
    while (at + 1 < target.last && below[at + 1] <= rank)
        at++;
    *cell = at;
    return fdiv_clamp((rank - below[at]) / (below[at + 1] - below[at]), 0, 1);
}

/* The share of the particles whose rank among the target lies in each level. */
static void fill_levels(const fdiv_shifter *self, span target, size_t levels)
{
    const double *of_particles = self->below[FDIV_P], step = 1 / (double)levels;
    double before = 0;
    for (size_t l = 1, cell = target.first; l < levels; l++) {
        double within = find_quantile(self->below[FDIV_Q], target, (double)l * step, &cell);
        double below = of_particles[cell] + within * (of_particles[cell + 1] - of_particles[cell]);
        self->masses[l - 1] = below > before ? below - before : 0;
        before = below;
    }
    self->masses[levels - 1] = fmax(1 - before, 0);
}

/* Between the levels' middles the map is linear, and beyond them it goes on straight. */
static inline double descended(const double *ranks, int levels, double rank)
{
    double position = rank * levels - 0.5;
    int level = (int)fdiv_clamp(position, 0, levels - 2);
    return ranks[level] + (position - level) * (ranks[level + 1] - ranks[level]);
}

/* The outermost cells have no end, so they are given one. */
static inline double value_at(double position, double per_cell)
{
    double squashed = position * per_cell - 1;
    return FDIV_FLOW_KNEE * squashed / (1 - fdiv_clamp(fabs(squashed), 0, 1 - per_cell / 2));
}

static void fill_moves(const fdiv_shifting *task, const fdiv_shifter *self, const span spans[2])
{
    const double per_cell = 2 / (double)task->cells, *of_target = self->below[FDIV_Q];
    size_t cell = spans[FDIV_Q].first;
    for (size_t edge = spans[FDIV_P].first; edge <= spans[FDIV_P].last; edge++) {
        double rank = task->mixing * self->below[FDIV_P][edge];
        if (task->mixing < 1)
            rank += (1 - task->mixing) *
                    descended(self->ranks, task->working->grid.nodes, of_target[edge]);
        double within = find_quantile(of_target, spans[FDIV_Q], rank, &cell);
        double from = value_at((double)(int)edge, per_cell);
        double to = value_at((double)(int)cell + within, per_cell);
        double cap = 2 + fabs(from) / 2; /* or one wild target row would fling a particle */
        self->moves[edge] = (float)fdiv_clamp(to - from, -cap, cap);
    }
}

fdiv_status fdiv_shift(fdiv_job *job, const fdiv_shifting *task, const fdiv_shifter *shifter,
                       float *const values[FDIV_SIDES], double *divergence)
{
    const fdiv_flow_kernels *kernels = fdiv_flow_kernels_for(job->isa);
    span spans[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        memset(shifter->counts, 0, task->cells * sizeof *shifter->counts);
        kernels->count(values[side], task->rows[side], task->cells, shifter->counts);
        spans[side] =
            accumulate(shifter->counts, task->cells, task->rows[side], shifter->below[side]);
    }
    fill_levels(shifter, spans[FDIV_Q], (size_t)task->reported->grid.nodes);
    FDIV_TRY(
        fdiv_levels_divergence(job, task->reported, shifter->masses, shifter->scratch, divergence));
    if (task->mixing < 1) {
        if (task->working->grid.nodes != task->reported->grid.nodes)
            fill_levels(shifter, spans[FDIV_Q], (size_t)task->working->grid.nodes);
        FDIV_TRY(fdiv_levels_descend(job, task->working, shifter->masses, task->proximal,
                                     shifter->scratch, shifter->ranks));
    }
    fill_moves(task, shifter, spans);
    kernels->interpolate(values[FDIV_P], task->rows[FDIV_P], shifter->moves);
    return FDIV_OK;
}
