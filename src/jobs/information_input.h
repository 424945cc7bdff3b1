/* Reading the variables of mutual information. */
#ifndef FDIV_JOBS_INFORMATION_INPUT_H
#define FDIV_JOBS_INFORMATION_INPUT_H

#include "information/pairing.h"
#include "options/options.h"

enum { FDIV_Z = FDIV_VARIABLES, FDIV_WITH_GIVEN };

typedef struct {
    fdiv_pair
        paired; /* P has the columns of X, of Y and of any given Z, with its units; Q repeats P */
    size_t widths[FDIV_WITH_GIVEN];
    const char **x_names; /* without their prefix */
} fdiv_variables;

/* The samples of Y and Z may be NULL, for the options to name their columns in that of X. */
fdiv_status fdiv_read_variables(fdiv_job *job, const fdiv_options *options,
                                const fdiv_sample *const samples[FDIV_WITH_GIVEN],
                                fdiv_variables *read);

#endif
