/* A table's rows as the learners see them: the output of the feature map, and features derived from
 * it. Only the choice of derived features and of relations looks at which side a row is from. */
#ifndef FDIV_RATIO_FEATURES_H
#define FDIV_RATIO_FEATURES_H

#include "features/derived.h"
#include "features/map.h"
#include "kernels/learning.h"
#include "ratio/relation_choice.h"

enum { FDIV_FEW_NUMBERS = 16 }; /* more than these get principal components, and no raw copies */
enum { FDIV_MOST_PRINCIPAL = 48 };

/* The groups of features, in the order in which they are stored. */
typedef struct {
    fdiv_span numbers;    /* near normal */
    fdiv_span indicators; /* of categories, missing values and atoms */
    fdiv_span norms;      /* normal scores of the numbers' squared norm: one, or X's and Y's */
    fdiv_span principal;  /* components of the numbers that stand above noise, whitened */
    fdiv_span derived;    /* from two numbers, or waves in one */
    fdiv_span residuals;  /* of tight relations among the numbers */
    fdiv_span raw;        /* numbers scaled linearly: a few with modes, or all if any has scores */
    fdiv_span codes;      /* labels too many for indicators, as whole numbers; 0 if missing */
    fdiv_span labels;     /* the other categories, likewise */
    size_t inputs;        /* the first six groups, which all stay within FDIV_SCORE_LIMIT */
    size_t count;
    size_t *code_limits;   /* for each of `codes` */
    bool has_crossed_code; /* the last code stands for the combination of a row's categories */
    fdiv_isa isa;          /* of the kernels that score rows */
} fdiv_layout;

typedef struct {
    fdiv_layout layout;
    fdiv_feature_map map;
    size_t x_width;
    bool has_few_modal;   /* columns, which alone have raw copies */
    size_t *label_counts; /* for each column */
    fdiv_normal_scores norms[2];
    float *axes, *axis_centres; /* principal component k is axes[k] . numbers - axis_centres[k] */
    fdiv_derived derived[FDIV_MOST_DERIVED];
    fdiv_relation relations[FDIV_MOST_RELATIONS];
} fdiv_features;

/* Fits on the given rows of each side, and keeps all in the job's arena. For mutual information,
 * X has the first `x_width` columns and Y the rest; otherwise `x_width` is 0. `unit_size`
 * is the largest design effect that the units can have. */
fdiv_status fdiv_features_fit(fdiv_job *job, const fdiv_pair *pair, const fdiv_rows *rows,
                              size_t x_width, double unit_size, fdiv_features *features);

/* Completes the layout from the map, the columns and the numbers of principal components,
 * derived features and relations. */
fdiv_status fdiv_features_arrange(fdiv_job *job, const fdiv_column *columns,
                                  fdiv_features *features);

/* Writes feature f of the i-th of up to FDIV_TILE rows to out[f * pitch + i]. `out` must extend,
 * with finite numbers, up to the next multiple of FDIV_MAX_LANES. */
void fdiv_features_compute(const fdiv_features *features, const fdiv_table *table, fdiv_rows rows,
                           float *out, size_t pitch);

#endif
