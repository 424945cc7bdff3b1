/* Least squares by forward selection. Each step adds the regressor that explains most of what is
 * left, as one more column of a Cholesky factor of the regressors' products. */
#ifndef FDIV_BASE_FORWARD_SELECTION_H
#define FDIV_BASE_FORWARD_SELECTION_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t id;            /* the caller's */
    double with_response; /* their product; the selection overwrites it */
    double coefficient;   /* of a chosen one */
    double whole, left;   /* its square, and what the chosen ones leave of that */
    double *loadings;     /* on the chosen ones */
} fdiv_regressor;

typedef struct {
    double (*product)(const void *context, size_t id, size_t other);
    const void *context;
    double total;      /* the response's square */
    size_t most;       /* regressors to choose */
    bool keeps_first;  /* as an intercept needs */
    double least_gain; /* the share of what is left that a regressor must explain */
    double least_rest; /* it stops once this share of the response's square is left */
    double least_new;  /* a regressor with a smaller share left is collinear */
} fdiv_selection_rule;

/* A `context` for fdiv_gram_product: the products of all pairs, row after row. */
typedef struct {
    const double *products;
    size_t size;
} fdiv_gram;

double fdiv_gram_product(const void *gram, size_t id, size_t other);

/* Moves the chosen regressors to the front, in order, and gives their number. `rest` becomes the
 * sum of squared residuals. `room` holds `most` numbers for each regressor. */
size_t fdiv_select_forward(const fdiv_selection_rule *rule, fdiv_regressor *regressors,
                           size_t count, double *room, double *rest);

#endif
