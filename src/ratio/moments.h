/* How far the sides' means, variances, correlations and label shares differ, whether or not a
 * learner could tell. Below the limit of detection a critic shows nothing, and this still does.
 *
 * With D_s the sides' difference in those moments within subfold s, each standardised, the mean of
 * D_s . D_t / 2 over pairs of subfolds is a U-statistic (as in Chen and Qin, 2010). For a small
 * difference it is unbiased for the kl that lies in the moments, with clusters and weights too. */
#ifndef FDIV_RATIO_MOMENTS_H
#define FDIV_RATIO_MOMENTS_H

#include "ratio/training_set.h"

typedef struct {
    double kl;    /* 0 on average for equal sides, so it may be negative */
    double terms; /* the moments that it rests on; 0 if too few subfolds have both sides */
    /* Its standard deviation for equal sides: that of independent normal rows, and as measured. */
    double ideal_error, error;
    double unmeasured; /* the count of further moments, of wide tables and of many labels */
} fdiv_moments;

fdiv_status fdiv_measure_moments(fdiv_job *job, const fdiv_training_set *set,
                                 fdiv_moments *moments);

#endif
