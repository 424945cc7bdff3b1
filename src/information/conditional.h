/* Conditional mutual information, I(X; Y | Z) = D(P_XYZ || P_XZ P_Y|Z).
 *
 * Subtracting a function of Z from X or from Y leaves that unchanged, so each column of numbers
 * first gives way to its residual. Then Y is swapped only among rows whose Z is nearly the same (a
 * local permutation). That makes Q = P_XZ Q_Y|Z, with Q_Y|Z near P_Y|Z, and by the chain rule
 *
 *     I(X; Y | Z) = KL(P_XYZ || Q_XYZ) - KL(P_YZ || Q_YZ). */
#ifndef FDIV_INFORMATION_CONDITIONAL_H
#define FDIV_INFORMATION_CONDITIONAL_H

#include "information/pairing.h"

/* A number for each row, by which rows are matched. */
typedef struct {
    fdiv_values values;
    bool is_label;
    double importance; /* what a standard deviation of it counts for */
} fdiv_coordinate;

enum { FDIV_MOST_PREDICTIONS = 16 };

typedef struct {
    fdiv_values *columns; /* those before Z: residuals, or as they were if they are discrete */
    bool *is_residual;
    /* The standardised regressions on Z of some of those columns or, for labels, of their
     * indicators: propensity scores. Discrete columns have the first claim. */
    fdiv_values predictions[FDIV_MOST_PREDICTIONS];
    size_t predicted[FDIV_MOST_PREDICTIONS], prediction_count;
    double terms_a_row; /* the most terms in a residual's regressions, over the fitted rows */
} fdiv_residuals;

/* Z is the columns of the pair's P from `first_given` on. */
fdiv_status fdiv_regress_on_given(fdiv_job *job, const fdiv_pair *paired, size_t first_given,
                                  fdiv_residuals *residuals);

/* Swaps Y within the leaves of a k-d tree on the coordinates. */
fdiv_status fdiv_pair_neighbours(fdiv_job *job, const fdiv_pair *paired,
                                 const fdiv_coordinate *coordinates, size_t count,
                                 fdiv_pairing *pairing);

/* The two pairs of the chain rule. Their columns from `x_width` on are the swapped ones. */
typedef struct {
    fdiv_pair whole, without_x;
    size_t x_widths[2];
    double terms_a_row; /* as in fdiv_residuals */
} fdiv_conditional_pairs;

/* P has the columns of X, of Y and of Z. */
fdiv_status fdiv_shuffle_given(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                               size_t y_width, fdiv_conditional_pairs *pairs);

#endif
