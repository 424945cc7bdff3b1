/* Strata: small sets of rows that are close in the given columns, as the leaves of a k-d tree. */
#ifndef FDIV_CONDITIONAL_STRATA_H
#define FDIV_CONDITIONAL_STRATA_H

#include "conditional/sample.h"

typedef struct {
    uint32_t *of_row;
    size_t count;
} fdiv_strata;

typedef struct {
    size_t least_units; /* a stratum with twice as many is split */
    /* May be NULL. Where this function of the rows has a clear step along a column, the split falls
     * exactly there. The learners know a step only to the nearest bin. */
    const float *guide;
} fdiv_strata_settings;

fdiv_status fdiv_strata_form(fdiv_job *job, const fdiv_pooled_sample *sample,
                             fdiv_strata_settings settings, fdiv_strata *strata);

#endif
