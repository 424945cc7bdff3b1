#include "profile/ruler.h"

#include "base/numeric.h"
#include "rank/grid.h"

#include <float.h>

static void add_edge(fdiv_ruler *ruler, double edge, bool is_point)
{
    if (!isfinite(edge) || (ruler->inner && edge <= ruler->inner_edges[ruler->inner - 1]))
        return;
    ruler->is_point[ruler->inner] = is_point;
    ruler->inner_edges[ruler->inner++] = edge;
}

/* Values this close are one value, spelt differently. */
static bool is_same(double low, double high, fdiv_ruler_style style)
{
    return high - low <=
           (style.is_projection ? 1e-6 * (1 + fabs(low)) : 8 * DBL_EPSILON * fabs(low));
}

/* A cell for a repeated value that also takes its float32 twin, or another machine's rounding. */
static void add_point(fdiv_ruler *ruler, const double *sorted, size_t count, size_t first,
                      size_t end, fdiv_ruler_style style)
{
    double value = sorted[first];
    double radius = style.is_projection ? 1e-5 * (1 + fabs(value)) : FLT_EPSILON * fabs(value);
    if (value == floor(value))
        radius = fmin(radius, 0.25);
    double below = first ? fmin(radius, value / 4 - sorted[first - 1] / 4) : radius;
    double above = end < count ? fmin(radius, sorted[end] / 4 - sorted[end - 1] / 4) : radius;
    add_edge(ruler, value - below, true);
    add_edge(ruler, nextafter(sorted[end - 1] + above, INFINITY), false);
}

/* Quantiles are even in arcsin sqrt(u), as the Bernstein polynomials' widths are. */
static double quantile_place(size_t index, size_t quantiles, size_t count)
{
    double angle = M_PI / 2 * ((double)index + 0.5) / (double)quantiles;
    return index < quantiles ? fdiv_square(sin(angle)) * (double)(count - 1) : INFINITY;
}

static void add_inner_edges(fdiv_ruler *ruler, const double *sorted, size_t count,
                            fdiv_ruler_style style)
{
    size_t next = 0;
    double place = quantile_place(next, style.quantiles, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (end++; end < count && is_same(sorted[first], sorted[end], style);)
            end++;
        size_t before = next;
        while (place <= (double)(end - 1))
            place = quantile_place(++next, style.quantiles, count);
        if (end - first > 1 ? next > before : count == 1)
            add_point(ruler, sorted, count, first, end, style);
        while (end < count && place < (double)end) {
            double share = place - (double)(end - 1);
            add_edge(ruler, sorted[end - 1] * (1 - share) + sorted[end] * share, false);
            place = quantile_place(++next, style.quantiles, count);
        }
    }
}

fdiv_status fdiv_ruler_fit(fdiv_job *job, const double *sorted, size_t count,
                           fdiv_ruler_style style, fdiv_ruler *ruler)
{
    size_t room = 2 * style.quantiles + 2;
    *ruler = (fdiv_ruler){.inner_edges = FDIV_NEW(job, double, room),
                          .is_point = FDIV_NEW(job, uint8_t, room),
                          .octaves = style.octaves,
                          .steps = style.steps};
    if (!ruler->inner_edges || !ruler->is_point)
        return FDIV_NO_MEMORY;
    add_inner_edges(ruler, sorted, count, style);
    if (ruler->inner == 0)
        add_edge(ruler, 0, false);
    double range = count && !is_same(sorted[0], sorted[count - 1], style)
                       ? sorted[count - 1] / 4 - sorted[0] / 4
                       : 0;
    ruler->first_width = range > 0 ? range : fmax(fabs(ruler->inner_edges[0]), 1) / 1024;
    return FDIV_OK;
}

/* Each operation is exact or correctly rounded, so every platform finds the same edges. */
static void list_edges(fdiv_ruler *ruler)
{
    size_t outer = ruler->octaves * ruler->steps;
    double *low = ruler->all + outer, *high = low + ruler->inner - 1;
    memcpy(low, ruler->inner_edges, ruler->inner * sizeof *low);
    for (size_t k = 1; k <= outer; k++) {
        double widths =
            ldexp(1 + (double)(k % ruler->steps) / (double)ruler->steps, (int)(k / ruler->steps)) -
            1;
        double distance = widths * ruler->first_width;
        *(low - k) = *low - distance;
        high[k] = *high + distance;
    }
}

/* The guide only speeds the search: a value's cell does not depend on it. */
fdiv_status fdiv_ruler_prepare(fdiv_job *job, fdiv_ruler *ruler)
{
    ruler->count = ruler->inner + 2 * ruler->octaves * ruler->steps;
    ruler->compander =
        fdiv_fit_octaves((fdiv_sorted){ruler->inner_edges, ruler->inner}, ruler->inner / 16 + 1,
                         (double)fdiv_max(ruler->inner / 2, ruler->steps));
    size_t room = 3 * ruler->count + FDIV_MAX_LANES, bins = (size_t)ruler->compander.steps;
    ruler->all = FDIV_NEW(job, double, room);
    ruler->guide = FDIV_NEW(job, uint16_t, bins + 1);
    fdiv_arena mark = job->arena;
    int32_t *bin_of = FDIV_NEW(job, int32_t, ruler->count + FDIV_MAX_LANES);
    if (!ruler->all || !ruler->guide || !bin_of)
        return FDIV_NO_MEMORY;
    list_edges(ruler);
    fdiv_compander_kernels_for(job->isa)->quantise(&ruler->compander, ruler->all, ruler->count,
                                                   bin_of);
    ruler->search_width = 2;
    for (size_t bin = 0, first = 0, end = 0; bin < bins; bin++, first = end) {
        ruler->guide[bin] = (uint16_t)first;
        while (end < ruler->count && bin_of[end] == (int32_t)bin)
            end++;
        while (ruler->search_width <= end - first)
            ruler->search_width *= 2;
    }
    ruler->guide[bins] = (uint16_t)(ruler->count + 1);
    for (size_t i = ruler->count; i < ruler->count + ruler->search_width + 2; i++)
        ruler->all[i] = NAN;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

bool fdiv_ruler_is_point(const fdiv_ruler *ruler, size_t cell)
{
    size_t inner = cell - 1 - ruler->octaves * ruler->steps; /* wraps below the inner edges */
    return cell > ruler->count || (inner < ruler->inner && ruler->is_point[inner]);
}

/* Most bins hold one edge or none, so the full search is a branch seldom taken. */
void fdiv_ruler_locate(const fdiv_ruler *ruler, fdiv_isa isa, const double *x, size_t count,
                       int32_t *cells)
{
    const double *all = ruler->all;
    const uint16_t *guide = ruler->guide;
    fdiv_compander_kernels_for(isa)->quantise(&ruler->compander, x, count, cells);
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = guide[cells[i]];
        if (__builtin_expect(x[i] >= all[cell + 1], 0))
            for (uint32_t step = ruler->search_width / 2; step > 1; step /= 2)
                cell += step & -(uint32_t)(x[i] >= all[cell + step - 1]);
        cells[i] = (int32_t)(cell + (x[i] >= all[cell]));
    }
}
