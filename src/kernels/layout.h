/* Where a column's numbers lie in memory. */
#ifndef FDIV_KERNELS_LAYOUT_H
#define FDIV_KERNELS_LAYOUT_H

#include "fdiv.h"

typedef struct {
    const char *data;
    ptrdiff_t stride; /* in bytes, with no promise of alignment */
    fdiv_type type;
} fdiv_values;

static inline size_t fdiv_size_of(fdiv_type type)
{
    return type == FDIV_FLOAT32 ? sizeof(float) : sizeof(double);
}

/* Whether `other` lies `distance` columns after `first` in the rows of one matrix. */
static inline bool fdiv_lies_after(fdiv_values first, fdiv_values other, size_t distance)
{
    return other.type == first.type && other.stride == first.stride &&
           (uintptr_t)other.data - (uintptr_t)first.data == distance * fdiv_size_of(first.type);
}

#endif
