/* A table's rows as the learners see them. The map never looks at which side a row is from. */
#ifndef FDIV_RATIO_FEATURES_H
#define FDIV_RATIO_FEATURES_H

#include "features/map.h"
#include "features/normal_scores.h"
#include "kernels/learning.h"

enum {
    FDIV_TILE = 256,      /* the most rows that are mapped or scored in one call */
    FDIV_FEW_NUMBERS = 16 /* more than these get principal components, and no raw copies */
};

typedef struct {
    size_t first, count;
} fdiv_span;

/* The groups of features, in the order in which they are stored. */
typedef struct {
    fdiv_span numbers;    /* tamed */
    fdiv_span indicators; /* of categories, missing values and atoms */
    fdiv_span radii;      /* how far the numbers are from their centre */
    fdiv_span principal;  /* components of the numbers that stand above noise, whitened */
    fdiv_span raw;        /* the numbers scaled linearly, if taming changed any */
    fdiv_span codes;      /* labels too many for indicators, as whole numbers; 0 if missing */
    size_t inputs;        /* the first four groups, which are all of about unit size */
    size_t count;
    size_t *code_limits; /* for each of `codes` */
    bool has_cells;      /* the last code stands for all of a row's categories together */
} fdiv_layout;

typedef struct {
    fdiv_layout layout;
    fdiv_encoding encoding;
    struct fdiv_column_features *columns;
    fdiv_taming radii[2];

    float *axes; /* a row of weights on the numbers for each principal component */
    float *axis_centres;
} fdiv_features;

/* Fits on the given rows of each side, and keeps all in the job's arena. A `split` above 0 says
 * that the sides differ only in how the columns before it go with the rest. */
fdiv_status fdiv_features_fit(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                              size_t split, fdiv_features *features);

/* Writes feature f of the i-th of up to FDIV_TILE rows to out[f * pitch + i]. There must be room,
 * and finite numbers, up to the next multiple of FDIV_MAX_LANES. */
void fdiv_features_map(const fdiv_features *features, fdiv_isa isa, const fdiv_table *table,
                       fdiv_rows rows, float *out, size_t pitch);

static inline fdiv_tile fdiv_tile_span(fdiv_tile tile, fdiv_span span)
{
    return (fdiv_tile){tile.at + span.first * tile.pitch, tile.pitch, span.count, tile.count};
}

/* Up to FDIV_TILE rows from `first`. */
static inline fdiv_tile fdiv_tile_from(fdiv_tile tile, size_t first)
{
    size_t left = tile.count - first;
    return (fdiv_tile){tile.at + first, tile.pitch, tile.width,
                       left < FDIV_TILE ? left : FDIV_TILE};
}

static inline const float *fdiv_feature(fdiv_tile tile, size_t feature)
{
    return tile.at + feature * tile.pitch;
}

#endif
