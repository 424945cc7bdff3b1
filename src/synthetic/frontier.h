/* The precision-recall curve of two distributions (Sajjadi et al., 2018) and the area under their
 * divergence frontier (Pillutla et al., 2021), from the default estimate's held-out scores. */
#ifndef FDIV_SYNTHETIC_FRONTIER_H
#define FDIV_SYNTHETIC_FRONTIER_H

#include "ratio/ratio.h"

enum { FDIV_FRONTIER_POINTS = 101 };

typedef struct {
    /* The share of each side that lies where the other has rows: precision, and then recall. */
    fdiv_interval_estimate covered[FDIV_SIDES];
    fdiv_interval_estimate area;
    double curve[FDIV_SIDES][FDIV_FRONTIER_POINTS]; /* precision rises, and recall falls */
} fdiv_frontier;

/* `js` is the fit's estimate of that divergence, whose interval allows for what the learners have
 * missed. The frontier lives in the job's arena. */
fdiv_status fdiv_find_frontier(fdiv_job *job, const fdiv_ratio_fit *fit, fdiv_interval_estimate js,
                               double confidence, fdiv_frontier **frontier);

#endif
