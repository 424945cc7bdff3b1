/* How far `plugin` can be from D^(K), in finite samples of independent rows. */
#ifndef FDIV_RANK_BOUNDS_H
#define FDIV_RANK_BOUNDS_H

#include "data/pair.h"
#include "divergence/divergence.h"

typedef struct {
    double lipschitz;  /* f's constant on [0, K + 1]; infinite if it has none */
    double mean_error; /* bounds E |plugin - D^(K)| */
    double deviation;  /* bounds |plugin - E plugin|, but for a chance of `risk` */
    bool vacuous;      /* together they exceed the range of D^(K) */
} fdiv_rank_bounds;

fdiv_status fdiv_bound_rank_error(fdiv_job *job, const fdiv_divergence *divergence, size_t order,
                                  const size_t rows[FDIV_SIDES], double risk,
                                  fdiv_rank_bounds *bounds);

#endif
