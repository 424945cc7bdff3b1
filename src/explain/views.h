/* Many small tests of a model of the sides, each of which reads only a few columns: a column alone,
 * a pair, or a column's residual given its neighbours. A view that rejects proves a change within
 * its own columns. All evidence here is adjusted for the number of views, by Bonferroni's
 * inequality, and evidence too faint to matter is -infinity. */
#ifndef FDIV_EXPLAIN_VIEWS_H
#define FDIV_EXPLAIN_VIEWS_H

#include "explain/evidence.h"
#include "explain/regression.h"

/* A column's residual, from a regression on both sides' rows. */
typedef struct {
    size_t count;
    uint32_t columns[FDIV_MOST_REGRESSORS + 1]; /* that it reads, each once; its own is first */
    float evidence;
} fdiv_residual_view;

typedef struct {
    const fdiv_side_model *model;
    float *of_column;
    float *of_pair; /* width by width; NULL until fdiv_screen_pairs */
    size_t residual_count;
    struct fdiv_residual_cache *cache;
} fdiv_side_views;

/* Tests each column alone. The model must not change while the views are in use. */
fdiv_status fdiv_screen_columns(fdiv_job *job, const fdiv_side_model *model,
                                fdiv_side_views *views);

/* Tests the pairs, and makes the residuals ready. */
fdiv_status fdiv_screen_pairs(fdiv_job *job, fdiv_side_views *views);

/* In a narrow table, tests the products of three columns. Those that stand out count among the
 * residuals from then on. */
fdiv_status fdiv_screen_triples(fdiv_job *job, fdiv_side_views *views);

/* One of `residual_count`, in the table without the columns that are `left_out`. It is NULL if its
 * own column is, and lasts until the next call. */
const fdiv_residual_view *fdiv_screen_residual(const fdiv_side_views *views, size_t index,
                                               const bool *left_out);

#endif
