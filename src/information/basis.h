/* Least squares on some columns, by forward selection among their features, values, squares and
 * products, and radial basis functions of one column or a few. It is fitted on a subsample, without
 * weights. */
#ifndef FDIV_INFORMATION_BASIS_H
#define FDIV_INFORMATION_BASIS_H

#include "features/map.h"

typedef struct {
    fdiv_pair given;
    fdiv_feature_map scores, values; /* both have the numbers first */
    size_t numbers, bumps, factors, centre_count, size;
    struct fdiv_centre *centres;
    float *tile;
    double *of_tile; /* the terms of a tile's rows */
    /* On the subsample: */
    fdiv_rows sample;
    double *response;     /* the caller sets it; NaN leaves a row out */
    double *terms, *gram; /* term after term, and their products over all rows */
    double effect;
} fdiv_basis;

/* On the columns of the pair's P from `first` on. */
fdiv_status fdiv_basis_build(fdiv_job *job, const fdiv_pair *paired, size_t first,
                             fdiv_basis *basis);

/* Sets `size` coefficients, of which the first is the intercept, and the residuals' variance. A
 * term must explain `caution` times more than chance would. */
fdiv_status fdiv_basis_fit(fdiv_job *job, const fdiv_basis *basis, double caution,
                           double *coefficients, double *variance);

/* Computes the terms of up to FDIV_TILE rows, for the next function to add up, less the intercept.
 */
void fdiv_basis_load(const fdiv_basis *basis, fdiv_rows rows);
void fdiv_basis_predict(const fdiv_basis *basis, const double *coefficients, double *out);

#endif
