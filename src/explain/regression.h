/* A least-squares fit on a few of the pooled features, from their correlations. */
#ifndef FDIV_EXPLAIN_REGRESSION_H
#define FDIV_EXPLAIN_REGRESSION_H

#include "explain/pooled.h"

enum { FDIV_MOST_REGRESSORS = 10 };

typedef struct {
    size_t count;
    uint32_t features[FDIV_MOST_REGRESSORS];
    double coefficients[FDIV_MOST_REGRESSORS];
    double unexplained; /* the share of the response's variance */
} fdiv_regression;

/* Forward selection among the features of up to FDIV_MOST_NEIGHBOURS `columns`, for a response that
 * has these `correlations` with all features. */
fdiv_regression fdiv_regress(const fdiv_pooled *pooled, const float *correlations,
                             const uint32_t *columns, size_t count);

void fdiv_predict(const fdiv_pooled *pooled, const fdiv_regression *fit, float *out);

#endif
