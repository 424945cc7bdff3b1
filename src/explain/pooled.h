/* Both sides' rows in one table, P's first, as bins and as features. But for the two ends of the
 * range that the sides share, nothing here looks at which side a row is from. So any function of
 * these is a fair statistic for a test of the sides. */
#ifndef FDIV_EXPLAIN_POOLED_H
#define FDIV_EXPLAIN_POOLED_H

#include "base/decimals.h"
#include "bins/column.h"
#include "kernels/learning.h"

enum { FDIV_BYTE_BINS = 256, FDIV_MOST_LEVELS = 16 };
enum { FDIV_MOST_NEIGHBOURS = 32, FDIV_MOST_COLUMN_FEATURES = 16 };

typedef struct {
    const fdiv_column *column;
    size_t bins; /* the last is for missing values; labels go from common to rare */
    uint8_t *bin_of;
    fdiv_range ranges[FDIV_BYTE_BINS]; /* of a bin's values or codes; an empty bin's is reversed */
    size_t levels;                     /* a few merged bins, for tables of two columns */
    uint8_t *level_of;
    /* Of numbers: normal scores and, in a narrow table, their squares and the plain numbers. Of
     * categories: indicators of the commonest. Then an indicator of missing values, if any. */
    fdiv_span features;
    size_t responses; /* how many of the first features are worth predicting */
    uint32_t neighbours[FDIV_MOST_NEIGHBOURS]; /* the columns most correlated with it, in order */
} fdiv_pooled_column;

typedef struct {
    const fdiv_pair *pair;
    const fdiv_learning_kernels *kernels;
    fdiv_isa isa;
    size_t rows, width, neighbours;
    fdiv_pooled_column *columns;
    float *side;         /* as kernels/learning.h has it, in effective rows */
    float *ones;         /* 0 in the padding */
    double prior_logit;  /* ln(N / M), in effective rows */
    fdiv_tile features;  /* each of mean 0 and variance 1, or else 0; padded with zeros */
    float *correlations; /* of the features */
    uint32_t *column_of; /* each feature */
} fdiv_pooled;

fdiv_status fdiv_pool(fdiv_job *job, const fdiv_pair *pair, fdiv_pooled *pooled);

static inline int fdiv_pooled_side(const fdiv_pooled *pooled, size_t row)
{
    return row < pooled->pair->side[FDIV_P].rows ? FDIV_P : FDIV_Q;
}

/* A row's number within its side. */
static inline size_t fdiv_pooled_row(const fdiv_pooled *pooled, size_t row)
{
    size_t of_p = pooled->pair->side[FDIV_P].rows;
    return row < of_p ? row : row - of_p;
}

static inline const float *fdiv_leading_feature(const fdiv_pooled *pooled, size_t column)
{
    return fdiv_feature(pooled->features, pooled->columns[column].features.first);
}

static inline float fdiv_feature_correlation(const fdiv_pooled *pooled, size_t f, size_t g)
{
    return pooled->correlations[f * pooled->features.width + g];
}

/* The largest size of a correlation between the two columns' features. */
float fdiv_likeness(const fdiv_pooled *pooled, size_t a, size_t b);

/* Gives each row the number of decimals of its value. */
void fdiv_count_decimals(const fdiv_pooled *pooled, size_t column, uint8_t *decimals);

/* Puts `index` in its place among the `count` so far with the largest `keys`, of which `most` are
 * kept, and returns their new count. */
size_t fdiv_keep_largest(const float *keys, uint32_t index, uint32_t *kept, size_t count,
                         size_t most);

#endif
