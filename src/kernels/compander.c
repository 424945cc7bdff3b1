#include "kernels/compander.h"

#include "kernels/vector.h"

/* Counts from the nearer end, by operations that each keep the order whatever their rounding. */
VECTOR_INLINE vint step_of(vfloat y, int32_t steps)
{
    float half = 0.5F * (float)steps - 0x1p-6F;
    vint from_end = vtruncate(half / (1 + vabs(y)));
    vint is_upper = y > 0;
    return (from_end ^ is_upper) + (is_upper & steps);
}

/* A float's bits are a piecewise linear logarithm. */
VECTOR_INLINE vint octave_step_of(vfloat y, int32_t steps, int32_t octaves)
{
    const int32_t one = 127 << 23;
    vfloat largest = (vfloat)((vint){0} + (one + (octaves << 23) - 1));
    vint from_centre =
        ((vint)vmin(1 + vabs(y), largest) - one) >>
        (23 - __builtin_ctz((unsigned)steps) + __builtin_ctz(2U * (unsigned)octaves));
    return steps / 2 + (from_centre ^ (y < 0));
}

VECTOR_INLINE vint quantise_doubles(const fdiv_compander *compander, const double *x)
{
    vfloat y = vnarrow((vload_double(x) - compander->centre) * compander->scale,
                       (vload_double(x + DOUBLE_LANES) - compander->centre) * compander->scale);
    vint is_number = vis_number(y);
    vint steps = octave_step_of(y, compander->steps, compander->octaves);
    return (steps & is_number) | (compander->steps & ~is_number);
}

static void quantise(const fdiv_compander *compander, const double *x, size_t count, int32_t *steps)
{
    const fdiv_compander own = *compander;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vstore_int(steps + i, quantise_doubles(&own, x + i));
    if (i < count) {
        double rest[LANES] = {0};
        memcpy(rest, x + i, (count - i) * sizeof *x);
        vstore_int(steps + i, quantise_doubles(&own, rest));
    }
}

VECTOR_INLINE vint quantise_vector(const fdiv_compander *compander, const float *x)
{
    return step_of((vload(x) - (float)compander->centre) * (float)compander->scale,
                   compander->steps);
}

static void quantise_floats(const fdiv_compander *compander, const float *x, size_t count,
                            int32_t *steps)
{
    const fdiv_compander own = *compander;
    for (size_t i = 0; i < count; i += LANES)
        vstore_int(steps + i, quantise_vector(&own, x + i));
}

/* Counting waits on memory and quantising on arithmetic, so each step does some of both. */
VECTOR_INLINE void tally_floats(const fdiv_compander *compander, const float *x, size_t count,
                                int32_t *steps, bool has_weights, uint32_t *counts,
                                const int64_t *weights, int64_t *sums)
{
    const fdiv_compander own = *compander;
    const size_t lead = 64;
    quantise_floats(compander, x, count < lead ? count : lead, steps);
    size_t i = 0;
    for (; i + lead < count; i += LANES) {
        vstore_int(steps + i + lead, quantise_vector(&own, x + i + lead));
        FDIV_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            if (has_weights)
                sums[steps[i + lane]] += weights[i + lane];
            else
                counts[steps[i + lane]]++;
    }
    for (; i < count; i++)
        if (has_weights)
            sums[steps[i]] += weights[i];
        else
            counts[steps[i]]++;
}

static void count_floats(const fdiv_compander *compander, const float *x, size_t count,
                         int32_t *steps, uint32_t *counts)
{
    tally_floats(compander, x, count, steps, false, counts, NULL, NULL);
}

static void weigh_floats(const fdiv_compander *compander, const float *x, size_t count,
                         int32_t *steps, const int64_t *weights, int64_t *sums)
{
    tally_floats(compander, x, count, steps, true, NULL, weights, sums);
}

/* The geometric mean comes from the mean of the bits. No outlier moves it much. */
VECTOR_INLINE fdiv_bell measure_about(const float *x, size_t count, float centre)
{
    const float floor = 1e-3F; /* keeps out zeros */
    const int spare = 6;       /* bits for the sum */
    _Static_assert(FDIV_BELL_VALUES <= 64, "the sum of the bits must fit");
    vint sums = {0};
    vfloat farthest = {0};
    for (int32_t i = 0; i < FDIV_BELL_VALUES; i += LANES) {
        vfloat distance =
            vkeep(vlane_numbers() + i < (int32_t)count, vabs(vload(x + i) - centre) + floor);
        sums += (vint)distance >> spare;
        farthest = vmax(distance, farthest);
    }
    uint32_t bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits += (uint32_t)sums[lane];
    bits = bits / (uint32_t)count << spare;
    fdiv_bell bell = {
        centre, 0,
        (float)vlargest_double(vmax_double(vwiden_low(farthest), vwiden_high(farthest)))};
    memcpy(&bell.typical, &bits, sizeof bits);
    return bell;
}

static fdiv_bell fit_bell(const float x[FDIV_BELL_VALUES], size_t count)
{
    float limit = 4 * measure_about(x, count, 0).typical;
    vfloat sum = {0};
    for (size_t i = 0; i < FDIV_BELL_VALUES; i += LANES)
        sum += vclamp(vload(x + i), -limit, limit);
    return measure_about(x, count, vsum(sum) / (float)count);
}

const fdiv_compander_kernels FDIV_KERNELS(compander) = {quantise, quantise_floats, count_floats,
                                                        weigh_floats, fit_bell};
