/* Evidence that adds up over windows: a self-starting CUSUM of Bayes factors (Page, 1954; Pollak
 * and Siegmund, 1991), mixed over the scores.
 *
 * For each window k at which a change may have begun, a score's mean since k is held against its
 * mean in the reference and the windows before k. So the reference's sampling error counts once.
 * With z that difference over its standard error, a normal prior on the change gives
 *
 *     B = exp(z^2 g / (2 (1 + g))) / sqrt(1 + g),
 *
 * where g is the prior's variance over that of the difference. The evidence is the largest over k
 * of the scores' prior-weighted mean B. For normal scores of known variance each B is a martingale,
 * so the evidence takes a mean of at least A windows to reach A.
 *
 * Memory is bounded, since earlier windows are joined into ever longer runs. */
#ifndef FDIV_MONITOR_EVIDENCE_H
#define FDIV_MONITOR_EVIDENCE_H

#include "monitor/baseline.h"

enum { FDIV_MOST_RUNS = 14 };

/* Some consecutive windows. */
typedef struct {
    double first, start; /* the first one's number and start */
    double windows;
    double rows, squares; /* the sums of the windows' rows, and of their squares */
    double shortness;     /* the sum of those squares, each times its window's shortness */
} fdiv_window_run;

/* The windows since the last alarm, oldest first. The last run is always one window. */
typedef struct {
    size_t count;
    fdiv_window_run runs[FDIV_MOST_RUNS];
    float *sums; /* for each run, the baseline's `size` sums and as many variances */
} fdiv_window_runs;

/* Appends a window, and returns its sums and then its variances, as zeros. */
float *fdiv_add_window(const fdiv_baseline *baseline, fdiv_window_run window,
                       fdiv_window_runs *runs);

typedef struct {
    double evidence; /* its logarithm */
    size_t run;      /* at which the change most likely began */
} fdiv_change;

/* Also fills each view's part of the evidence, as a logarithm. */
fdiv_status fdiv_weigh_evidence(fdiv_job *job, const fdiv_baseline *baseline,
                                const fdiv_window_runs *runs, double *of_view, fdiv_change *change);

/* Marks the columns of the views whose evidence reaches `least`, with 1 plus the kind of the first
 * such view. A view of several columns names none if one of them is named already. */
fdiv_status fdiv_name_columns(fdiv_job *job, const fdiv_baseline *baseline, const double *of_view,
                              double least, uint8_t *marks);

#endif
