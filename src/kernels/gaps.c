#include "kernels/gaps.h"

#include "kernels/vector.h"

/* The mask of a double counts twice among 32-bit lanes. */
VECTOR_INLINE vint mask_gaps(const char *at, size_t bytes, bool wide)
{
    vfloat x = {0};
    memcpy(&x, at, bytes);
    return wide ? (vint)((vdouble)x != (vdouble)x) : x != x; /* NOLINT(misc-redundant-expression) */
}

VECTOR_INLINE size_t count_gaps(const char *numbers, size_t bytes, bool wide)
{
    vint counts = {0};
    size_t at = 0, total = 0;
    for (; at + 2 * sizeof counts <= bytes; at += 2 * sizeof counts)
        counts -= mask_gaps(numbers + at, sizeof counts, wide) +
                  mask_gaps(numbers + at + sizeof counts, sizeof counts, wide);
    for (; at < bytes; at += wide ? sizeof(double) : sizeof(float))
        counts -= mask_gaps(numbers + at, wide ? sizeof(double) : sizeof(float), wide);
    for (int lane = 0; lane < LANES; lane++)
        total += (size_t)counts[lane];
    return wide ? total / 2 : total;
}

static size_t in_doubles(const char *numbers, size_t count)
{
    return count_gaps(numbers, count * sizeof(double), true);
}

static size_t in_floats(const char *numbers, size_t count)
{
    return count_gaps(numbers, count * sizeof(float), false);
}

const fdiv_gaps_kernels FDIV_KERNELS(gaps) = {in_doubles, in_floats};
