/* A lower confidence bound on an f-divergence that holds in finite samples, for any critic. */
#ifndef FDIV_RATIO_BOUND_H
#define FDIV_RATIO_BOUND_H

#include "divergence/divergence.h"
#include "ratio/scores.h"

/* The bet is planned on `tuning` and placed on `sealed`, whose units must be independent of each
 * other, of the tuning rows and of the critic. */
fdiv_status fdiv_bound_by_betting(fdiv_job *job, const fdiv_scores *tuning,
                                  const fdiv_scores *sealed, const fdiv_divergence *divergence,
                                  double confidence, double *bound);

#endif
