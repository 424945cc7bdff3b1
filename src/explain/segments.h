/* Segments: short rules for the rows where the change is. They are found on half of the units, and
 * measured and confirmed on the other half. */
#ifndef FDIV_EXPLAIN_SEGMENTS_H
#define FDIV_EXPLAIN_SEGMENTS_H

#include "explain/cover.h"
#include "explain/rule.h"

enum { FDIV_MOST_SEGMENTS = 3 };

typedef struct {
    fdiv_rule rule;
    double shares[FDIV_SIDES];
    double change; /* its share of the divergence, if it confines altered values; or else NaN */
} fdiv_segment;

typedef struct {
    size_t count;
    fdiv_segment items[FDIV_MOST_SEGMENTS];
} fdiv_segments;

/* Adds a segment, by the other columns, that holds most of the change in the `altered` ones, if
 * there is one. With r the held-out density ratio, a row's part in the change is (r - 1) / (r + 1)
 * in P and minus that in Q: its mean is the triangular discrimination. `log_ratios` is changed. */
fdiv_status fdiv_confine_change(fdiv_job *job, const fdiv_pooled *pooled,
                                const fdiv_column_set *altered, float *log_ratios, double level,
                                fdiv_segments *segments);

/* Adds segments, by the `selected` columns, whose share of the rows changed. Each is sought outside
 * the earlier ones. With NULL for the columns, it adds one segment that grew, by any. */
fdiv_status fdiv_find_segments(fdiv_job *job, const fdiv_pooled *pooled, const bool *selected,
                               double level, fdiv_segments *segments);

#endif
