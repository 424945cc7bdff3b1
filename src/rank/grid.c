#include "rank/grid.h"

#include "base/numeric.h"

#include <float.h>

double fdiv_grid_tolerance(size_t order, const size_t rows[FDIV_SIDES])
{
    double noise = sqrt(1 / (double)rows[FDIV_P] + 1 / (double)rows[FDIV_Q]);
    return fmin(sqrt(0.2 * noise / sqrt((double)order)), 0.25 / sqrt((double)order));
}

int32_t fdiv_grid_bins(size_t order, const size_t rows[FDIV_SIDES])
{
    double wanted = fmax(32 * sqrt((double)order), 4.5 / fdiv_grid_tolerance(order, rows));
    return (int32_t)fdiv_round_up((size_t)fmax(wanted, 64), 16);
}

void fdiv_locate_labels(const double *codes, size_t count, size_t labels, int32_t *cells)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = (int32_t)(isnan(codes[i]) ? (double)labels : codes[i]);
}

/* Walks the probes' distinct values through a crowded bin, and splits at each that would take the
 * cell in hand past the tolerance. */
static void split_bin(fdiv_grid *grid, const fdiv_histogram *probe, const double *values,
                      size_t first, size_t end, double tolerance)
{
    double most_p = tolerance * fdiv_histogram_rows(probe, FDIV_P),
           most_q = tolerance * fdiv_histogram_rows(probe, FDIV_Q);
    const double *p = probe->before[FDIV_P], *q = probe->before[FDIV_Q];

    size_t before = grid->split_count;
    for (size_t c = first, start = first; c < end; c++)
        if (2 * (p[c + 1] - p[start]) > most_p || 2 * (q[c + 1] - q[start]) > most_q) {
            grid->splits[grid->split_count++] = values[c];
            start = c + 1;
        }
    while (grid->search_width < grid->split_count - before)
        grid->search_width *= 2;
}

fdiv_status fdiv_grid_fit(fdiv_job *job, double *const probes[FDIV_SIDES],
                          const size_t counts[FDIV_SIDES], double tolerance, fdiv_grid *grid)
{
    double crowded = 2 * tolerance; /* leaves room for the probe's noise */
    *grid = (fdiv_grid){.compander = fdiv_fit_octaves((fdiv_sorted){probes[FDIV_Q], counts[FDIV_Q]},
                                                      counts[FDIV_Q] / 16 + 1, 1 / tolerance),
                        .search_width = 1};
    size_t total = counts[FDIV_P] + counts[FDIV_Q], bins = (size_t)grid->compander.steps;
    size_t most = fdiv_min(total, (size_t)(4 / tolerance) + 1), room = 3 * most + 2;
    grid->splits = FDIV_NEW(job, double, room);
    grid->splits_before = FDIV_NEW(job, uint16_t, bins + 1);
    fdiv_arena mark = job->arena;
    double *values = FDIV_NEW(job, double, total);
    int32_t *bin_of = FDIV_NEW(job, int32_t, total + FDIV_MAX_LANES);
    if (!grid->splits || !grid->splits_before || !values || !bin_of)
        return FDIV_NO_MEMORY;
    fdiv_histogram probe;
    FDIV_TRY(fdiv_histogram_new(job, total, &probe));
    fdiv_histogram_merge(probes, counts, 1, &probe, values);
    fdiv_compander_kernels_for(job->isa)->quantise(&grid->compander, values, probe.count, bin_of);

    for (size_t bin = 0, first = 0, end = 0; bin <= bins; bin++, first = end) {
        grid->splits_before[bin] = (uint16_t)grid->split_count;
        while (end < probe.count && bin_of[end] == (int32_t)bin)
            end++;
        for (int side = 0; side < FDIV_SIDES; side++)
            if (probe.before[side][end] - probe.before[side][first] >
                crowded * (double)counts[side]) {
                split_bin(grid, &probe, values, first, end, tolerance);
                break;
            }
    }
    for (size_t i = grid->split_count; i < room; i++)
        grid->splits[i] = NAN;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Finds the last split of its bin that x has reached, or else the first. Every value takes the same
 * steps, with no branch, so the searches overlap. */
static inline void search(const fdiv_grid *grid, uint32_t first_step, const double *x, size_t count,
                          int32_t *bins)
{
    const double *splits = grid->splits;
    const uint16_t *splits_before = grid->splits_before;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = splits_before[bins[i]];
        for (uint32_t step = first_step; step > 0; step /= 2)
            at += step & -(uint32_t)(x[i] >= splits[at + step]);
        bins[i] += (int32_t)(2 * at + (x[i] >= splits[at]) + (x[i] > splits[at]));
    }
}

void fdiv_grid_locate(const fdiv_grid *grid, fdiv_isa isa, const double *x, size_t count,
                      int32_t *cells)
{
    fdiv_compander_kernels_for(isa)->quantise(&grid->compander, x, count, cells);
    if (grid->search_width > 1)
        search(grid, grid->search_width / 2, x, count, cells);
    else if (grid->split_count) /* a loop of its own for the commonest case */
        search(grid, 0, x, count, cells);
}

double fdiv_grid_collect(const fdiv_grid *grid, uint32_t *const counts[FDIV_SIDES], size_t order,
                         fdiv_histogram *cells)
{
    int64_t p_rows = 0, q_rows = 0;
    cells->count = fdiv_grid_cells(grid);
    for (size_t c = 0; c < cells->count; c++) {
        cells->before[FDIV_P][c + 1] = (double)(p_rows += counts[FDIV_P][c]);
        cells->before[FDIV_Q][c + 1] = (double)(q_rows += counts[FDIV_Q][c]);
    }
    /* A bin with s splits has 2 s + 1 cells, of which every other one is a split value's own. */
    double crowding = 0, per_p = 1 / (double)p_rows, per_q = 1 / (double)q_rows, blur = 0;
    double per_order = 1 / (double)order;
    for (size_t bin = 0, c = 0; bin < (size_t)grid->compander.steps; bin++, c--) {
        size_t last = grid->split_count ? bin + 2 * (size_t)grid->splits_before[bin + 1] : bin;
        for (; c <= last; c += 2) {
            double p = counts[FDIV_P][c] * per_p, q = counts[FDIV_Q][c] * per_q;
            double smaller = p < q ? p : q, u = cells->before[FDIV_Q][c] * per_q + q / 2;
            double narrowing =
                4 * (u * (1 - u) + per_order); /* b's variance, over that at u = 1/2 */
            double crowd = fdiv_square(p * q) / narrowing;
            crowding = crowd > crowding ? crowd : crowding;
            blur = smaller > blur ? smaller : blur;
        }
    }
    cells->quantisation_error = blur;
    return sqrt(sqrt(crowding));
}
