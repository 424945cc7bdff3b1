#include "kernels/missing.h"

#include "kernels/vector.h"

/* The mask of a double counts twice among 32-bit lanes. */
VECTOR_INLINE vint mask_nans(const char *at, size_t bytes, bool wide)
{
    vfloat x = {0};
    memcpy(&x, at, bytes);
    return wide ? (vint)((vdouble)x != (vdouble)x) : x != x; /* NOLINT(misc-redundant-expression) */
}

VECTOR_INLINE size_t count_nans(const char *numbers, size_t bytes, bool wide)
{
    vint counts = {0};
    size_t at = 0, total = 0;
    for (; at + 2 * sizeof counts <= bytes; at += 2 * sizeof counts)
        counts -= mask_nans(numbers + at, sizeof counts, wide) +
                  mask_nans(numbers + at + sizeof counts, sizeof counts, wide);
    for (; at < bytes; at += wide ? sizeof(double) : sizeof(float))
        counts -= mask_nans(numbers + at, wide ? sizeof(double) : sizeof(float), wide);
    for (int lane = 0; lane < LANES; lane++)
        total += (size_t)counts[lane];
    return wide ? total / 2 : total;
}

static size_t in_doubles(const char *numbers, size_t count)
{
    return count_nans(numbers, count * sizeof(double), true);
}

static size_t in_floats(const char *numbers, size_t count)
{
    return count_nans(numbers, count * sizeof(float), false);
}

const fdiv_missing_kernels FDIV_KERNELS(missing) = {in_doubles, in_floats};
