/* Reading the variables of mutual information. */
#ifndef FDIV_JOBS_INFORMATION_INPUT_H
#define FDIV_JOBS_INFORMATION_INPUT_H

#include "information/pairing.h"
#include "options/options.h"

enum { FDIV_Z = FDIV_VARIABLES, FDIV_WITH_GIVEN };

typedef struct {
    fdiv_pair paired; /* P has the columns of X, of Y and of any given Z; there is no Q */
    size_t widths[FDIV_WITH_GIVEN];
    fdiv_column *prefixed; /* the same columns, named as in results: "x: age" */
    bool has_repeats; /* of whole rows; without those, ties in a few columns are no duplicates */
} fdiv_variables;

/* The samples of Y and Z may be NULL, for the options to name their columns in that of X. */
fdiv_status fdiv_read_variables(fdiv_job *job, const fdiv_options *options,
                                const fdiv_sample *const samples[FDIV_WITH_GIVEN],
                                fdiv_variables *read);

/* Whole rows show duplicates that two coarse columns do not. Keeps them for X's single columns. */
fdiv_status fdiv_find_whole_duplicates(fdiv_job *job, const fdiv_options *options,
                                       fdiv_variables *read);

/* Sets the units of such a pair, or of some of its columns, and makes Q repeat P. */
fdiv_status fdiv_decide_paired_units(fdiv_job *job, const fdiv_options *options, size_t x_width,
                                     bool has_repeats, fdiv_pair *pair);

#endif
