/* One column as the estimate for two columns sees it: distinct values in order, and nested bins of
 * about equal weight that never part tied rows. */
#ifndef FDIV_INFORMATION_AXIS_H
#define FDIV_INFORMATION_AXIS_H

#include "information/pairing.h"

/* A column's distinct values, ascending, with missing last. A row's code is its value's place. */
typedef struct {
    uint32_t *of_row;
    double *values;
    size_t count;
    bool are_labels;
} fdiv_codes;

fdiv_status fdiv_codes_of(fdiv_job *job, const fdiv_pair *pair, size_t column, fdiv_codes *codes);

/* Each row's mid-rank, from 0 to 1, in that order. */
fdiv_status fdiv_mid_ranks(fdiv_job *job, const fdiv_pair *pair, size_t column, float *ranks);

/* The rows that a model is fitted to, unit after unit. */
typedef struct {
    size_t rows;
    uint32_t *codes[FDIV_VARIABLES];
    /* Both are NULL for independent rows of equal weight. */
    double *weights;
    uint32_t *units;
    double weight, square; /* the sum of the units' weights, and of their squares */
    double unit_size;      /* the mean over the rows */
    double column_effect;  /* the design effect of the more dependent column, weights aside */
    double design_effect;  /* that of a correlation of the columns, with the weights' */
} fdiv_fit_rows;

static inline double fdiv_fit_weight(const fdiv_fit_rows *rows, size_t i)
{
    return rows->weights ? rows->weights[i] : 1;
}

/* A value's bin at level b is first + (rank >> (32 - b)), so a level has up to 2^b bins of ranks.
 * Before them each atom, and the missing and the infinite values, has a bin of its own. */
typedef struct {
    uint32_t first, rank;
} fdiv_place;

static inline size_t fdiv_bin_at(fdiv_place place, size_t level)
{
    return place.first + (size_t)((uint64_t)place.rank >> (32 - level));
}

enum { FDIV_MOST_LEVELS = 21 };

typedef struct {
    double weight;
    double units; /* Kish's effective number of the units that make up the weight */
    double rows;  /* and of the rows */
} fdiv_margin_bin;

typedef struct {
    const fdiv_codes *codes;
    double *weights;    /* of each code */
    fdiv_place *places; /* likewise. Only the fitted rows decide them. */
    size_t atoms;
    double ranked;    /* the weight outside the atoms */
    size_t finest;    /* the last level */
    bool is_complete; /* there, each value has a bin of its own */
    fdiv_margin_bin *bins[FDIV_MOST_LEVELS];
    double digamma_sums[FDIV_MOST_LEVELS]; /* as fdiv_unit_tally_sum; only for rows with units */
} fdiv_axis;

static inline size_t fdiv_axis_bins(const fdiv_axis *axis, size_t level)
{
    return axis->atoms + ((size_t)1 << level);
}

static inline bool fdiv_is_ranked(const fdiv_axis *axis, size_t code)
{
    return axis->places[code].first == axis->atoms;
}

fdiv_status fdiv_axis_fit(fdiv_job *job, const fdiv_codes *codes, const fdiv_fit_rows *rows,
                          int variable, fdiv_axis *axis);

/* Makes an axis into one of `count` atoms, of which `bins` has each code's. */
fdiv_status fdiv_axis_regroup(fdiv_job *job, const fdiv_fit_rows *rows, int variable,
                              const uint32_t *bins, size_t count, fdiv_axis *axis);

/* The digamma function less the logarithm, for x of 1 or more, to 1e-4. The mean of ln N falls
 * short of the logarithm of N's mean by about this, at N's effective count. */
static inline double fdiv_digamma_less_log(double x)
{
    return -0.5 / x - x * x / ((12 * x * x + 1.2) * x * x - 0.25);
}

static inline double fdiv_weighted_digamma(double weight, double units)
{
    return weight * (log(weight) + fdiv_digamma_less_log(units));
}

/* Sums rows with weights and units by bin. A unit's rows must come together. */
typedef struct {
    double weight, square; /* of the units' weights in the bin */
    uint32_t units, last;  /* the latest unit's entry */
} fdiv_unit_tally_bin;

typedef struct {
    fdiv_unit_tally_bin *bins;
    struct {
        double weight;
        uint32_t bin, unit;
    } * entries; /* for each unit in each bin; there is room for one a row */
    size_t count;
} fdiv_unit_tally;

fdiv_status fdiv_unit_tally_new(fdiv_job *job, size_t bins, size_t rows, fdiv_unit_tally *tally);

static inline void fdiv_unit_tally_add(fdiv_unit_tally *tally, size_t bin, uint32_t unit,
                                       double weight)
{
    fdiv_unit_tally_bin *sums = &tally->bins[bin];
    if (sums->units == 0 || tally->entries[sums->last].unit != unit) {
        sums->units++;
        sums->last = (uint32_t)tally->count++;
        tally->entries[sums->last] = (__typeof__(*tally->entries)){0, (uint32_t)bin, unit};
    }
    double *own = &tally->entries[sums->last].weight;
    sums->weight += weight;
    sums->square += weight * (2 * *own + weight);
    *own += weight;
}

/* The counterpart of the sum of N psi(N): each unit's weight in a bin, times an estimate from the
 * other units of the logarithm of the bin's weight. It forgets the entries, and keeps the bins. */
double fdiv_unit_tally_sum(fdiv_unit_tally *tally);

#endif
