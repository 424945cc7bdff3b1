/* Whether P lies within the range of Q's rows, along one view of them. Past Q's last row, a model
 * can only extrapolate. That is tolerable for a short way into a tail that thins out smoothly, and
 * never past an abrupt end, where Q may have no mass at all. A wide gap among Q's rows has two ends
 * too. */
#ifndef FDIV_DENSITY_RANGE_H
#define FDIV_DENSITY_RANGE_H

#include "density/points.h"

/* The worst over the views so far. */
typedef struct {
    double share; /* of P, outside Q's range */
    /* P's mean distance past Q's ends, in the steps over which Q's tail falls by a factor of e. */
    double nats;
    bool is_beyond; /* some of P lies past an abrupt end, or far out on its own */
    /* Set by the caller, where a later view will take the same rows by their normal scores:
     * distances into a heavy tail then do not count. */
    bool skips_heavy_tails;
} fdiv_outside;

fdiv_status fdiv_check_range(fdiv_job *job, fdiv_weighted of_p, fdiv_weighted of_q,
                             fdiv_outside *outside);

#endif
