/* A column's density, as the map that makes the column standard normal. Its quantile function
 * x = g(z) is a monotone cubic spline in the normal score z (Fritsch and Carlson, 1980), with as
 * many knots as the rows support, so the density is phi(z) / g'(z). The scores of
 * features/normal_scores.h are linear between their knots, which is too rough for a density. */
#ifndef FDIV_DENSITY_MARGIN_H
#define FDIV_DENSITY_MARGIN_H

#include "density/points.h"

enum { FDIV_MOST_SEGMENTS = 24 };

/* Without segments, the map is linear: x = x[0] + slope[0] z. */
typedef struct {
    size_t segments;
    double reach; /* the knots are evenly spaced from z = -reach to reach */
    double x[FDIV_MOST_SEGMENTS + 1], slope[FDIV_MOST_SEGMENTS + 1];
    /* Past the first and the last knot: g' there, and the rise of ln g' for each unit of z. */
    double tail_slope[2], growth[2];
} fdiv_margin;

static inline double fdiv_knot_score(const fdiv_margin *margin, size_t k)
{
    return margin->reach * (2 * (double)k / (double)margin->segments - 1);
}

/* Keeps `segments` and `reach`, unless the values tie too much for any but a linear map. */
void fdiv_margin_fit(fdiv_distribution column, fdiv_margin *margin);

/* Chooses them too. */
void fdiv_margin_choose(fdiv_distribution column, fdiv_margin *margin);

/* Whether the density has a deep valley, which a mixture fits better than a spline. */
bool fdiv_margin_has_modes(const fdiv_margin *margin);

/* Gives z, and adds ln dz/dx to `log_slope`. */
double fdiv_margin_score(const fdiv_margin *margin, double x, double *log_slope);

#endif
