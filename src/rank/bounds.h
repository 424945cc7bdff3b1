/* Bounds that hold in finite samples of independent rows. docs/theory.md derives them.
 *
 * Both empirical distribution functions lie within sqrt(ln(4 / risk) / (2 rows)) of the true ones
 * (Dvoretzky, Kiefer, Wolfowitz and Massart). That confines the cumulative rank histogram to a
 * band, and of all histograms within a band the taut string through it has the least mean of any
 * convex f: a lower bound on D^(K) for every f at once.
 *
 * The plug-in's deviation is McDiarmid's inequality: another row of P moves the plug-in by at most
 * 2L/N, and another row of Q by 2LK/M, where f is L-Lipschitz.
 *
 * With weights that were fixed before the values were drawn, both hold for Kish's effective rows,
 * but the mean error of a distribution function comes from symmetrisation and is larger. */
#ifndef FDIV_RANK_BOUNDS_H
#define FDIV_RANK_BOUNDS_H

#include "divergence/divergence.h"
#include "rank/bernstein.h"

/* How far a side's distribution function may be from the true one, if it is worth so many
 * independent `rows`. Each side fails with probability at most half of `risk`. */
double fdiv_band_slack(const fdiv_side_units *units, double rows, double risk);

/* The ratios of that least histogram near the `observed` one. `scratch` holds six times the basis's
 * room. */
void fdiv_least_histogram(const fdiv_basis *basis, const fdiv_histogram *counts,
                          const double *observed, const double band[FDIV_SIDES], double *ratios,
                          double *scratch);

typedef struct {
    double lipschitz;  /* f's constant on [0, K + 1]; infinite if it has none */
    double mean_error; /* bounds E |plugin - D^(K)| */
    double deviation;  /* bounds |plugin - E plugin|, but for a chance of `risk` */
    bool vacuous;      /* together they exceed the range of D^(K) */
} fdiv_rank_bounds;

fdiv_status fdiv_bound_rank_error(fdiv_job *job, const fdiv_divergence *divergence, size_t order,
                                  const fdiv_units *units, double risk, fdiv_rank_bounds *bounds);

#endif
