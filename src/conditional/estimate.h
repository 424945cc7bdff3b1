/* The conditional divergence D_f(P || P_X Q_{Y|X}) = E_{P_X} D_f(P_{Y|x} || Q_{Y|x}), for the
 * columns X that have `is_given` and the others Y. Weighted by the ratio dP/dQ of X, Q's rows stand
 * for P_X Q_{Y|X}, so this is the default estimate under those weights. */
#ifndef FDIV_CONDITIONAL_ESTIMATE_H
#define FDIV_CONDITIONAL_ESTIMATE_H

#include "conditional/test.h"
#include "ratio/ratio.h"

typedef struct {
    fdiv_conditioning state; /* its test decides whether an interval has 0 */
    double *kept;    /* for each row: the share of P near it that Q's weighted rows can stand for */
    double leverage; /* the mean over the rows, in the fit that left residuals; 0 without any */
    fdiv_pair weighted;
    fdiv_ratio_fit *fit;
} fdiv_conditional_fit;

/* Refuses if the given columns do not overlap. The fit lives in the job's arena. */
fdiv_status fdiv_fit_conditional(fdiv_job *job, const fdiv_pair *pair, double confidence,
                                 fdiv_conditional_fit *fitted);

/* Over the part of P that is not outside Q. There is no `lower_bound`, since the weights are only
 * estimated. */
fdiv_status fdiv_conditional_estimate(fdiv_job *job, const fdiv_conditional_fit *fitted,
                                      const fdiv_divergence *divergence, double confidence,
                                      fdiv_interval_estimate *estimate);

#endif
