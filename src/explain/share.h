/* The share of the divergence that an explanation accounts for. With D(X) the default estimate on
 * the columns X, A the altered columns and S the selected ones, it is
 *
 *     1 - (D(all but A) - D(S)) / D(all).
 *
 * The estimates share their units, so the difference has a variance from their influences. */
#ifndef FDIV_EXPLAIN_SHARE_H
#define FDIV_EXPLAIN_SHARE_H

#include "divergence/divergence.h"
#include "explain/cover.h"
#include "inference/estimate.h"

typedef struct {
    const fdiv_column_set *altered, *selected;
    const fdiv_divergence *divergence;
    double confidence;
} fdiv_share_settings;

enum { FDIV_WHOLE_DIVERGENCE, FDIV_EXPLAINED_SHARE, FDIV_SHARE_ESTIMATES };

/* `log_ratios`, unless NULL, gets each row's held-out ln dP/dQ on all columns. */
fdiv_status fdiv_estimate_share(fdiv_job *job, const fdiv_pair *pair,
                                const fdiv_share_settings *settings,
                                fdiv_interval_estimate estimates[FDIV_SHARE_ESTIMATES],
                                float *log_ratios);

#endif
