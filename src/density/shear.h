/* Shears straighten curved dependence, which a mixture could only follow piece by piece. Each takes
 * from one column a smooth function of another, or a product of two others, and standardises what
 * is left. That is an additive coupling layer of a normalising flow (Dinh et al., 2015): it is one
 * to one, and its Jacobian is a constant. Shears are chosen greedily, by least squares. */
#ifndef FDIV_DENSITY_SHEAR_H
#define FDIV_DENSITY_SHEAR_H

#include "density/points.h"

enum { FDIV_SHEAR_TERMS = 11 };

/* x[target] becomes (x[target] - the sum of the terms - centre) * stretch. The first term is
 * x[a] x[b]. Where a is b, the cube and some bumps may follow. */
typedef struct {
    size_t target, a, b, terms;
    float coefficients[FDIV_SHEAR_TERMS], centre, stretch;
} fdiv_shear;

typedef struct {
    fdiv_shear *items;
    size_t count;
    /* In nats a row: by all, and by those on a column that had one already. Few are needed where
     * the terms fit exactly, and many where they only approximate. */
    double gain, repeated_gain;
} fdiv_shears;

/* Leaves the rows sheared. */
fdiv_status fdiv_shears_find(fdiv_job *job, fdiv_latent rows, const float *weights,
                             fdiv_shears *shears);

void fdiv_shear_apply(const fdiv_shear *shear, fdiv_latent rows);

#endif
