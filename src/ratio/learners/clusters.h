/* A mixture of Student densities in a few dimensions, fitted by expectation-maximisation. */
#ifndef FDIV_RATIO_LEARNERS_CLUSTERS_H
#define FDIV_RATIO_LEARNERS_CLUSTERS_H

#include "base/random.h"
#include "ratio/features.h"

enum { FDIV_MOST_CLUSTERS = 40, FDIV_MOST_DIMENSIONS = FDIV_FEW_NUMBERS };

typedef struct {
    double share;
    double scatter[FDIV_MOST_DIMENSIONS * FDIV_MOST_DIMENSIONS];
    float mean[FDIV_MOST_DIMENSIONS];
    float whitening[FDIV_MOST_DIMENSIONS * (FDIV_MOST_DIMENSIONS + 1) / 2];
    fdiv_student law;
} fdiv_cluster;

typedef struct {
    size_t count, width;
    size_t tails; /* 0 is all but normal, and each step up is heavier */
    fdiv_cluster items[FDIV_MOST_CLUSTERS];
} fdiv_clusters;

/* Fits as many clusters as the rows can support. Rows of `side` 0 are skipped. */
fdiv_status fdiv_clusters_find(fdiv_job *job, fdiv_tile rows, const float *side,
                               fdiv_clusters *clusters);

/* Refits to the rows of `side` 1 or -1, as if each cluster had also seen some rows of `prior`: the
 * more, the larger `pull`. */
fdiv_status fdiv_clusters_adapt(fdiv_job *job, fdiv_tile rows, const float *side,
                                const fdiv_clusters *prior, double pull, fdiv_clusters *clusters);

/* For up to FDIV_TILE rows. */
void fdiv_clusters_log_density(const fdiv_clusters *clusters, fdiv_isa isa, fdiv_tile rows,
                               float *out);

#endif
