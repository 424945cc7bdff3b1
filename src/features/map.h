/* The map from rows to vectors of features, for the methods that see all columns at once. A column
 * of numbers gives its scaled value or its normal score, a column of categories one-hot features,
 * and a column with missing values an indicator of them. */
#ifndef FDIV_FEATURES_MAP_H
#define FDIV_FEATURES_MAP_H

#include "data/pair.h"
#include "features/normal_scores.h"

#include <float.h>

/* All but FDIV_SCALE_REFERENCE fit on both sides pooled, blind to which row is whose. */
typedef enum {
    FDIV_SCALE_ROBUST, /* median 0 and spread 1, whatever a few outliers do */
    /* Likewise, but by the whole stratified sample that a profile of Q would keep and a few rows of
     * P, so that such a profile gets nearly the same scales. */
    FDIV_SCALE_REFERENCE,
    FDIV_SCALE_COMMON, /* median 0 and one scale for all columns, which keeps their geometry */
    FDIV_SCALE_BOX,    /* linearly onto [0, 1] */
    /* The last two stay within FDIV_SCORE_LIMIT. */
    FDIV_SCALE_NEAR_NORMAL,  /* normal scores for a skewed or heavy-tailed column, or else robust */
    FDIV_SCALE_NORMAL_SCORES /* for every column */
} fdiv_scaling;

typedef struct {
    fdiv_scaling scaling;
    const fdiv_rows *rows; /* of each side, to fit the numbers on; NULL for a stratified sample */
    bool numbers_first;    /* or else each column's features lie together */
} fdiv_map_settings;

/* The commonest FDIV_OWN_ONE_HOT categories have a feature each, and rarer ones share the rest. */
enum { FDIV_OWN_ONE_HOT = 48, FDIV_MOST_ONE_HOT = 64 };

typedef struct {
    size_t first, width; /* its features, without the flag: one for a column of numbers */
    bool flags_missing;
    size_t flag;          /* the feature that indicates a missing value */
    uint8_t *one_hot;     /* for each category, its feature from `first`; NULL for numbers */
    double centre, scale; /* x becomes (x - centre) * scale; a missing x counts as the centre */

    /* Only the scalings with normal scores set these. `scale` is then 0 where most values tie. */
    fdiv_normal_scores *scores; /* these replace the linear map; NULL if they are not needed */
    bool is_skewed, has_modes, has_atom;
    double atom; /* a value far commoner than any other, such as the zero of an amount */
} fdiv_column_map;

/* Not 0, because an infinity must still stand out. */
#define FDIV_SCALE_OF_CONSTANT DBL_MIN

typedef struct {
    size_t columns, features;
    fdiv_column_map *column;
    double indicator; /* the value of a one-hot feature or a flag that is set */
    double limit;     /* no feature is larger in size */
    fdiv_isa isa;
} fdiv_feature_map;

fdiv_status fdiv_feature_map_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_map_settings settings,
                                 fdiv_feature_map *map);

/* Numbers the features: sets `features`, and each column's `first` and `flag`. */
void fdiv_feature_map_arrange(fdiv_feature_map *map, bool numbers_first);

/* Writes feature f of the i-th row to out[f * pitch + i]. The version in doubles is for linear
 * scalings only. */
void fdiv_map_rows(const fdiv_feature_map *map, const fdiv_table *table, fdiv_rows rows, float *out,
                   size_t pitch);
void fdiv_map_rows_double(const fdiv_feature_map *map, const fdiv_table *table, fdiv_rows rows,
                          double *out, size_t pitch);

#endif
