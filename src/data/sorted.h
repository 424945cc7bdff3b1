/* Order statistics of a subsample: quantiles, ties, atoms, and a robust centre and scale. */
#ifndef FDIV_DATA_SORTED_H
#define FDIV_DATA_SORTED_H

#include "data/pair.h"

/* Ascending values, which are finite unless they come from fdiv_sort_present. */
typedef struct {
    double *values;
    size_t count;
} fdiv_sorted;

/* Sorts the finite ones of `count` values in place. There must be room for as many again. */
fdiv_sorted fdiv_sort_finite(double *values, size_t count);

/* The same, but keeps infinities, and puts a NaN after the last value: that needs one more place.
 */
fdiv_sorted fdiv_sort_present(double *values, size_t count);

/* A column at the given rows of both sides, pooled. There is room for one more value. */
fdiv_status fdiv_sort_rows(fdiv_job *job, const fdiv_pair *pair, size_t column,
                           const fdiv_rows rows[FDIV_SIDES], fdiv_sorted *sorted);

/* The same for a stratified sample of up to `most` rows of each side. */
fdiv_status fdiv_sort_subsample(fdiv_job *job, const fdiv_pair *pair, size_t column,
                                const size_t most[FDIV_SIDES], fdiv_sorted *sorted);

/* The same, without a job, for up to `most` of `count` values. `room` holds twice `most`. */
fdiv_sorted fdiv_sort_few(const double *values, size_t count, size_t most, double *room);

/* For a share from 0 to below 1. It is 0 if there are no values. */
static inline double fdiv_quantile(fdiv_sorted sorted, double share)
{
    return sorted.count ? sorted.values[(size_t)(share * (double)sorted.count)] : 0;
}

/* The end of the run of values that equal the one at `first`. */
static inline size_t fdiv_end_of_ties(fdiv_sorted sorted, size_t first)
{
    size_t end = first + 1;
    while (end < sorted.count && sorted.values[end] == sorted.values[first])
        end++;
    return end;
}

size_t fdiv_count_distinct(fdiv_sorted sorted);

/* Whether a value that occurs `ties` times is an atom, for a purpose that ignores values with less
 * than this `share` of the rows. */
static inline bool fdiv_is_atom(fdiv_sorted sorted, size_t ties, double share)
{
    return ties >= 2 && (double)ties >= share * (double)sorted.count;
}

typedef struct {
    double centre, scale;
} fdiv_location_scale;

/* Two robust scales, each 1 for a standard normal and centred on the median. The interdecile range
 * ignores a tenth of each tail, and is 0 where most values tie. The mean deviation, winsorised at
 * 2.5 % of each tail, survives ties and is the more precise, but heavy tails widen it. Its limits
 * come from `sorted`, and its mean from `count` values, of which some may be NaN. */
fdiv_location_scale fdiv_robust_scale(fdiv_sorted sorted);
fdiv_location_scale fdiv_winsorised_scale(fdiv_sorted sorted, const double *values, size_t count);

/* How many of `count` ascending numbers are below x; all of them, for NaN. */
size_t fdiv_count_below(const double *ascending, size_t count, double x);

#endif
