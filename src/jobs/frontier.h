/* The frontier in a result, for an estimate and for a report. */
#ifndef FDIV_JOBS_FRONTIER_H
#define FDIV_JOBS_FRONTIER_H

#include "result/result.h"
#include "synthetic/frontier.h"

/* Puts `value` and `interval`, for a figure that is no divergence. */
void fdiv_put_share(fdiv_result *record, fdiv_interval_estimate share);

/* Puts `frontier`. */
void fdiv_put_frontier(fdiv_result *result, const fdiv_frontier *frontier);

#endif
