/* How much a score's mean varies where nothing has changed (fdiv_view_score has the model). Each
 * function reads the reference's sums by group, as fdiv_sum_scores gives them. */
#ifndef FDIV_MONITOR_VARIATION_H
#define FDIV_MONITOR_VARIATION_H

#include "monitor/baseline.h"

/* The likelihood-ratio statistic G^2 of two binomial shares. */
double fdiv_deviance(double sum, double rows, double other_sum, double other_rows);

/* Multiplies the dispersions by the design effects that groups of whole units show (Rao and Scott).
 * `are_in_order` says that the groups follow each other in a series. */
void fdiv_learn_design_effects(const double *sums, size_t groups, bool are_in_order,
                               fdiv_monitored_view *view);

/* The largest z-score with which a score varies between windows beyond its dispersion. `tested`
 * grows by the number of scores that are common enough to tell. */
double fdiv_test_variation(const fdiv_monitored_view *view, const double *sums, size_t windows,
                           double *tested);

/* A random-effects model of the windows, by the method of moments. Sets the excesses, their
 * persistence and the degrees of freedom. */
fdiv_status fdiv_learn_variation(fdiv_job *job, const double *sums, size_t windows,
                                 fdiv_monitored_view *view);

/* Sets the excesses of short windows, from the sums of the windows' parts. */
fdiv_status fdiv_learn_short_variation(fdiv_job *job, const double *sums, size_t parts,
                                       fdiv_monitored_view *view);

#endif
