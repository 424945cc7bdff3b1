/* Rao's score tests against a model of each row's side. Where the model gives a row of weight w the
 * chance p of being from P, and y is 1 for a row of P, a function g of the row has
 *
 *     U = sum of w (y - p) g,   variance = sum of w^2 p (1 - p) g^2,
 *
 * with g centred. A constant p says that nothing changed. With larger units than rows, a statistic
 * is divided by the design effect of its own g (Rao and Scott). Evidence is -ln of a p-value. */
#ifndef FDIV_EXPLAIN_EVIDENCE_H
#define FDIV_EXPLAIN_EVIDENCE_H

#include "explain/pooled.h"

/* Of one row or of several. */
typedef struct {
    float residual, variance; /* w (y - p) and w^2 p (1 - p) */
    float of_p, weight;       /* w y and w */
} fdiv_score_sums;

static inline void fdiv_add_sums(fdiv_score_sums *to, fdiv_score_sums more)
{
    *to = (fdiv_score_sums){to->residual + more.residual, to->variance + more.variance,
                            to->of_p + more.of_p, to->weight + more.weight};
}

static inline fdiv_score_sums fdiv_sums_without(fdiv_score_sums whole, fdiv_score_sums part)
{
    return (fdiv_score_sums){whole.residual - part.residual, whole.variance - part.variance,
                             whole.of_p - part.of_p, whole.weight - part.weight};
}

typedef struct {
    const fdiv_pooled *pooled;
    fdiv_logistic fit;
    fdiv_score_sums *of_row;
    /* The mean of the model's variance and the squared residual. For a g with a few large values,
     * each alone can be far too small. */
    float *robust_variance;
    float *scratch;    /* a value for each row */
    double *unit_sums; /* NULL for independent rows */
} fdiv_side_model;

/* The model that nothing changed. */
fdiv_status fdiv_side_model_new(fdiv_job *job, const fdiv_pooled *pooled, fdiv_side_model *model);

/* Brings the rest up to the logits. */
void fdiv_side_model_update(const fdiv_side_model *model);

/* Of the function g, which has a value for each row; at least 1. */
double fdiv_design_effect_of(const fdiv_side_model *model, const float *g);

/* From a chi-square statistic, and the design effect of its direction. */
double fdiv_evidence_of(const fdiv_side_model *model, double statistic, double freedom,
                        double design_effect);

/* The statistic of some rows against the rest of `total`. */
double fdiv_contrast(fdiv_score_sums part, fdiv_score_sums total);

/* Bins `first` to `last`. */
typedef struct {
    size_t first, last;
    double statistic;
} fdiv_bin_interval;

/* The interval with the largest contrast whose mean residual lies to this `sign` of the total's, by
 * turns on its two ends. An end that excludes any bin must gain `cost`, which is taken off. */
fdiv_bin_interval fdiv_best_interval(const fdiv_score_sums *bins, size_t count,
                                     fdiv_score_sums total, int sign, double cost);

/* Each of these takes the bin of each row, of `count` bins. */
void fdiv_sum_bins(const fdiv_side_model *model, const uint8_t *bin_of, size_t count,
                   fdiv_score_sums *bins);

/* The evidence from all bins together and from the most extreme one. If the first `ordered` lie on
 * a line, also from their location, their spread and the best interval. Evidence under `wanted`
 * may come back as -infinity. */
double fdiv_test_bins(const fdiv_side_model *model, const uint8_t *bin_of, size_t count,
                      size_t ordered, double wanted);

/* The evidence from the product of two functions of the row. */
double fdiv_test_product(const fdiv_side_model *model, const float *a, const float *b);

#endif
