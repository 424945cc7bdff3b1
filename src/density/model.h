/* A model of one side's density: a Student mixture, after a short normalising flow. The flow maps
 * each column by its margin, applies the shears, and stretches thin directions. Splines for the
 * margins, and shears, are each kept only if they raise the penalised likelihood. */
#ifndef FDIV_DENSITY_MODEL_H
#define FDIV_DENSITY_MODEL_H

#include "density/margin.h"
#include "density/shear.h"
#include "ratio/learners/student_mixture.h"

typedef struct {
    size_t width;
    fdiv_margin *margins;
    fdiv_shears shears;
    double *stretching; /* lower triangular; NULL where no direction is thin */
    fdiv_mixture *mixture;
    double parameters,
        flexible_parameters; /* the second are those beyond a normal distribution's */
    /* The nats a row that more components would still gain. Rows on a curve or a surface, which
     * have no density, gain as much from every doubling. */
    double unresolved;
    bool is_singular; /* some rows have next to no spread in some direction */
} fdiv_density;

/* The model lives in the job's arena. */
fdiv_status fdiv_density_fit(fdiv_job *job, const fdiv_points *points, bool allows_splines,
                             fdiv_density *model);

/* Refits the margins and the mixture of a copy of the model. */
fdiv_status fdiv_density_refit(fdiv_job *job, const fdiv_points *points, const fdiv_density *from,
                               fdiv_density *model);

/* The rows after the flow. `log_densities`, unless NULL, gets each row's. */
fdiv_status fdiv_density_map(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                             fdiv_latent *rows, double *log_densities);

/* Adds `sign` times each row's log density to its term. */
fdiv_status fdiv_add_log_densities(fdiv_job *job, const fdiv_density *model,
                                   const fdiv_points *points, double sign, double *terms);

/* A mixture alone, in the job's arena. `unresolved` may be NULL. */
fdiv_status fdiv_latent_mixture(fdiv_job *job, fdiv_latent rows, const float *weights,
                                fdiv_mixture **mixture, double *unresolved);

/* Adds `sign` times each of the first `count` rows' log density to its term. */
void fdiv_add_mixture(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_latent rows, size_t count,
                      double sign, double *terms);

/* How many rows serve to choose a model's form. */
size_t fdiv_rows_for_search(size_t width);

#endif
