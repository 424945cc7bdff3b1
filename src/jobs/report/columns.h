/* The report's part on each column alone. */
#ifndef FDIV_JOBS_REPORT_COLUMNS_H
#define FDIV_JOBS_REPORT_COLUMNS_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "jobs/input.h"
#include "jobs/report/portrait.h"
#include "permutation/test.h"

typedef struct {
    fdiv_interval_estimate figures; /* the lower bounds of all columns hold together */
    size_t order;                   /* 0 for a frequency table */
    double *histogram;
    double pvalue;
    bool drifted;
} fdiv_column_finding;

typedef struct {
    size_t width;
    const fdiv_binned_column *binned;
    fdiv_column_finding *findings;
    size_t *order; /* the columns that drifted, then the rest, each from the most changed */
} fdiv_column_survey;

/* Measures the columns that `tests` has tested. `risk` is the chance that any lower bound fails. */
fdiv_status fdiv_survey_columns(fdiv_job *job, fdiv_input input, fdiv_column_tests tests,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                double risk, fdiv_column_survey *survey);

/* Puts `drifted` and `by_column`. */
void fdiv_put_columns(fdiv_result *record, const fdiv_divergence *divergence,
                      const fdiv_column_survey *survey);

#endif
