/* From rows to the sums of a baseline's scores. */
#ifndef FDIV_MONITOR_VIEWS_H
#define FDIV_MONITOR_VIEWS_H

#include "monitor/baseline.h"
#include "profile/batch.h"

/* Rows in the forms that views read. */
typedef struct {
    size_t count;
    const fdiv_values *values;
    double *weights;  /* scaled to add up to Kish's effective rows; NULL if all are 1 */
    uint32_t **fine;  /* for each column, each row's bin of fdiv_fine_bins */
    uint8_t **bins;   /* and its bin in the view of the column's values */
    uint8_t *folds;   /* a row's residuals come from the regressions of its fold */
    float **numbers;  /* [column][normal score or scaled number][row], where links read them */
    uint32_t *before; /* the row one usual gap earlier, or else the row itself; may be NULL */
} fdiv_viewed_rows;

/* Fills all up to `fine`. `labels` and the weights' `data` may be NULL. */
fdiv_status fdiv_locate_rows(fdiv_job *job, const fdiv_frame *frame, const fdiv_table *table,
                             const fdiv_read_labels *labels, fdiv_values weights,
                             fdiv_viewed_rows *rows);

/* These fill `bins`; and `numbers`, which needs `folds`. */
fdiv_status fdiv_merge_row_bins(fdiv_job *job, const fdiv_baseline *baseline,
                                fdiv_viewed_rows *rows);
fdiv_status fdiv_score_rows(fdiv_job *job, const fdiv_baseline *baseline, fdiv_viewed_rows *rows);

/* Fills `before`, if there are `times`. A `gap` of 0 becomes the rows' median gap, unless the times
 * often tie: then their order is unknown, and it stays 0. */
fdiv_status fdiv_order_rows(fdiv_job *job, fdiv_values times, double *gap, fdiv_viewed_rows *rows);

/* The size of each row's step from the row `before`; NaN without one. */
void fdiv_row_steps(const fdiv_viewed_rows *rows, size_t column, double *steps);

/* Each row's mean or mean square of its normal scores. `means` has room for twice the rows. */
void fdiv_row_means(const fdiv_baseline *baseline, const fdiv_viewed_rows *rows,
                    fdiv_view_kind kind, double *means);

/* A number as a term of this form reads it. NaN stays NaN. */
float fdiv_term_input(const fdiv_monitored_column *column, fdiv_term_form form, size_t fold,
                      double x);

/* NaN for a row that is left out. */
void fdiv_link_residuals(const fdiv_baseline *baseline, const fdiv_link *link,
                         const fdiv_viewed_rows *rows, double *residuals);

fdiv_status fdiv_bin_rows(fdiv_job *job, const fdiv_baseline *baseline,
                          const fdiv_monitored_view *view, const fdiv_viewed_rows *rows,
                          uint8_t **binned);

/* Rows in groups. A row whose group is `count` or more is left out. */
typedef struct {
    size_t count;
    const uint32_t *of_row; /* NULL for one group */
} fdiv_row_groups;

/* The weight in each bin, as [group][FDIV_NO_BIN + 1]. */
fdiv_status fdiv_count_view(fdiv_job *job, const uint8_t *bin_of, const fdiv_viewed_rows *rows,
                            fdiv_row_groups groups, double **counts);

/* From those, each group's weight and then its sum of each score. */
fdiv_status fdiv_sum_scores(fdiv_job *job, const fdiv_monitored_view *view, const double *counts,
                            size_t groups, double **sums);

/* Of such sums: their total, and the cluster-robust variance of a score's total. */
double fdiv_total_of(const fdiv_monitored_view *view, const double *sums, size_t groups,
                     size_t place);
double fdiv_variance_of_total(const fdiv_monitored_view *view, const double *sums, size_t groups,
                              size_t place);

/* Fills all of `rows`, for a window. */
fdiv_status fdiv_view_window(fdiv_job *job, const fdiv_baseline *baseline, const fdiv_batch *batch,
                             fdiv_viewed_rows *rows);

/* A window's sums, and then their variances where its rows have weights or larger units. Both start
 * as zeros, and stay so for the views of a column that is left out. */
fdiv_status fdiv_measure_window(fdiv_job *job, const fdiv_baseline *baseline,
                                const fdiv_batch *batch, const fdiv_viewed_rows *rows,
                                const bool *is_left_out, float *sums);

#endif
