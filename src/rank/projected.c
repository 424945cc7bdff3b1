#include "rank/projected.h"

#include "base/numeric.h"

#include <string.h>

/* The geometric mean of the distances from `centre`, by the mean of their bits. No outlier moves it
 * much, and features have a spread near 1, so the floor only keeps out zeros. */
static float typical_distance(const float *x, size_t count, float centre)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        float distance = fabsf(x[i] - centre) + 1e-3F;
        uint32_t bits = 0;
        memcpy(&bits, &distance, sizeof bits);
        sum += bits;
    }
    uint32_t bits = (uint32_t)(sum / fdiv_max(count, 1));
    float mean = 0;
    memcpy(&mean, &bits, sizeof mean);
    return mean;
}

/* A side's centre, and the reciprocal of its squared spread. */
static double fit_side(const float *projected, size_t count, double *precision)
{
    enum { most = 64 };
    float x[most] = {0}, centre = 0;
    size_t step = fdiv_pieces(count, most), taken = 0;
    for (size_t i = 0; i < count; i += step)
        x[taken++] = projected[i];
    float limit = 4 * typical_distance(x, taken, 0);
    for (size_t i = 0; i < taken; i++)
        centre += x[i] < -limit ? -limit : x[i] > limit ? limit : x[i];
    centre /= (float)taken;
    *precision = 1 / fdiv_square(typical_distance(x, taken, centre));
    return centre;
}

fdiv_compander fdiv_fit_bell(float *const projected[FDIV_SIDES], const size_t counts[FDIV_SIDES],
                             int32_t bins)
{
    double weighted = 0, total = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double precision = 0, centre = fit_side(projected[side], counts[side], &precision);
        weighted += centre * precision;
        total += precision;
    }
    return (fdiv_compander){weighted / total, 0.4 * sqrt(total / 2), bins, 0};
}

void fdiv_projected_locate(fdiv_isa isa, const fdiv_grid *grid, const float *x, size_t count,
                           int32_t *cells)
{
    if (!grid->compander.octaves)
        fdiv_compander_kernels_for(isa)->quantise_floats(&grid->compander, x, count, cells);
    for (size_t first = 0; grid->compander.octaves && first < count; first += FDIV_GRID_RUN) {
        double wide[FDIV_GRID_RUN];
        size_t run = fdiv_min(count - first, FDIV_GRID_RUN);
        for (size_t i = 0; i < run; i++)
            wide[i] = x[first + i];
        fdiv_grid_locate(grid, isa, wide, run, cells + first);
    }
}

void fdiv_projected_count(fdiv_isa isa, const fdiv_grid *grid, const float *x, size_t count,
                          uint32_t *counts)
{
    _Alignas(FDIV_ALIGNMENT) int32_t cells[FDIV_GRID_RUN];
    if (!grid->compander.octaves) {
        fdiv_compander_kernels_for(isa)->count_floats(&grid->compander, x, count, cells, counts);
        return;
    }
    fdiv_projected_locate(isa, grid, x, count, cells);
    for (size_t i = 0; i < count; i++)
        counts[cells[i]]++;
}
