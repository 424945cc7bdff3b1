/* One column's numbers, wherever and however the caller holds them. */
#ifndef FDIV_DATA_VALUES_H
#define FDIV_DATA_VALUES_H

#include "base/job.h"
#include "kernels/layout.h"

#include <math.h>
#include <string.h>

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

/* A column of any length with no value. */
static inline fdiv_values fdiv_all_missing(void)
{
    static const float missing = NAN;
    return (fdiv_values){(const char *)&missing, 0, FDIV_FLOAT32};
}

/* Rows picks[first], picks[first + 1], ... or, without picks, first, first + 1, ... */
typedef struct {
    const uint32_t *picks;
    size_t first, count;
} fdiv_rows;

static inline fdiv_rows fdiv_all_rows(size_t count)
{
    return (fdiv_rows){NULL, 0, count};
}

/* Up to `most` of the rows, from the `first` of them on. */
static inline fdiv_rows fdiv_rows_from(fdiv_rows rows, size_t first, size_t most)
{
    size_t left = rows.count - first;
    return (fdiv_rows){rows.picks, rows.first + first, left < most ? left : most};
}

static inline size_t fdiv_row_of(fdiv_rows rows, size_t i)
{
    return rows.picks ? rows.picks[rows.first + i] : rows.first + i;
}

/* The value in the i-th of the rows. */
static inline double fdiv_value_at(fdiv_values values, fdiv_rows rows, size_t i)
{
    return fdiv_value(values, fdiv_row_of(rows, i));
}

/* Replaces a category column with a copy in which each code c is codes[c]. */
fdiv_status fdiv_values_recode(fdiv_job *job, const float *codes, size_t rows, fdiv_values *values);

/* Replaces the values with a copy of the given rows. */
fdiv_status fdiv_values_take(fdiv_job *job, fdiv_rows rows, fdiv_values *values);

/* The rows' values as doubles: in place if they are held so, or else in `buffer`. */
const double *fdiv_values_read(fdiv_values values, fdiv_rows rows, double *buffer);

/* Copies the rows' values to `out`, and returns the end of the copy. */
double *fdiv_values_copy(fdiv_values values, fdiv_rows rows, double *out);

#endif
