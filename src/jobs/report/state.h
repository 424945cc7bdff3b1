/* A report as it is made, and its steps, in the order in which report.c takes them. */
#ifndef FDIV_JOBS_REPORT_STATE_H
#define FDIV_JOBS_REPORT_STATE_H

#include "jobs/input.h"
#include "permutation/test.h"
#include "rank/rank.h"
#include "ratio/ratio.h"
#include "result/result.h"
#include "synthetic/memorised.h"

typedef struct {
    size_t column;
    fdiv_interval_estimate estimate; /* the lower bounds of all columns hold together */
    size_t order;                    /* 0 for a frequency table */
    double *histogram;
    bool drifted;
    double psi;
} fdiv_column_estimate;

typedef struct {
    const fdiv_options *options;
    fdiv_input input;
    fdiv_test_outcome test;
    fdiv_divergence divergence;
    size_t width;
    fdiv_column_tests by_column;
    fdiv_rank_settings for_columns;
    fdiv_column_estimate *columns; /* those that drifted, then the rest, each from the largest */
    fdiv_ratio_fit *joint;         /* NULL without a joint estimate */
    fdiv_interval_estimate table;  /* the joint estimate, or else the bound that the parts give */
    fdiv_interval_estimate js;     /* the same in js */
    bool different;
    double bound;              /* the largest lower bound of any part */
    double *limits;            /* each column's own, or NaN; NULL without `column_limits` */
    bool is_held_back;         /* there is a limit, and the gate did not pass */
    fdiv_memorised *memorised; /* NULL without training rows */
    size_t training_rows;
} fdiv_report_state;

/* memorised.c: copies above chance join the input's problems. The second puts `memorised`. */
fdiv_status fdiv_report_find_copies(fdiv_job *job, fdiv_report_state *self,
                                    const fdiv_sample *training);
void fdiv_put_memorised(const fdiv_report_state *self, fdiv_result *result);

/* columns.c. On rows the test also bins the columns, and makes the joint test from the same views.
 */
fdiv_status fdiv_report_test_columns(fdiv_job *job, fdiv_report_state *self);
fdiv_status fdiv_report_estimate_columns(fdiv_job *job, fdiv_report_state *self);

/* moving_together.c: lowers the columns' upper ends if the sides move together. */
fdiv_status fdiv_report_narrow_columns(fdiv_job *job, fdiv_report_state *self);

/* The settings for one of so many lower bounds that hold together, by Bonferroni's inequality. */
fdiv_rank_settings fdiv_report_rank_settings(fdiv_report_state *self, size_t bounds);

/* joint.c: estimates and tests all columns together, and fills the record `joint`. */
fdiv_status fdiv_put_joint(fdiv_job *job, fdiv_report_state *self, fdiv_result *record);

/* gate.c: sets `limits`, before any long work. */
fdiv_status fdiv_report_read_limits(fdiv_job *job, fdiv_report_state *self);

/* gate.c: puts `problems` and `gate`. */
fdiv_status fdiv_put_gate(fdiv_job *job, fdiv_report_state *self, fdiv_result *result);

/* verdict.c: puts `different`, `verdict`, `unclear` and `size`. Sizes go from 1, slight, to 5. */
void fdiv_put_verdict(const fdiv_report_state *self, fdiv_result *result);

/* Puts `drifted`, `unclear` and `size`. */
void fdiv_put_column_verdict(const fdiv_report_state *self, const fdiv_column_estimate *column,
                             fdiv_result *record);

/* columns.c: puts `drifted` and `by_column`. */
fdiv_status fdiv_put_columns(fdiv_job *job, const fdiv_report_state *self, fdiv_result *result);

#endif
