#include "bins/bins.h"

#include "base/numeric.h"

#include <float.h>

enum { MOST_OCTAVES = 24 };

/* A search may look past the last edge by up to twice their number, and finds NaN there. */
fdiv_status fdiv_bins_new(fdiv_job *job, size_t most, fdiv_bins *bins)
{
    *bins = (fdiv_bins){.edges = FDIV_NEW(job, double, 3 * most + 4),
                        .is_atom = FDIV_NEW(job, uint8_t, most + 2)};
    return FDIV_OK;
}

fdiv_compander fdiv_fit_octaves(fdiv_sorted sorted, size_t run, double steps)
{
    const double *x = sorted.values;
    fdiv_compander guide = {sorted.count && isfinite(x[0]) ? x[0] : 0, 1,
                            2 * MOST_OCTAVES << (int)ceil(log2(steps)), MOST_OCTAVES};
    double narrowest = INFINITY;
    for (size_t i = 0; i + run < sorted.count; i++) {
        double width = x[i + run] - x[i];
        if (width > 0 && width < narrowest) {
            narrowest = width;
            guide.centre = x[i + run / 2];
            guide.scale = fdiv_clamp(2 / width, DBL_MIN, DBL_MAX);
        }
    }
    return guide;
}

/* About one edge to a step, and only the octaves that the edges span: few edges get a small guide.
 */
static fdiv_compander fit_guide(const fdiv_bins *bins)
{
    fdiv_compander guide =
        fdiv_fit_octaves((fdiv_sorted){bins->edges, bins->edge_count}, bins->edge_count / 32 + 2,
                         fdiv_clamp((double)bins->edge_count / 4, 4, 512));
    double farthest = 1;
    for (const double *edge = bins->edges; edge < bins->edges + bins->edge_count; edge++)
        if (fabs(*edge) < DBL_MAX && fabs(*edge - guide.centre) * guide.scale > farthest)
            farthest = fabs(*edge - guide.centre) * guide.scale;
    guide.octaves = (int32_t)fmin(ceil(log2(2 + farthest)), MOST_OCTAVES);
    guide.steps = guide.steps / MOST_OCTAVES * guide.octaves;
    return guide;
}

/* How many edges come after the first `reach` of their step. */
static size_t edges_beyond(const int32_t *step_of, size_t count, size_t reach)
{
    size_t beyond = 0;
    for (size_t i = reach; i < count; i++)
        beyond += step_of[i] == step_of[i - reach];
    return beyond;
}

fdiv_status fdiv_bins_index(fdiv_job *job, fdiv_bins *bins)
{
    const size_t rare = 32; /* one edge in so many may be out of the usual reach */
    if (!bins->steps_are_edges)
        bins->guide = fit_guide(bins);
    size_t steps = (size_t)bins->guide.steps, edges = bins->edge_count;
    bins->count = (bins->steps_are_edges ? steps : 1) + edges + 1;
    if (bins->steps_are_edges)
        bins->is_atom = FDIV_NEW(job, uint8_t, bins->count);
    bins->edges_before = FDIV_NEW(job, uint16_t, steps + 1);
    fdiv_arena mark = job->arena;
    int32_t *step_of = FDIV_NEW(job, int32_t, edges + FDIV_MAX_LANES);
    fdiv_compander_kernels_for(job->isa)->quantise(&bins->guide, bins->edges, edges, step_of);
    for (size_t before = 0, step = 0; before <= edges; before++)
        for (size_t end = before < edges ? (size_t)step_of[before] + 1 : steps; step < end; step++)
            bins->edges_before[step] = (uint16_t)before;
    bins->edges_before[steps] = (uint16_t)(edges + !bins->steps_are_edges);

    bins->usual_reach = bins->longest_reach = 1;
    while (edges_beyond(step_of, edges, bins->longest_reach))
        bins->longest_reach *= 2;
    /* The outermost steps take all that lies past the octaves: perhaps many edges, but few values.
     */
    size_t first = bins->edges_before[1], inner = bins->edges_before[steps - 1] - first;
    while (rare * edges_beyond(step_of + first, inner, bins->usual_reach) > edges)
        bins->usual_reach *= 2;
    for (size_t i = edges; i < edges + bins->longest_reach + 2; i++)
        bins->edges[i] = NAN;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Turns steps into bins. Within `reach` every value makes the same comparisons, with no branch, so
 * the searches overlap. */
static inline void search(const fdiv_bins *bins, uint32_t reach, bool may_reach_further,
                          const double *x, size_t count, int32_t *found)
{
    const double *edges = bins->edges;
    const uint16_t *edges_before = bins->edges_before;
    int32_t kept = -(int32_t)bins->steps_are_edges;
    for (size_t i = 0; i < count; i++) {
        size_t at = edges_before[found[i]];
        if (may_reach_further && __builtin_expect(x[i] >= edges[at + reach], 0))
            for (size_t half = bins->longest_reach / 2; half >= reach; half /= 2)
                at += half & -(size_t)(x[i] >= edges[at + half]);
        for (size_t half = reach / 2; half > 1; half /= 2)
            at += half & -(size_t)(x[i] >= edges[at + half]);
        at += (size_t)(x[i] >= edges[at]) + (reach > 1 && x[i] >= edges[at + 1]);
        found[i] = (found[i] & kept) + (int32_t)at;
    }
}

static void locate_codes(const fdiv_bins *bins, const double *codes, size_t count, int32_t *found)
{
    double missing = (double)(bins->count - 1);
    for (size_t i = 0; i < count; i++)
        found[i] = (int32_t)(isnan(codes[i]) ? missing : codes[i]);
    for (size_t i = 0; bins->of_code && i < count; i++)
        found[i] = isnan(codes[i]) ? found[i] : bins->of_code[found[i]];
}

void fdiv_bins_locate(const fdiv_bins *bins, fdiv_isa isa, const double *x, size_t count,
                      int32_t *found)
{
    if (!bins->guide.steps) {
        locate_codes(bins, x, count, found);
        return;
    }
    fdiv_compander_kernels_for(isa)->quantise(&bins->guide, x, count, found);
    if (bins->steps_are_edges && !bins->edge_count)
        return;
    /* The commonest cases have loops of their own. */
    if (bins->usual_reach == 1)
        search(bins, 1, true, x, count, found);
    else if (bins->longest_reach == 2)
        search(bins, 2, false, x, count, found);
    else if (bins->usual_reach == 2)
        search(bins, 2, true, x, count, found);
    else if (bins->usual_reach == bins->longest_reach)
        search(bins, bins->usual_reach, false, x, count, found);
    else
        search(bins, bins->usual_reach, true, x, count, found);
}

void fdiv_bins_locate_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                             int32_t *found)
{
    if (!bins->guide.octaves)
        fdiv_compander_kernels_for(isa)->quantise_floats(&bins->guide, x, count, found);
    for (size_t first = 0; bins->guide.octaves && first < count; first += FDIV_BINS_RUN) {
        double wide[FDIV_BINS_RUN];
        size_t run = fdiv_min(count - first, FDIV_BINS_RUN);
        for (size_t i = 0; i < run; i++)
            wide[i] = x[first + i];
        fdiv_bins_locate(bins, isa, wide, run, found + first);
    }
}

fdiv_status fdiv_bins_locate_rows(fdiv_job *job, const fdiv_bins *bins, fdiv_values values,
                                  fdiv_rows rows, uint16_t *found)
{
    for (size_t first = 0; first < rows.count; first += FDIV_BINS_RUN) {
        double buffer[FDIV_BINS_RUN];
        int32_t wide[FDIV_BINS_RUN];
        fdiv_rows run = fdiv_rows_from(rows, first, FDIV_BINS_RUN);
        fdiv_bins_locate(bins, job->isa, fdiv_values_read(values, run, buffer), run.count, wide);
        for (size_t i = 0; i < run.count; i++)
            found[first + i] = (uint16_t)wide[i];
        if (first % 0x100000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}
