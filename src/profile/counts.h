/* What a profile knows of its rows. Adding two gives the same whatever the order. */
#ifndef FDIV_PROFILE_COUNTS_H
#define FDIV_PROFILE_COUNTS_H

#include "profile/frame.h"

typedef struct {
    const char *label;
    uint64_t rows;
} fdiv_extra;

/* A column's categories that the frame lacks. Past the limit, those of least hash keep their
 * names: no order of adding can change which those are. */
typedef struct {
    fdiv_extra *items; /* in that order */
    size_t count;
    uint64_t unnamed_rows;
} fdiv_extras;

enum { FDIV_MOST_EXTRAS = 1000 };
#define FDIV_MOST_PROFILE_ROWS (UINT64_C(1) << 52) /* counts stay exact as doubles */

/* Every row draws a lot, and the row sample holds those with the least. */
typedef struct {
    uint64_t lot;
    double *values;
} fdiv_kept_row;

typedef struct {
    uint64_t rows;
    size_t block; /* 0 until there were enough rows to tell */
    uint64_t *cells;
    const uint32_t *narrow; /* a batch has these for `cells`, which spares small batches a copy */
    fdiv_extras *extras;    /* for each column */
    fdiv_kept_row *kept;    /* by rising lot; their values follow each other in memory */
    size_t kept_count;
} fdiv_counts;

struct fdiv_profile {
    fdiv_frame *frame;
    fdiv_counts counts;
};

/* All 0. */
fdiv_status fdiv_counts_new(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts);

/* Gives a batch's counts their `cells`. */
fdiv_status fdiv_counts_widen(fdiv_job *job, const fdiv_frame *frame, fdiv_counts *counts);

/* The sum borrows nothing from the two. Only `b` may be a batch's. */
fdiv_status fdiv_counts_add(fdiv_job *job, const fdiv_frame *frame, const fdiv_counts *a,
                            const fdiv_counts *b, fdiv_counts *sum);

/* The order of a list of extras, as for qsort. */
int fdiv_extra_order(const void *left, const void *right);

/* Walks two lists of extras in step, and gives the next label's rows in each. */
const char *fdiv_extras_next(const fdiv_extras *lists[FDIV_SIDES], size_t at[FDIV_SIDES],
                             uint64_t rows[FDIV_SIDES]);

#endif
