/* The report's part on each column alone. */
#ifndef FDIV_JOBS_REPORT_COLUMNS_H
#define FDIV_JOBS_REPORT_COLUMNS_H

#include "divergence/divergence.h"
#include "inference/estimate.h"
#include "jobs/report/portrait.h"
#include "permutation/permutations.h"

typedef struct {
    fdiv_interval_estimate figures; /* the lower bounds of all columns hold together */
    size_t order;                   /* 0 for a frequency table */
    double *histogram;
    double pvalue;
    bool drifted;
} fdiv_column_finding;

typedef struct {
    fdiv_portrait *portraits;
    fdiv_column_finding *findings;
    size_t *order; /* the columns that drifted, then the rest, each from the most changed */
} fdiv_column_survey;

/* `risk` is the chance that any lower bound fails. A pair from profiles needs no splits. */
fdiv_status fdiv_survey_columns(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                double risk, fdiv_column_survey *survey);

/* Puts `drifted` and `by_column`. */
void fdiv_put_columns(fdiv_result *record, const fdiv_pair *pair, const fdiv_divergence *divergence,
                      const fdiv_column_survey *survey);

#endif
