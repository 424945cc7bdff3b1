/* The mean of a divergence over views, with its error. `rank` has one view, and `sliced` many. */
#ifndef FDIV_RANK_TALLY_H
#define FDIV_RANK_TALLY_H

#include "rank/reader.h"
#include "rank/view.h"

typedef struct {
    fdiv_reading sum;
    double *values;             /* for each view, without its bias */
    double *influence;          /* for each watched row of P and then of Q, summed over views */
    double squares[FDIV_SIDES]; /* of those, before they were summed */
} fdiv_account;

typedef struct {
    fdiv_recipe recipe;
    fdiv_divergences divergences;
    const fdiv_watched *watched; /* for each side */
    size_t views;                /* so far */
    double *histogram;           /* the sum of their ratios */
    fdiv_account *accounts;      /* for each divergence */
} fdiv_tally;

/* With the first three fields set, makes ready for `views` views. */
fdiv_status fdiv_tally_begin(fdiv_job *job, fdiv_tally *tally, size_t views);
fdiv_status fdiv_tally_add(fdiv_job *job, fdiv_tally *tally, const fdiv_view *views, size_t count);

/* The variance of a side's mean influence, as a share of what one view and independent rows would
 * give: `views` is the factor from averaging views, and `rows` that from dependent rows. */
typedef struct {
    double views, rows;
} fdiv_spread;

fdiv_spread fdiv_tally_spread(const fdiv_tally *tally, const fdiv_account *account, int side);

#endif
