/* Two samples, either or both of which may be a profile, as counts in the frame's bins. */
#ifndef FDIV_PROFILE_COMPARE_H
#define FDIV_PROFILE_COMPARE_H

#include "bins/column.h"
#include "options/options.h"
#include "rank/view.h"

/* What a view's histogram does not say of its error. */
typedef struct {
    double design_effect[FDIV_SIDES]; /* weights aside */
    double freedom[FDIV_SIDES];       /* of those estimates; infinite for independent rows */
    /* The squared weights in earlier bins, as a histogram's `before`; NULL without weights. */
    double *squares[FDIV_SIDES];
} fdiv_view_noise;

/* Counts are sums of weights, which add up to a side's rows. Each column has units of its own,
 * whose `size` is its design effect. */
typedef struct {
    const char *labels[FDIV_SIDES];
    fdiv_units units; /* of all the rows that were counted, in the most dependent column */
    size_t width;
    fdiv_binned_column *columns;
    fdiv_views directions; /* none unless they are wanted and can be had */
    fdiv_view_noise *column_noise, *direction_noise;
    size_t (*missing)[FDIV_SIDES]; /* each column's missing cells */
    const fdiv_ignored *ignored;
    size_t ignored_count;
    size_t sample_rows[FDIV_SIDES]; /* a side's own rows, or those of its profile's row sample */
    const fdiv_pair *sample;        /* those rows; NULL if a side has none */
} fdiv_comparison;

typedef struct {
    bool wants_directions;
    bool finds_duplicates; /* among the rows of `sample` */
} fdiv_comparison_settings;

bool fdiv_has_profile(const fdiv_sample *p, const fdiv_sample *q);

/* For samples of which at least one is a profile. */
fdiv_status fdiv_compare_profiles(fdiv_job *job, const fdiv_sample *p, const fdiv_sample *q,
                                  const fdiv_options *options, fdiv_comparison_settings settings,
                                  fdiv_comparison *comparison);

#endif
