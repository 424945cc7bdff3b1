/* The pairs of columns whose dependence changed, whatever each did alone. */
#ifndef FDIV_JOBS_REPORT_DEPENDENCE_H
#define FDIV_JOBS_REPORT_DEPENDENCE_H

#include "jobs/report/portrait.h"

/* Adds a record to `pairs` for each, the largest change first. */
fdiv_status fdiv_put_dependence(fdiv_job *job, const fdiv_pair *pair,
                                const fdiv_binned_column *binned, double level, fdiv_result *pairs);

#endif
