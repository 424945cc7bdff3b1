/* Strata: small sets of rows that are close in the given columns, as the leaves of a k-d tree. */
#ifndef FDIV_CONDITIONAL_STRATA_H
#define FDIV_CONDITIONAL_STRATA_H

#include "conditional/sample.h"

typedef struct {
    uint32_t *of_row;
    size_t count;
} fdiv_strata;

/* A stratum with twice `least_units` is split. */
fdiv_status fdiv_strata_form(fdiv_job *job, const fdiv_pooled_sample *sample, size_t least_units,
                             fdiv_strata *strata);

#endif
