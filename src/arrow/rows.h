/* Where a column's rows stand in an Arrow array's buffers. */
#ifndef FDIV_ARROW_ROWS_H
#define FDIV_ARROW_ROWS_H

#include "arrow/type.h"

#include <string.h>

/* An array, and where each row of a column stands in its buffers: at[row] + first, unless at[row]
 * is negative, for a null; or without `at`, first + row * step. */
typedef struct fdiv_arrow_rows {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    fdiv_arrow_type type;
    const int64_t *at;
    int64_t first, step;
    const struct fdiv_arrow_rows *ends; /* of intervals: the two children, by the same positions */
} fdiv_arrow_rows;

static inline bool fdiv_arrow_bit(const void *bitmap, int64_t position)
{
    return ((const uint8_t *)bitmap)[position / 8] >> position % 8 & 1;
}

/* NULL if the array has no nulls of its own. */
static inline const void *fdiv_arrow_validity(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->n_buffers > 0 ? array->buffers[0] : NULL;
}

/* Negative for a null. */
static inline int64_t fdiv_arrow_position(const fdiv_arrow_rows *rows, size_t row)
{
    int64_t position = !rows->at           ? rows->first + (int64_t)row * rows->step
                       : rows->at[row] < 0 ? -1
                                           : rows->first + rows->at[row];
    const void *validity = fdiv_arrow_validity(rows->array);
    return position < 0 || !validity || fdiv_arrow_bit(validity, position) ? position : -1;
}

/* An integer of up to 8 bytes, from a buffer that need not be aligned. */
static inline int64_t fdiv_arrow_integer(const void *buffer, int64_t position, int64_t size,
                                         bool is_unsigned)
{
    const char *at = (const char *)buffer + position * size;
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
    } value;
    switch (size) {
    case 1:
        return memcpy(&value, at, 1), is_unsigned ? (int64_t)(uint8_t)value.i8 : (int64_t)value.i8;
    case 2:
        return memcpy(&value, at, 2), is_unsigned ? (int64_t)(uint16_t)value.i16 : value.i16;
    case 4:
        return memcpy(&value, at, 4), is_unsigned ? (int64_t)(uint32_t)value.i32 : value.i32;
    default:
        return memcpy(&value, at, 8), value.i64;
    }
}

static inline const char *fdiv_arrow_value(const fdiv_arrow_rows *rows, int64_t position)
{
    return (const char *)rows->array->buffers[1] + position * rows->type.size;
}

#endif
