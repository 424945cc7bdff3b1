/* The information in a two-way histogram, by Chao, Wang and Jost's (2013) entropy estimator. With N
 * a row's count in its joint bin, n_x and n_y those in its margins' bins, and psi the digamma
 * function, the estimate is the mean over the rows of
 *
 *     psi(N) - psi(n_x) - psi(n_y) + psi(n) - [N = 1] exp(m) E_1(m),
 *
 * where m is the count that such a bin is expected to have. That has almost no bias under
 * independence, however sparse the table. Weights and clusters enter by effective counts.
 *
 * Both axes' numbers of bins are searched for, and Richardson extrapolation adds what finer bins
 * would show. */
#ifndef FDIV_INFORMATION_GRID_H
#define FDIV_INFORMATION_GRID_H

#include "information/axis.h"
#include "information/scored.h"

typedef struct {
    const fdiv_fit_rows *rows;
    const fdiv_axis *x, *y;
    int x_variable;
    /* Unless NULL: each row's place in place of its Y's. If there is nothing left to find, ranks
     * are uniform, and so the estimate is that of the divergence from uniform ranks. */
    const fdiv_place *residuals;
} fdiv_grid_input;

static inline fdiv_place fdiv_y_place(const fdiv_grid_input *in, size_t i)
{
    return in->residuals ? in->residuals[i] : in->y->places[in->rows->codes[!in->x_variable][i]];
}

/* A bin of Y as independence, or else the model of the residuals, expects it. */
static inline fdiv_margin_bin fdiv_y_margin(const fdiv_grid_input *in, size_t level, size_t bin)
{
    if (!in->residuals || bin < in->y->atoms)
        return in->y->bins[in->residuals ? 0 : level][bin];
    return (fdiv_margin_bin){in->y->ranked / (double)((size_t)1 << level), INFINITY, INFINITY};
}

typedef struct {
    fdiv_grid_input input;
    fdiv_information_term term;
    bool is_empty; /* no histogram shows anything */
    size_t levels[2];
    /* After fdiv_grid_count: a hash table of the occupied bins' log ratios. */
    struct fdiv_grid_entry *entries;
    size_t mask;
    double prior; /* the weight that is added to each bin, and to its expectation */
    double empty; /* the largest ratio of an isolated empty bin */
} fdiv_grid;

fdiv_status fdiv_grid_search(fdiv_job *job, fdiv_grid_input input, fdiv_grid *grid);
fdiv_status fdiv_grid_count(fdiv_job *job, fdiv_grid *grid);

/* The logarithm of a bin's weight over its expectation. */
typedef struct {
    float shrunk; /* by empirical Bayes */
    float term;   /* roughly as the estimate counts it */
} fdiv_bin_scores;

fdiv_bin_scores fdiv_grid_score(const fdiv_grid *grid, fdiv_place x, fdiv_place y);

#endif
