/* One cut between two segments: the evidence for it, its place, and the columns that it parts. */
#ifndef FDIV_CHANGES_CUT_H
#define FDIV_CHANGES_CUT_H

#include "changes/scan.h"

/* The segments are the rows from `from` to `at`, and from there to `to`. */
typedef struct {
    size_t from, at, to;
} fdiv_cut;

/* For each event, the log likelihood ratio over the design effect. */
typedef struct {
    double *ratios;
    size_t best; /* after the penalties */
} fdiv_cut_evidence;

fdiv_status fdiv_weigh_cut(fdiv_job *job, const fdiv_events *events, fdiv_cut cut,
                           fdiv_cut_evidence *evidence);

static inline double fdiv_log_pvalue_of(const fdiv_events *events, fdiv_cut_evidence evidence,
                                        size_t event)
{
    return fdiv_log_tail(evidence.ratios[event]) + events->penalties[event];
}

/* Both move the cut to the median of its posterior, at least `margin` rows from
 * either end. The first takes the likelihood of one event. The second boosts stumps on the clearest
 * events (LogitBoost), which is sharper, but needs a cut that is nearly right. */
fdiv_status fdiv_place_by_event(fdiv_job *job, const fdiv_events *events, size_t event,
                                size_t margin, fdiv_cut *cut);
fdiv_status fdiv_place_by_critic(fdiv_job *job, const fdiv_events *events, size_t margin,
                                 fdiv_cut *cut);

/* The columns whose own events changed at the `level`, the clearest first. If none did, those of
 * the clearest other event that has columns. `columns` has room for `width`. */
fdiv_status fdiv_columns_of_cut(fdiv_job *job, const fdiv_events *events, size_t width,
                                fdiv_cut cut, double level, uint32_t *columns, size_t *count);

#endif
