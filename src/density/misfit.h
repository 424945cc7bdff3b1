/* The check of a density model: the default estimate, between rows and draws from their model. It
 * gives the divergence that the model leaves, and the log ratio of the true density to the model's
 * at any row. Both samples are taken after the model's flow and whitened, where a thin direction is
 * as plain as any other. */
#ifndef FDIV_DENSITY_MISFIT_H
#define FDIV_DENSITY_MISFIT_H

#include "density/model.h"
#include "ratio/ratio.h"

typedef struct {
    fdiv_interval_estimate kl; /* of the rows from the model */
    double spike_share;        /* of the rows, where they are far denser than the model */
    const fdiv_ratio_fit *fit;
    double *whitening; /* of the components' mean scatter */
} fdiv_misfit;

/* All lives in the job's arena. */
fdiv_status fdiv_measure_misfit(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                                double confidence, fdiv_misfit *misfit);

/* ln(true density / model's) at the first `count` of some rows after the flow. */
fdiv_status fdiv_misfit_at(fdiv_job *job, const fdiv_misfit *misfit, fdiv_latent rows, size_t count,
                           double *log_ratios);

/* At least `count` draws, component after component. */
fdiv_status fdiv_draw_from_mixture(fdiv_job *job, const fdiv_mixture *mixture, size_t count,
                                   fdiv_random random, fdiv_latent *draws);

#endif
