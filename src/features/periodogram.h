/* A periodic difference between the sides, by Schuster's periodogram. With r a row's residual and
 * m a multiplier, which is 1 or another feature, the power at the frequency w of a column x is
 *
 *     |sum of r m exp(i w x)|^2 / sum of (r m)^2.
 *
 * It is a log likelihood ratio, and exponential with mean 1 where the sides are alike. */
#ifndef FDIV_FEATURES_PERIODOGRAM_H
#define FDIV_FEATURES_PERIODOGRAM_H

#include "base/job.h"
#include "kernels/learning.h"

enum { FDIV_MULTIPLIERS = FDIV_MAX_LANES };

/* The wave sin((x - origin) frequency). */
typedef struct {
    double power, frequency, origin;
} fdiv_wave;

/* `products` has r m for each of `count` rows, which are those of `x`; an unused multiplier is 0.
 * Finds the strongest narrow peak of at least `least_power`, or else leaves `wave` as it is. */
fdiv_status fdiv_find_wave(fdiv_job *job, const double *x,
                           const float (*products)[FDIV_MULTIPLIERS], size_t count,
                           double least_power, fdiv_wave *wave);

#endif
