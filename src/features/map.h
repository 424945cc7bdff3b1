/* Rows as vectors of features, for the methods that see all columns at once. A number column gives
 * its scaled value, a category column one-hot features, and missing values an indicator. */
#ifndef FDIV_FEATURES_MAP_H
#define FDIV_FEATURES_MAP_H

#include "data/pair.h"

#include <float.h>

typedef enum {
    FDIV_SCALE_ROBUST,    /* median 0 and spread 1, whatever a few outliers do */
    FDIV_SCALE_REFERENCE, /* likewise, but mostly by Q, and precisely: see fdiv_encoding_fit */
    FDIV_SCALE_COMMON,    /* median 0 and one scale for all columns, which keeps their geometry */
    FDIV_SCALE_BOX        /* linearly onto [0, 1] */
} fdiv_scaling;

/* Rarer categories than the commonest FDIV_OWN_SLOTS share the other slots. */
enum { FDIV_OWN_SLOTS = 48, FDIV_MOST_SLOTS = 64 };

typedef struct {
    size_t first;         /* its first feature */
    size_t slots;         /* 1 for numbers */
    bool flags_missing;   /* an indicator follows the slots */
    double centre, scale; /* a number x becomes (x - centre) * scale, and a missing one 0 */
    uint8_t *slot_of;     /* for each category; NULL for numbers */
} fdiv_column_encoding;

/* Not 0, because an infinity must still stand out. */
#define FDIV_SCALE_OF_CONSTANT DBL_MIN

typedef struct {
    size_t columns, features;
    fdiv_column_encoding *column;
    double mark;  /* what a set indicator or slot holds */
    double limit; /* no feature is larger in size; at first only infinities and the like reach it */
    fdiv_isa isa;
} fdiv_encoding;

/* Fits on both sides pooled, so it knows nothing of which row is whose. FDIV_SCALE_REFERENCE alone
 * takes all of Q's scouts and a few of P's, so a profile of Q gets nearly the same scales. */
fdiv_status fdiv_encoding_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_scaling scaling,
                              fdiv_encoding *encoding);

/* Writes feature f of the i-th row to out[f * pitch + i]. */
void fdiv_encode(const fdiv_encoding *encoding, const fdiv_table *table, fdiv_rows rows, float *out,
                 size_t pitch);
void fdiv_encode_double(const fdiv_encoding *encoding, const fdiv_table *table, fdiv_rows rows,
                        double *out, size_t pitch);

#endif
