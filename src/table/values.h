/* One column's numbers, wherever and however the caller holds them. */
#ifndef FDIV_TABLE_VALUES_H
#define FDIV_TABLE_VALUES_H

#include "base/job.h"

#include <string.h>

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes, with no promise of alignment */
    fdiv_type type;
} fdiv_values;

static inline size_t fdiv_size_of(fdiv_type type)
{
    return type == FDIV_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double fdiv_value(fdiv_values values, size_t row)
{
    const char *at = values.data + (ptrdiff_t)row * values.stride;
    if (values.type == FDIV_FLOAT32) {
        float narrow = 0;
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    double wide = 0;
    memcpy(&wide, at, sizeof wide);
    return wide;
}

/* Rows picks[first], picks[first + 1], ... or, without picks, first, first + 1, ... */
typedef struct {
    const uint32_t *picks;
    size_t first, count;
} fdiv_rows;

static inline size_t fdiv_row_of(fdiv_rows rows, size_t i)
{
    return rows.picks ? rows.picks[rows.first + i] : rows.first + i;
}

/* Replaces a category column with a copy in which each code c is codes[c]. */
fdiv_status fdiv_values_recode(fdiv_job *job, const float *codes, size_t rows, fdiv_values *values);

/* Rows first to first + count - 1 as doubles: in place if they are held so, or else in `buffer`. */
const double *fdiv_values_read(fdiv_values values, size_t first, size_t count, double *buffer);

#endif
