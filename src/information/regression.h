/* A regression tree of Y on X, with a line and a normal residual in each leaf. The leaves are bins
 * of X, at any level. With e the standardised residual and s the leaf's deviation,
 *
 *     I(X; Y) = H(Y) - E ln(s sqrt(2 pi e)) + KL(the law of X and Phi(e) || P_X x uniform).
 *
 * The tree gives the first two terms, free of overfitting, and a histogram of the residuals the
 * last. A smooth or sharp dependence then needs few bins. Rows whose Y is an atom are left to the
 * histogram. */
#ifndef FDIV_INFORMATION_REGRESSION_H
#define FDIV_INFORMATION_REGRESSION_H

#include "information/grid.h"

/* How many independent rows a bin's are worth, at least. */
static inline double fdiv_effective_count(const fdiv_fit_rows *rows, fdiv_margin_bin bin)
{
    return fmax(bin.units, bin.rows / rows->column_effect);
}

/* By how much half the logarithm of a residual variance falls short, on average. */
static inline double fdiv_normal_entropy_bias(double count, double parameters)
{
    double freedom = fmax(count - parameters, 2);
    return (log1p(parameters / freedom) - fdiv_digamma_less_log(freedom / 2)) / 2;
}

/* A column as numbers to regress: normal scores, or its own values. Only those can show more than
 * the logarithm of the rows. */
typedef struct {
    const fdiv_axis *axis;
    double *of_code;
    double *of_row;      /* with ties broken at random; NULL for labels */
    double *log_density; /* at each code; NULL for normal scores */
    double entropy;      /* of the rows outside the atoms, less that of a standard normal */
} fdiv_scale;

fdiv_status fdiv_normal_scale(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                              const fdiv_axis *axis, fdiv_scale *scale);
fdiv_status fdiv_own_scale(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                           const fdiv_axis *axis, fdiv_scale *scale);

typedef struct {
    const fdiv_scale *x, *y;
    int x_variable;
    fdiv_information_term term;
    bool is_exact;                   /* some rows lie on a line, but for rounding */
    const struct fdiv_leaf **leaves; /* for each of the finest bins of X */
} fdiv_regression;

/* The caller sets the first three members. */
fdiv_status fdiv_regression_fit(fdiv_job *job, const fdiv_fit_rows *rows, fdiv_regression *tree);

/* The places of the rows' residuals, for a histogram. */
fdiv_status fdiv_regression_residuals(fdiv_job *job, const fdiv_fit_rows *rows,
                                      const fdiv_regression *tree, const fdiv_place **residuals);

/* ln p(y | x) / p(y) at two codes, and unless it is NULL, `residual` turns from Y's place into the
 * residual's. */
double fdiv_regression_score(const fdiv_regression *tree, size_t x, size_t y, fdiv_place *residual);

#endif
