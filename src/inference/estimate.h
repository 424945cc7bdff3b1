/* What every method returns for one divergence. */
#ifndef FDIV_INFERENCE_ESTIMATE_H
#define FDIV_INFERENCE_ESTIMATE_H

#include <stdbool.h>

/* The figures are means of f; fdiv_divergence_show puts one in range and on the user's scale. */
typedef struct {
    double value;
    double low, high;   /* the confidence interval */
    double lower_bound; /* a confidence bound that holds in finite samples; NaN if there is none */
    bool at_least;      /* the samples overlap too little to show how large the divergence is */
    bool model_based;   /* the value and the interval rest on models of the densities */
    const char *model_failure; /* why such models could not replace an "at least"; or NULL */
    /* Each unit's influence: to first order, the error of `value` is their sum. So the variance of
     * a difference of two estimates on the same units is that of the difference of these. NULL
     * unless the method was asked for it. */
    double *influence;
} fdiv_interval_estimate;

#endif
