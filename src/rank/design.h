/* The influence sample of rows that have weights, or units of several rows, and the variances that
 * it shows. Row i has the share v_i of its side's weight and the centred influence g_i. By the
 * delta method an estimate's first-order variance is
 *
 *     the sum over units of (the sum of v_i g_i over the unit's rows, of both sides)^2.
 *
 * The sample is a two-stage Poisson sample, of units and then of their rows, with chances that are
 * proportional to weight. Its sums are those of Horvitz and Thompson (1952). Centring shrinks the
 * sum of a unit with the share h of its side, so that sum is divided by sqrt(1 - h), as in the
 * bias-reduced linearisation of Bell and McCaffrey (2002). */
#ifndef FDIV_RANK_DESIGN_H
#define FDIV_RANK_DESIGN_H

#include "rank/view.h"

/* Sums of `stands_for`, `alone` and `noise` times g^2, and of `factor` times g, estimate: */
typedef struct {
    double stands_for; /* the variance of g on its side */
    double alone;      /* the first-order variance, if rows were independent */
    double noise;      /* what leaving out some of a unit's rows adds to the square of its sum */
    double factor;     /* the unit's sum */
    uint32_t unit;     /* numbered within the sample */
} fdiv_sampled_row;

struct fdiv_design {
    fdiv_sampled_row *rows[FDIV_SIDES];
    size_t count[FDIV_SIDES];
    size_t units, clusters;     /* the units of several rows are numbered first */
    double freedom[FDIV_SIDES]; /* of a side's variance, by Satterthwaite's formula */
};

/* Sets the views' `sample`, of up to about `wanted` rows of each side, and their `design`. The
 * sample does not depend on the seed. */
fdiv_status fdiv_design_sample(fdiv_job *job, const fdiv_units *units,
                               const size_t wanted[FDIV_SIDES], fdiv_views *views);

typedef struct {
    double of_row[FDIV_SIDES]; /* the variance of one row's influence */
    /* The first-order variance over that of as many independent rows of equal weight. It is never
     * less than the weights alone make it. */
    double design_effect[FDIV_SIDES];
    double error[FDIV_SIDES]; /* of the design effect, from leaving out some of each unit's rows */
    double skewness[FDIV_SIDES]; /* of the error, on a side with weights; otherwise 0 */
    double correlation;          /* of the two sides' errors, through units with rows on both */
} fdiv_design_variance;

/* `influence` is centred, with a number for each row of the sample. */
fdiv_status fdiv_design_measure(fdiv_job *job, const fdiv_design *design, const fdiv_units *units,
                                double *const influence[FDIV_SIDES], fdiv_design_variance *found);

/* The design effect where no sample can show it. Counts from a profile have theirs as `size`. */
static inline double fdiv_assumed_design_effect(const fdiv_side_units *units)
{
    return units->size * units->mean_square_weight;
}

#endif
