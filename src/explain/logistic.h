/* A logistic regression of the side on a few terms. Its price is its loss plus, in nats, the costs
 * of its terms and of their columns, each times its design effect. */
#ifndef FDIV_EXPLAIN_LOGISTIC_H
#define FDIV_EXPLAIN_LOGISTIC_H

#include "explain/evidence.h"

enum { FDIV_MOST_TERMS = 20, FDIV_MOST_FACTORS = 3, FDIV_MOST_LISTED_COLUMNS = 24 };

typedef struct {
    size_t count;
    uint32_t columns[FDIV_MOST_FACTORS];
    double cost, design_effect;
    bool is_power; /* a product of normal scores */
} fdiv_term;

typedef struct {
    const fdiv_side_model *model; /* whose logits are those of the regression fitted last */
    size_t count;
    fdiv_term terms[FDIV_MOST_TERMS];
    float *values;                            /* of each term in each row, and a spare */
    double coefficients[FDIV_MOST_TERMS + 1]; /* the intercept's is last */
    /* A with A H A' = I, for the Hessian H. */
    double whiten[(FDIV_MOST_TERMS + 1) * (FDIV_MOST_TERMS + 1)];
    double loss;
} fdiv_side_regression;

typedef struct {
    size_t count;
    uint32_t items[FDIV_MOST_LISTED_COLUMNS];
} fdiv_column_list;

static inline bool fdiv_is_listed(const fdiv_column_list *list, size_t column)
{
    for (size_t k = 0; k < list->count; k++)
        if (list->items[k] == column)
            return true;
    return false;
}

/* Without terms, and fitted. */
fdiv_status fdiv_side_regression_new(fdiv_job *job, const fdiv_side_model *model,
                                     fdiv_side_regression *fit);

static inline float *fdiv_term_values(const fdiv_side_regression *fit, size_t k)
{
    return fit->values + k * fit->model->pooled->features.pitch;
}

/* The term's values must be in their place. Neither this nor the next refits. */
void fdiv_append_term(fdiv_side_regression *fit, fdiv_term term);

/* Copies the terms that read none of the columns, or none at all if `without` is NULL. */
void fdiv_copy_terms(const fdiv_side_regression *from, const fdiv_column_list *without,
                     fdiv_side_regression *to);

/* Fits the coefficients, and drops each term that does not pay for itself. */
void fdiv_fit_terms(fdiv_side_regression *fit);

/* What the fall in loss would be with one more term of these `values`, by Rao's score test. */
double fdiv_term_gain(const fdiv_side_regression *fit, const float *values, float *scratch);

/* The cost of one more column beside those in use. */
double fdiv_column_cost(const fdiv_pooled *pooled, const fdiv_column_list *used, size_t column);

/* Also lists the columns in use. */
double fdiv_price(const fdiv_side_regression *fit, fdiv_column_list *used);

#endif
