/* What one view says about one divergence, and the interval that follows. */
#ifndef FDIV_RANK_READING_H
#define FDIV_RANK_READING_H

#include "divergence/divergence.h"
#include "rank/bernstein.h"

/* Every field adds up over views. */
typedef struct {
    double plugin;               /* the formula on the two empirical distributions */
    double bias;                 /* of `plugin` */
    double variance[FDIV_SIDES]; /* of one row's influence: the error's first-order term */
    double noise;                /* the standard deviation of its second-order term */
    double lower_bound;
} fdiv_reading;

typedef struct {
    const fdiv_histogram *cells;
    double rows[FDIV_SIDES];                 /* how many independent rows each side is worth */
    double *influence[FDIV_SIDES], *scratch; /* as for fdiv_rank_histogram_influence */
} fdiv_desk;

fdiv_status fdiv_desk_new(fdiv_job *job, size_t most_cells, fdiv_desk *desk);

/* Reads D^(K), the mean of f over a histogram's ratios, whose noise is as fdiv_rank_histogram_noise
 * gives it. Leaves each cell's influence on the desk; `variance` and `lower_bound` are not set. */
fdiv_status fdiv_read_histogram(fdiv_job *job, const fdiv_divergence *divergence,
                                const fdiv_basis *basis, const double *ratios, const double *noise,
                                fdiv_desk *desk, fdiv_reading *reading);

/* Where f has a kink at 1, noise of standard deviation `noise` raises f by a bias that is there
 * only while the truth is near 1. This is the share of it to remove at an observed `distance`
 * from 1: on average all of it when P = Q. */
double fdiv_kink_share(double distance, double noise);

/* How much f's slope jumps at 1. */
fdiv_status fdiv_kink_jump(fdiv_job *job, const fdiv_divergence *divergence, double *jump);

#endif
