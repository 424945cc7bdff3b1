/* The integrated autocorrelation time, tau = 1 + 2 (rho_1 + rho_2 + ...): how many rows of a series
 * are worth one independent row. It is estimated by batch means over ever longer batches, up to the
 * first length at which those means are uncorrelated (Flyvbjerg and Petersen, 1989). */
#ifndef FDIV_DATA_AUTOCORRELATION_H
#define FDIV_DATA_AUTOCORRELATION_H

#include "data/pair.h"

enum { FDIV_AUTOCORRELATION_ROOM = 32768 };

/* Maps values into [-1, 1] around their median, so that no outlier rules a variance. */
void fdiv_bound_values(double *x, size_t count);

typedef struct {
    double time; /* tau */
    /* The tau of the dependent part alone: tau - 1 over its share of the variance. Under
     * noise that is far above tau, and blocks must span it. */
    double reach;
} fdiv_autocorrelation;

fdiv_autocorrelation fdiv_longer_of(fdiv_autocorrelation a, fdiv_autocorrelation b);

/* Of finite numbers, which it overwrites. */
fdiv_autocorrelation fdiv_by_batch_means(double *x, size_t count);

/* Where `period` series are interleaved, tau is that of one of them times `period`. `scratch` holds
 * FDIV_AUTOCORRELATION_ROOM numbers or twice the rows, whichever is less. */
fdiv_autocorrelation fdiv_measure_autocorrelation(fdiv_values values, fdiv_rows rows, size_t period,
                                                  double *scratch);

#endif
