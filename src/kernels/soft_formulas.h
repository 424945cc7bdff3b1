/* The soft-rank loss's formulas for one value, in the type `real`, which the includer defines.
 * The vector kernels and the CUDA kernels both loop over these. */
#ifndef FDIV_KERNELS_SOFT_FORMULAS_H
#define FDIV_KERNELS_SOFT_FORMULAS_H

#include "base/random.h"
#include "kernels/soft_grid.h"

#ifndef __cplusplus
#include <tgmath.h>
#endif

typedef struct {
    real first, second, third;
} triple;

/* ---- Fitting a centre and scale ------------------------------------------------------------ */

#define PER_CUTOFF ((real)1 / 3) /* a value three spreads out has half the weight */

FDIV_INLINE real weight_at(real z)
{
    real square = (PER_CUTOFF * z) * (PER_CUTOFF * z);
    return 1 / (1 + square * square);
}

/* The value's terms in the total weight and the first two moments about the centre. */
FDIV_INLINE triple moment_terms(real value, real centre, real scale)
{
    real offset = value - centre, weight = weight_at(offset * scale);
    triple terms = {weight, weight * offset, weight * offset * offset};
    return terms;
}

/* The derivative of the loss by a value through a fitted centre and scale. Then the part that comes
 * by way of the value's weight, and that part times z, both of which pass on to the earlier fit. */
FDIV_INLINE triple refit_terms(real value, const fdiv_refit *refit)
{
    real by_centre = (real)refit->by_centre, by_spread = (real)refit->by_spread;
    real z = (value - (real)refit->earlier.centre) * (real)refit->earlier.scale;
    real fitted = (value - (real)refit->fitted.centre) * (real)refit->fitted.scale;
    real weight = weight_at(z), relative = PER_CUTOFF * z;
    real steepness = (real)(-4 * refit->earlier.scale / refit->fitted.scale) * PER_CUTOFF;
    real slope = steepness * (relative * weight) * (relative * weight * relative);
    real by_weight = slope * fitted * (by_centre + by_spread * fitted / 2) - slope * by_spread / 2;
    triple terms = {weight * (by_centre + by_spread * fitted) + by_weight, by_weight,
                    by_weight * z};
    return terms;
}

/* ---- Placing a value on the grid ----------------------------------------------------------- */

typedef struct {
    int span;
    real within;  /* from 0 to 1; NaN for a value that is not finite, whose span is still valid */
    real z, rate; /* the standardised value, and the position's derivative by the value */
} place;

FDIV_INLINE place place_of(real value, real centre, real scale, int spans)
{
    real z = (value - centre) * scale, shrink = 1 / (FDIV_KNEE + fabs(z));
    real half = (real)spans / 2, last = (real)(spans - 1), position = z * shrink * half + half;
    int span = (int)(position < last ? position : last);
    place at = {span, position - (real)span, z, FDIV_KNEE * half * (scale * shrink) * shrink};
    return at;
}

/* A value's shares in its span's four nodes are cubics in `within`: row k holds the k-th powers. */
#define SPLINE_COEFFICIENTS                                                                        \
    {                                                                                              \
        {(real)1 / 6, (real)4 / 6, (real)1 / 6, 0}, {(real)-1 / 2, 0, (real)1 / 2, 0},             \
            {(real)1 / 2, -1, (real)1 / 2, 0},                                                     \
        {                                                                                          \
            (real) - 1 / 6, (real)1 / 2, (real)-1 / 2, (real)1 / 6                                 \
        }                                                                                          \
    }

/* The derivative of the spline through a span's four nodes, as a quadratic in `within`. */
FDIV_INLINE triple spline_slope(const double *nodes)
{
    double left = nodes[1] - nodes[0], middle = nodes[2] - nodes[1], right = nodes[3] - nodes[2];
    triple slope = {(real)((left + middle) / 2), (real)(middle - left),
                    (real)((left + right) / 2 - middle)};
    return slope;
}

FDIV_INLINE real slope_at(triple slope, real within)
{
    return slope.first + within * (slope.second + within * slope.third);
}

/* ---- Directions ---------------------------------------------------------------------------- */

/* Coordinates 2 * pair and 2 * pair + 1 of a direction: normal, by Box and Muller. Unlike those of
 * features/directions.h they come from a counter, so that any thread of a GPU can draw any of them.
 * The loss does not depend on a direction's length. */
FDIV_INLINE void draw_pair(uint64_t key, size_t slice, size_t pair, size_t width, real *direction)
{
    uint64_t bits = fdiv_mix(key + 0x9e3779b97f4a7c15U * (slice * width + pair));
    real uniform = ((real)(int)(bits >> 41) + (real)0.5) * (real)0x1p-23;
    real angle = (real)(int)(bits & 0xffffff) * (real)(0x1p-23 * M_PI);
    real radius = sqrt(-2 * log(uniform));
    direction[2 * pair] = width == 1 ? 1 : radius * cos(angle);
    if (2 * pair + 1 < width)
        direction[2 * pair + 1] = radius * sin(angle);
}

FDIV_INLINE void make_orthogonal(real *direction, const real *other, size_t width)
{
    real along = 0, square = 0;
    for (size_t k = 0; k < width; k++) {
        along += direction[k] * other[k];
        square += other[k] * other[k];
    }
    along /= square;
    for (size_t k = 0; k < width; k++)
        direction[k] -= along * other[k];
}

#endif
