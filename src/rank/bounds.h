/* Bounds that hold in finite samples of independent rows. docs/theory.md derives them.
 *
 * Both empirical distribution functions lie within sqrt(ln(4 / risk) / (2 rows)) of the true ones
 * (Dvoretzky, Kiefer, Wolfowitz and Massart). That confines the cumulative rank histogram to a
 * band, and of all histograms within a band the taut string through it has the least mean of any
 * convex f: a lower bound on D^(K) for every f at once.
 *
 * The plug-in's deviation is McDiarmid's inequality: another row of P moves the plug-in by at most
 * 2L/N, and another row of Q by 2LK/M, where f is L-Lipschitz. */
#ifndef FDIV_RANK_BOUNDS_H
#define FDIV_RANK_BOUNDS_H

#include "divergence/divergence.h"
#include "rank/bernstein.h"

/* The ratios of that least histogram near the `observed` one, for sides worth so many independent
 * `rows`. The band fails with probability at most `risk`. `scratch` holds six times the basis's
 * room. */
void fdiv_least_histogram(const fdiv_basis *basis, const fdiv_histogram *counts,
                          const double *observed, const double rows[FDIV_SIDES], double risk,
                          double *ratios, double *scratch);

typedef struct {
    double lipschitz;  /* f's constant on [0, K + 1]; infinite if it has none */
    double mean_error; /* bounds E |plugin - D^(K)| */
    double deviation;  /* bounds |plugin - E plugin|, but for a chance of `risk` */
    bool vacuous;      /* together they exceed the range of D^(K) */
} fdiv_rank_bounds;

fdiv_status fdiv_bound_rank_error(fdiv_job *job, const fdiv_divergence *divergence, size_t order,
                                  const fdiv_units *units, double risk, fdiv_rank_bounds *bounds);

#endif
