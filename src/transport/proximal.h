/* The rank divergence, and its proximal step, on ranks gathered into even quantile levels:
 * D^(K)(U) = sum over n of E(n) f(H(n) / E(n)), where H(n) = mean b_{n,K}(U) is the Bernstein
 * histogram and E that of uniform ranks. */
#ifndef FDIV_TRANSPORT_PROXIMAL_H
#define FDIV_TRANSPORT_PROXIMAL_H

#include "divergence/divergence.h"
#include "kernels/soft.h"

/* What depends on the order alone. */
typedef struct {
    fdiv_grid grid;  /* its nodes are the levels */
    double *middles; /* of the levels */
    double *even;    /* the histogram of uniform ranks */
    const fdiv_divergence *divergence;
    const fdiv_soft_nodes_kernels *kernels;
} fdiv_levels;

fdiv_status fdiv_levels_new(fdiv_job *job, size_t order, const fdiv_divergence *divergence,
                            fdiv_levels *levels);

/* The aligned doubles of scratch that the next two need. */
size_t fdiv_levels_scratch(size_t order);

/* D^(K) of ranks that fall into the levels with the given masses. */
fdiv_status fdiv_levels_divergence(fdiv_job *job, const fdiv_levels *levels, double *masses,
                                   double *scratch, double *value);

/* Where each level's ranks U0 go, rising, after a few steps of descent on
 * D^(K)(U) + mean (U - U0)^2 / (2 size). */
fdiv_status fdiv_levels_descend(fdiv_job *job, const fdiv_levels *levels, double *masses,
                                double size, double *scratch, double *ranks);

#endif
