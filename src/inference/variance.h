/* The cluster-robust (sandwich) variance of an estimate, from its rows' influences, which have mean
 * 0. With S_u the sum of the influences in unit u, one of G,
 *
 *     variance = G / (G - 1) sum of S_u^2, on G - 1 degrees of freedom. */
#ifndef FDIV_INFERENCE_VARIANCE_H
#define FDIV_INFERENCE_VARIANCE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double variance, freedom; /* the variance is infinite with fewer than two units */
    double of_rows;           /* the sum of squared influences: the variance of independent rows */
    double unit_size;         /* the mean over the rows of the size of a row's unit */
} fdiv_variance;

/* Unit u has the influences from starts[u] to starts[u + 1] - 1 or, without `starts`, just one. */
fdiv_variance fdiv_cluster_variance(const double *influence, const uint32_t *starts, size_t units);

/* Kish's design effect, 1 + (m - 1) rho: how many rows are worth one independent row, in units of
 * m = `unit_size` rows. The intraclass correlation rho comes from `sampled`, which may have only
 * some rows of some units. Where those cannot tell, rho is 1. */
double fdiv_design_effect(fdiv_variance sampled, double unit_size);

#endif
