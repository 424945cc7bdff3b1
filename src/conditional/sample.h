/* The rows that a conditional test looks at, both sides pooled, with their features. */
#ifndef FDIV_CONDITIONAL_SAMPLE_H
#define FDIV_CONDITIONAL_SAMPLE_H

#include "conditional/balance.h"
#include "features/map.h"

/* Arrays over the rows have P's first, and are padded with zeros up to `pitch`. */
typedef struct {
    const fdiv_pair *pair;
    size_t rows, pitch, units;
    double effective_rows;
    uint32_t *unit;    /* numbered from 0, among these rows */
    float *weight;     /* effective */
    float *propensity; /* e, the chance of P given X */
    float *variance;   /* the weight times e (1 - e) */
    fdiv_feature_map map;
    float *features;
} fdiv_pooled_sample;

/* How many rows of a side have features that fit in the memory allowed. */
size_t fdiv_most_pooled_rows(const fdiv_pair *pair);

/* The pair's rows that have weight, or a stratified sample of those, to bound time and memory. */
fdiv_status fdiv_bound_rows(fdiv_job *job, const fdiv_pair *pair, fdiv_pair *bounded,
                            bool *is_subsample);

fdiv_status fdiv_pool_sample(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                             fdiv_pooled_sample *sample);

/* The sample's given columns as the side Q of a pair, weighted by `variance`. P has no rows. */
fdiv_status fdiv_pool_given(fdiv_job *job, const fdiv_pooled_sample *sample, fdiv_pair *pooled);

static inline int fdiv_side_in(const fdiv_pooled_sample *sample, size_t i)
{
    return i >= sample->pair->side[FDIV_P].rows;
}

/* The i-th row's number within its side. */
static inline size_t fdiv_row_in(const fdiv_pooled_sample *sample, size_t i)
{
    return fdiv_side_in(sample, i) == FDIV_Q ? i - sample->pair->side[FDIV_P].rows : i;
}

static inline double fdiv_cell_in(const fdiv_pooled_sample *sample, size_t i, size_t column)
{
    return fdiv_value(sample->pair->side[fdiv_side_in(sample, i)].values[column],
                      fdiv_row_in(sample, i));
}

static inline const float *fdiv_feature_in(const fdiv_pooled_sample *sample, size_t feature)
{
    return sample->features + feature * sample->pitch;
}

/* How many features a column has, and the k-th of them; the flag of a missing value comes last. */
static inline size_t fdiv_count_features(const fdiv_column_map *column)
{
    return column->width + column->flags_missing;
}

static inline size_t fdiv_nth_feature(const fdiv_column_map *column, size_t k)
{
    return k < column->width ? column->first + k : column->flag;
}

#endif
