/* A one-dimensional view of two samples, reduced to ordered bins with a count from each. What works
 * on counts reads only this, whether the counts came from rows or from a profile. */
#ifndef FDIV_BINS_HISTOGRAM_H
#define FDIV_BINS_HISTOGRAM_H

#include "data/sorted.h"

typedef struct {
    size_t count;
    double
        *before[FDIV_SIDES]; /* count + 1 numbers each: the rows in earlier bins, or their weight */
    /* Over the bins that may hide an order, the largest of the smaller of the two shares. */
    double quantisation_error;
} fdiv_histogram;

static inline double fdiv_histogram_rows(const fdiv_histogram *histogram, int side)
{
    return histogram->before[side][histogram->count];
}

static inline double fdiv_histogram_in(const fdiv_histogram *histogram, int side, size_t bin)
{
    return histogram->before[side][bin + 1] - histogram->before[side][bin];
}

static inline void fdiv_histogram_append(fdiv_histogram *histogram, double p, double q)
{
    size_t at = histogram->count++;
    histogram->before[FDIV_P][at + 1] = histogram->before[FDIV_P][at] + p;
    histogram->before[FDIV_Q][at + 1] = histogram->before[FDIV_Q][at] + q;
}

/* No bins yet, and room for `capacity`. */
fdiv_status fdiv_histogram_new(fdiv_job *job, size_t capacity, fdiv_histogram *histogram);

/* Whether the two sides have the same share in every bin. */
bool fdiv_histogram_agree(const fdiv_histogram *histogram);

/* `numbers` gets each bin's new number; an empty one gets that of the next. */
void fdiv_histogram_drop_empty(fdiv_histogram *histogram, uint32_t *numbers);

/* The bins of sorted values, each array followed by a NaN. Up to `run` untied values of one side
 * in a row share a bin, which changes no rank histogram. `maxima`, if not NULL, gets each bin's
 * largest value. */
void fdiv_histogram_merge(const fdiv_sorted sorted[FDIV_SIDES], size_t run,
                          fdiv_histogram *histogram, double *maxima);

#endif
