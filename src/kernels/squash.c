#include "kernels/squash.h"

#include "kernels/vector.h"

/* Counts from the nearer end, by operations that each keep the order whatever their rounding. */
VECTOR_INLINE vint bin_of(vfloat y, int32_t bins)
{
    float half = 0.5F * (float)bins - 0x1p-6F;
    vint from_end = vtruncate(half / (1 + vabs(y)));
    vint is_upper = y > 0;
    return (from_end ^ is_upper) + (is_upper & bins);
}

VECTOR_INLINE vint bin_doubles(const fdiv_squash *squash, const double *x)
{
    vfloat y = vnarrow((vload_double(x) - squash->centre) * squash->scale,
                       (vload_double(x + DOUBLE_LANES) - squash->centre) * squash->scale);
    vint is_number = y == y; /* NOLINT(misc-redundant-expression) */
    return (bin_of(vkeep(is_number, y), squash->bins) & is_number) | (squash->bins & ~is_number);
}

static void bin(const fdiv_squash *squash, const double *x, size_t count, int32_t *bins)
{
    const fdiv_squash own = *squash;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vstore_int(bins + i, bin_doubles(&own, x + i));
    if (i < count) {
        double rest[LANES] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        vstore_int(bins + i, bin_doubles(&own, rest));
    }
}

VECTOR_INLINE void bin_floats(const fdiv_squash *squash, const float *x, size_t count,
                              int32_t *bins)
{
    float scale = (float)squash->scale, shift = (float)(squash->centre * squash->scale);
    int32_t bin_count = squash->bins;
    for (size_t i = 0; i < count; i += LANES)
        vstore_int(bins + i, bin_of(vload(x + i) * scale - shift, bin_count));
}

static void count_floats(const fdiv_squash *squash, const float *x, size_t count, uint32_t *counts)
{
    enum { run = 64 };
    int32_t bins[run];
    size_t i = 0;
    for (; i + run <= count; i += run) {
        bin_floats(squash, x + i, run, bins);
        __asm__("" : "+m"(bins)); /* loading each from memory beats picking it out of a vector */
        FDIV_UNROLL
        for (int k = 0; k < run; k++)
            counts[bins[k]]++;
    }
    bin_floats(squash, x + i, count - i, bins);
    for (size_t k = 0; k < count - i; k++)
        counts[bins[k]]++;
}

const fdiv_squash_kernels FDIV_KERNELS(squash) = {bin, bin_floats, count_floats};
