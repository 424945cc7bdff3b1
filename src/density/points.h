/* A copy of one side's rows for the density models, which change it in place. The rows stand in
 * random order, so the first few are a random subsample. */
#ifndef FDIV_DENSITY_POINTS_H
#define FDIV_DENSITY_POINTS_H

#include "data/sorted.h"
#include "features/latent.h"

typedef struct {
    double *values; /* column j of row i is at [j * pitch + i] */
    size_t width, count, pitch;
    /* These add up to the effective rows, and are 0 from `count` up to a whole number of vectors.
     */
    float *weights;
    uint32_t *units; /* numbered from 0, in the order of their first rows */
    double design_effect;
} fdiv_points;

static inline double *fdiv_points_column(const fdiv_points *points, size_t j)
{
    return points->values + j * points->pitch;
}

/* Up to `most` of the side's rows that have weight. */
fdiv_status fdiv_points_read(fdiv_job *job, const fdiv_pair *pair, int side, size_t most,
                             fdiv_points *points);

/* The first `most` rows, which borrow their values. */
fdiv_status fdiv_points_head(fdiv_job *job, const fdiv_points *points, size_t most,
                             fdiv_points *head);

/* The same rows, of which only half of the units have weight. Halves 2k and 2k + 1 are disjoint. */
fdiv_status fdiv_points_half(fdiv_job *job, const fdiv_points *points, size_t index,
                             fdiv_points *half);

/* Removes the rows whose weight is 0. */
void fdiv_points_compact(fdiv_points *points);

/* A rough centre and a positive scale for each column. */
void fdiv_points_scales(const fdiv_points *points, fdiv_location_scale *scales);

double fdiv_points_rows(const fdiv_points *points); /* effective ones */
size_t fdiv_points_units(const fdiv_points *points);

/* A number for each of some rows. */
typedef struct {
    const double *values;
    const float *weights;
    size_t count;
} fdiv_weighted;

static inline fdiv_weighted fdiv_weighted_column(const fdiv_points *points, size_t j)
{
    return (fdiv_weighted){fdiv_points_column(points, j), points->weights, points->count};
}

/* The rows, with each column centred and scaled. */
fdiv_status fdiv_standardise(fdiv_job *job, const fdiv_points *points,
                             const fdiv_location_scale *scales, fdiv_latent *rows);

/* The distribution of a number under the rows' weights. */
typedef struct {
    fdiv_sorted sorted; /* values of equal weight; a heavy row stands there several times */
    double rows;        /* effective ones */
} fdiv_distribution;

fdiv_status fdiv_distribution_of(fdiv_job *job, fdiv_weighted numbers, fdiv_distribution *found);

/* The weighted mean of a term for each row, and its cluster-robust variance. */
typedef struct {
    double mean, variance, freedom;
} fdiv_points_mean;

fdiv_status fdiv_mean_of_terms(fdiv_job *job, const fdiv_points *points, const double *terms,
                               fdiv_points_mean *found);

#endif
