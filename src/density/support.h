/* Whether Q's model can be trusted where P lies. Q may have no row there at all, so these checks
 * look at the ranges of Q's rows in several views, and count Q's rows nearest to P. */
#ifndef FDIV_DENSITY_SUPPORT_H
#define FDIV_DENSITY_SUPPORT_H

#include "density/misfit.h"
#include "density/range.h"

typedef struct {
    fdiv_outside outside;
    /* The largest clear log ratio between Q's rows near P and the number that the model expects. */
    double discrepancy;
    bool has_hole; /* the rows near some of P are far too few */
} fdiv_support;

/* The ranges of the columns, which need no model. */
fdiv_status fdiv_check_columns(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                               fdiv_support *support);

/* The rest, with Q's model and its misfit. */
fdiv_status fdiv_check_support(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                               const fdiv_density *model, const fdiv_misfit *misfit,
                               fdiv_support *support);

#endif
