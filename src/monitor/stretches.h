/* Ordinary variation from a profile, which has no windows: only stretches of time or position, and
 * in those only each column's coarse bins. */
#ifndef FDIV_MONITOR_STRETCHES_H
#define FDIV_MONITOR_STRETCHES_H

#include "monitor/baseline.h"

/* How many windows of this length, which may be all 0, the profile spans; 0 if that is unknown. */
size_t fdiv_windows_of_profile(const struct fdiv_profile *profile, fdiv_span_of_rows every);

/* The view's sums in runs of stretches that are about as long as a window, as if each run had the
 * whole reference's shares within a coarse bin. `fine` has the column's counts. `sums` is left NULL
 * where the stretches cannot tell. */
fdiv_status fdiv_sum_stretches(fdiv_job *job, const struct fdiv_profile *profile,
                               fdiv_span_of_rows every, const fdiv_monitored_view *view,
                               const double *fine, double **sums, size_t *runs);

/* Those sums hide what varies within a coarse bin, or within a stretch that is longer than a
 * window. So each interval gets a multiple of the view's largest excess, and all are scaled to the
 * window's length. */
void fdiv_widen_for_stretches(const struct fdiv_profile *profile, fdiv_span_of_rows every,
                              fdiv_monitored_view *view);

#endif
