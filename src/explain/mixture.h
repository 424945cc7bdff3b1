/* Whether P is Q with a share s of its rows changed in a known way: F_P = (1 - s) F_Q + s F_T,
 * where T is Q with all rows changed. The distance is Anderson and Darling's, at a grid of points,
 * and s is its least-squares estimate. */
#ifndef FDIV_EXPLAIN_MIXTURE_H
#define FDIV_EXPLAIN_MIXTURE_H

#include "data/sorted.h"

enum { FDIV_MOST_POINTS = 96 };

typedef struct {
    size_t count;
    double points[FDIV_MOST_POINTS];     /* in gaps between P's values */
    double of_q[FDIV_MOST_POINTS];       /* F_Q */
    double difference[FDIV_MOST_POINTS]; /* F_P - F_Q */
    double of_p[FDIV_MOST_POINTS];
    double rows;     /* 1 / (1 / N + 1 / M), in effective rows */
    double distance; /* at s = 0; chance gives 1 on average */
} fdiv_cdf_grid;

/* Neither side may be empty. */
void fdiv_cdf_grid_fit(const fdiv_sorted sides[FDIV_SIDES], double rows, fdiv_cdf_grid *grid);

/* T, as `factor` times some sorted values plus `offset`. */
typedef struct {
    fdiv_sorted values;
    double factor, offset;
} fdiv_changed;

typedef struct {
    double share, distance;
} fdiv_mixture_fit;

/* Estimates the share if it is given as NaN. */
fdiv_mixture_fit fdiv_fit_mixture(const fdiv_cdf_grid *grid, fdiv_changed changed, double share);

/* Whether the fit leaves no more than chance does, or else little beside the distance and beside
 * the column's spread. */
bool fdiv_mixture_fits(const fdiv_cdf_grid *grid, fdiv_mixture_fit fit);

/* The factor, or else the offset, that fits best, with as few digits as fit equally. A share of 1
 * is preferred. */
fdiv_mixture_fit fdiv_fit_rescaling(const fdiv_cdf_grid *grid, const fdiv_sorted sides[FDIV_SIDES],
                                    bool is_factor, double *amount);

/* A factor and an offset in all rows, by least squares on the sides' quantiles. */
fdiv_mixture_fit fdiv_fit_line(const fdiv_cdf_grid *grid, const fdiv_sorted sides[FDIV_SIDES],
                               fdiv_changed *line);

#endif
