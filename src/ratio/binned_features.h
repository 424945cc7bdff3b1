/* Features in bins, which every fold's decision tables share. */
#ifndef FDIV_RATIO_BINNED_FEATURES_H
#define FDIV_RATIO_BINNED_FEATURES_H

#include "ratio/features.h"

enum { FDIV_MOST_FEATURE_BINS = 256 };

typedef struct {
    uint32_t feature, bin_count;
    bool is_ordered;                      /* or else its values are labels */
    float maxima[FDIV_MOST_FEATURE_BINS]; /* the largest value of each bin but the last */
    uint8_t *bins;                        /* of each row */
} fdiv_binned_feature;

typedef struct {
    size_t count;
    fdiv_binned_feature *at;
} fdiv_binned_features;

/* Bins the inputs, with a category's code in place of its indicators. The edges come from those of
 * the first `fitted` rows whose `side` is not 0. */
fdiv_status fdiv_features_bin(fdiv_job *job, const fdiv_features *features, fdiv_tile rows,
                              const float *side, size_t fitted, fdiv_binned_features *binned);

#endif
