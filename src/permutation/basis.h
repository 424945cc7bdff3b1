/* Weights for ordered cells, each with mean 0 and variance 1 over the pooled rows.
 *
 * The chi-squared of the Bernstein rank histogram of order K is the sum of the squared scores of
 * the Legendre polynomials in rank, each damped by a factor of K's. So one set of scores gives the
 * histogram's statistic at every order. */
#ifndef FDIV_PERMUTATION_BASIS_H
#define FDIV_PERMUTATION_BASIS_H

#include "permutation/workspace.h"

/* Fills rows of `pitch` numbers with the polynomials of degree 1, 2, ... in mid-rank that are
 * orthonormal on `cells` cells, ties and all; other cells get 0. Returns how many there are. */
size_t fdiv_cell_polynomials(const double *shares, size_t cells, size_t most, double *rows,
                             size_t pitch);

/* Likewise in cos(pi rank), which gives cosines: as fine in the middle as at the ends. */
size_t fdiv_cell_waves(const double *shares, size_t cells, size_t most, double *rows, size_t pitch);

/* The damping of each degree from 1 to `count` at order K. */
void fdiv_cell_damping(size_t order, size_t count, float *weights);

/* Likewise in a rough normal score, which gives location, spread, skew and the weight of the tails.
 */
size_t fdiv_cell_moments(const double *shares, size_t cells, size_t most, double *rows,
                         size_t pitch);

/* Centres and scales the first `cells` of a row, and clears the rest. */
void fdiv_cell_standardise(const double *shares, size_t cells, double *row, size_t pitch);

/* The families that an ordered view's statistics go to; those left out are not wanted. */
enum { FDIV_MOMENTS = 4, FDIV_ORDERS = 4, FDIV_FEW_UNITS = 32 };
typedef struct {
    fdiv_view_family moments[FDIV_MOMENTS], shapes[FDIV_ORDERS], tail;
    size_t most_degree;
} fdiv_aspects;

/* Enters the statistics of the tray's first `cells` cells. The tray's first scores are then those
 * of the moments; returns how many. */
size_t fdiv_enter_ordered(fdiv_tray *tray, size_t cells, const fdiv_aspects *aspects,
                          fdiv_view_name view);

#endif
