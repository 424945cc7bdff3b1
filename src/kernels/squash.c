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

/* A float's bits are a piecewise linear logarithm. */
VECTOR_INLINE vint octave_bin_of(vfloat y, int32_t bins, int32_t octaves)
{
    const int32_t one = 127 << 23;
    vfloat largest = (vfloat)((vint){0} + (one + (octaves << 23) - 1));
    vint from_centre = ((vint)vmin(1 + vabs(y), largest) - one) >>
                       (23 - __builtin_ctz((unsigned)bins) + __builtin_ctz(2U * (unsigned)octaves));
    return bins / 2 + (from_centre ^ (y < 0));
}

VECTOR_INLINE vint bin_doubles(const fdiv_squash *squash, const double *x)
{
    vfloat y = vnarrow((vload_double(x) - squash->centre) * squash->scale,
                       (vload_double(x + DOUBLE_LANES) - squash->centre) * squash->scale);
    vint is_number = vis_number(y);
    vint bins = octave_bin_of(y, squash->bins, squash->octaves);
    return (bins & is_number) | (squash->bins & ~is_number);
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

VECTOR_INLINE vint bin_vector(const fdiv_squash *squash, const float *x)
{
    return bin_of((vload(x) - (float)squash->centre) * (float)squash->scale, squash->bins);
}

static void bin_floats(const fdiv_squash *squash, const float *x, size_t count, int32_t *bins)
{
    const fdiv_squash own = *squash;
    for (size_t i = 0; i < count; i += LANES)
        vstore_int(bins + i, bin_vector(&own, x + i));
}

/* Counting waits on memory and binning on arithmetic, so each step does some of both. */
static void count_floats(const fdiv_squash *squash, const float *x, size_t count, int32_t *bins,
                         uint32_t *counts)
{
    const fdiv_squash own = *squash;
    const size_t lead = 64;
    bin_floats(squash, x, count < lead ? count : lead, bins);
    size_t i = 0;
    for (; i + lead < count; i += LANES) {
        vstore_int(bins + i + lead, bin_vector(&own, x + i + lead));
        FDIV_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            counts[bins[i + lane]]++;
    }
    for (; i < count; i++)
        counts[bins[i]]++;
}

const fdiv_squash_kernels FDIV_KERNELS(squash) = {bin, bin_floats, count_floats};
