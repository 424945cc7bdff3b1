/* A lower bound on D^(K) that holds in finite samples, for every f at once.
 *
 * Both empirical distribution functions lie close to the true ones (Dvoretzky, Kiefer, Wolfowitz
 * and Massart). That confines the cumulative rank histogram to a band, and of all histograms within
 * a band the taut string through it has the least mean of any convex f. */
#ifndef FDIV_RANK_BAND_H
#define FDIV_RANK_BAND_H

#include "rank/bernstein.h"

/* The ratios of that least histogram near the `observed` one, for sides worth so many independent
 * `rows`. The band fails with probability at most `risk`. `scratch` holds six times the basis's
 * room. */
void fdiv_least_histogram(const fdiv_basis *basis, const fdiv_histogram *cells,
                          const double *observed, const double rows[FDIV_SIDES], double risk,
                          double *ratios, double *scratch);

#endif
