/* The scan statistic of circular binary segmentation (Olshen and others, 2004), over seeded
 * intervals (Kovacs and others, 2023): the G test of each event's share in each interval, against
 * its share in the rest of a segment. The p-value has a Bonferroni correction for both. */
#ifndef FDIV_CHANGES_SCAN_H
#define FDIV_CHANGES_SCAN_H

#include "changes/events.h"

/* Rows `from` to `to` - 1. */
typedef struct {
    size_t from, to;
} fdiv_row_span;

typedef struct {
    fdiv_row_span rows;
    size_t event;
    double log_pvalue; /* infinite if none is below the limit that was asked for */
} fdiv_scan_finding;

/* The segment gets its share of the table's level, so the p-values hold for all segments together.
 */
fdiv_status fdiv_scan(fdiv_job *job, const fdiv_events *events, fdiv_row_span segment, double level,
                      fdiv_scan_finding *found);

/* The logarithm of the chance that a log likelihood ratio with one degree of freedom is larger. */
double fdiv_log_tail(double log_likelihood_ratio);

#endif
