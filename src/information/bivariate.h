/* The mutual information of one column with another, from sorting and counting alone. The
 * candidates are a histogram of the ranks (information/grid.h), and a regression of either column
 * on the other with a histogram of its residuals (information/regression.h). Each is free of
 * overfitting, and can only miss dependence, so the one with the most merit is taken. */
#ifndef FDIV_INFORMATION_BIVARIATE_H
#define FDIV_INFORMATION_BIVARIATE_H

#include "information/regression.h"

typedef struct {
    const fdiv_units *units; /* of the paired rows */
    const fdiv_pairing *pairing;
    const fdiv_codes *codes[FDIV_VARIABLES];
} fdiv_bivariate_input;

/* The scores live in the job's arena. */
fdiv_status fdiv_bivariate_score(fdiv_job *job, const fdiv_bivariate_input *input,
                                 bool scores_shuffled, fdiv_scored *scored);

/* Sets the estimates' lower bounds, by a bet (inference/betting.h) with a critic that is fitted to
 * half of the sets, and raises their other figures to them. */
fdiv_status fdiv_bivariate_bounds(fdiv_job *job, const fdiv_bivariate_input *input,
                                  fdiv_divergences divergences, double confidence,
                                  fdiv_interval_estimate *estimates);

/* The rows with weight in the pairing's first `sets` sets. */
fdiv_status fdiv_fit_rows_of(fdiv_job *job, const fdiv_bivariate_input *input, size_t sets,
                             fdiv_fit_rows *rows);

#endif
