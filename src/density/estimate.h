/* Past ln M. A classifier of M rows can show no kl much above ln M, but models of the densities
 * can. They replace its estimate only if they pass their checks. */
#ifndef FDIV_DENSITY_ESTIMATE_H
#define FDIV_DENSITY_ESTIMATE_H

#include "ratio/ratio.h"

/* Revises the fit's estimates of kl, reverse_kl and jeffreys that are "at least", or large and
 * unsure. Their lower bounds stay. */
fdiv_status fdiv_estimate_by_models(fdiv_job *job, const fdiv_ratio_fit *fit,
                                    fdiv_divergences divergences, double confidence,
                                    fdiv_interval_estimate *estimates);

#endif
