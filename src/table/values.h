/* One column's numbers, wherever and however the caller holds them. */
#ifndef FDIV_TABLE_VALUES_H
#define FDIV_TABLE_VALUES_H

#include "fdiv.h"

#include <string.h>

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes, with no promise of alignment */
    fdiv_type type;
} fdiv_values;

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

/* Rows first to first + count - 1 as doubles: in place if they are held so, or else in `buffer`. */
const double *fdiv_values_read(fdiv_values values, size_t first, size_t count, double *buffer);

#endif
