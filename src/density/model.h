/* A model of one side's density: a Student mixture, after the normalising flow that gives it the
 * best penalised likelihood. */
#ifndef FDIV_DENSITY_MODEL_H
#define FDIV_DENSITY_MODEL_H

#include "density/flow.h"
#include "ratio/learners/student_mixture.h"

typedef struct {
    fdiv_flow flow;
    fdiv_mixture *mixture;
    double parameters;
    /* The scale of the error that a classifier cannot see, in nats a row. It is the parameters
     * beyond a normal distribution's, over the rows: a model that needed many would gain from yet
     * more. */
    double roughness;
    /* The nats a row that more components would still gain. Rows on a curve or a surface, which
     * have no density, gain as much from every doubling. */
    double unresolved;
    bool is_singular; /* some rows have next to no spread in some direction */
} fdiv_density;

/* The model lives in the job's arena. */
fdiv_status fdiv_density_fit(fdiv_job *job, const fdiv_points *points, fdiv_density *model);

/* Refits the margins and the mixture of a copy of the model. */
fdiv_status fdiv_density_refit(fdiv_job *job, const fdiv_points *points, const fdiv_density *from,
                               fdiv_density *model);

/* Adds `sign` times each row's log density to its term. */
fdiv_status fdiv_add_log_densities(fdiv_job *job, const fdiv_density *model,
                                   const fdiv_points *points, double sign, double *terms);

/* A mixture alone, of up to `most` components, in the job's arena. `unresolved` may be NULL. */
fdiv_status fdiv_latent_mixture(fdiv_job *job, fdiv_latent rows, const float *weights, size_t most,
                                fdiv_mixture **mixture, double *unresolved);

/* Adds `sign` times each of the first `count` rows' log density to its term. */
void fdiv_add_mixture(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_latent rows, size_t count,
                      double sign, double *terms);

/* How many rows serve to choose a model's form. */
size_t fdiv_rows_for_search(size_t width);

#endif
