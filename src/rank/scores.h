/* The scores of rank/rao_scott.h on some views, and the variances of each side's means of them.
 * Units enter through random groups: sums of units, each with a random sign. */
#ifndef FDIV_RANK_SCORES_H
#define FDIV_RANK_SCORES_H

#include "rank/design.h"

enum { FDIV_MOST_CLUSTER_GROUPS = 32, FDIV_MOST_GROUPS = FDIV_MOST_CLUSTER_GROUPS * 3 / 2 };

/* The variances of one side's mean of a score. */
enum {
    FDIV_PLAIN,    /* if rows were independent and of equal weight */
    FDIV_ALONE,    /* if they were independent */
    FDIV_SINGLES,  /* the part of that from rows which are units */
    FDIV_NOISE,    /* as in fdiv_sampled_row */
    FDIV_CLUSTERS, /* from the units of several rows, with that noise */
    FDIV_SCORE_VARIANCES
};

typedef struct {
    const fdiv_units *units;
    size_t views, total, count; /* the count is of one view's scores */
    /* Single rows have the last groups. Their variance needs no groups, and so has no noise. */
    size_t cluster_groups, groups;
    double *variances[FDIV_SIDES][FDIV_SCORE_VARIANCES]; /* of each score, summed over views */
    double *covariance;                                  /* of the two sides' means, likewise */
    double *differences; /* [view][group][score]: a group's part of T */
} fdiv_scores;

/* How many Legendre polynomials an order needs. */
size_t fdiv_degrees_for(size_t order);

/* The scores that orders up to `order` need, or with 0 those of categories, on the first `count` of
 * the views, which have a design. They are to speak for the mean of `total` views. */
fdiv_status fdiv_scores_new(fdiv_job *job, const fdiv_units *units, const fdiv_views *views,
                            size_t count, size_t total, size_t order, fdiv_scores **scores);

#endif
