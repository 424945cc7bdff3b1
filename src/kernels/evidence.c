#include "kernels/evidence.h"

#include "kernels/functions.h"
#include "kernels/vector.h"

#include <math.h>

VECTOR_INLINE vint is_permutation(size_t first, size_t permutations)
{
    return vlane_numbers() < (int32_t)(permutations - first);
}

typedef struct {
    float mean, variance;
} moments;

/* Sums are about the last permutation's value, which keeps the variance's digits. */
static moments moments_of(const float *x, size_t permutations)
{
    enum { CHAINS = 4 }; /* of additions, which do not wait for each other */
    vfloat sums[CHAINS] = {0}, all_squares[CHAINS] = {0};
    size_t i = 0;
    for (; i + CHAINS * LANES <= permutations; i += CHAINS * LANES) {
        FDIV_UNROLL
        for (size_t k = 0; k < CHAINS; k++) {
            vfloat offset = vload(x + i + k * LANES) - x[permutations - 1];
            sums[k] += offset;
            all_squares[k] += offset * offset;
        }
    }
    vfloat sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    vfloat squares = (all_squares[0] + all_squares[1]) + (all_squares[2] + all_squares[3]);
    for (; i < permutations; i += LANES) {
        vfloat offset = vkeep(is_permutation(i, permutations), vload(x + i) - x[permutations - 1]);
        sum += offset;
        squares += offset * offset;
    }
    float mean = vsum(sum) / (float)permutations;
    return (moments){x[permutations - 1] + mean,
                     fmaxf(vsum(squares) / (float)permutations - mean * mean, 0)};
}

VECTOR_INLINE void add_fixed_point(double *sums, vfloat amount)
{
    vfloat whole = (amount * (float)FDIV_FIXED_POINT + 0x1p23F) - 0x1p23F;
    vstore_double(sums, vload_double(sums) + vwiden_low(whole));
    vstore_double(sums + DOUBLE_LANES, vload_double(sums + DOUBLE_LANES) + vwiden_high(whole));
}

static void take_roots(const fdiv_statistic *statistic, size_t permutations, float *roots)
{
    const fdiv_statistic s = *statistic;
    float weight = sqrtf(s.weights[0]);
    for (size_t i = 0; s.count == 1 && i < permutations; i += LANES)
        vstore(roots + i, weight * vabs(vload(s.scores + i)));
    for (size_t i = 0; s.count > 1 && i < permutations; i += FDIV_MAX_LANES) {
        vfloat sums[FDIV_MAX_LANES / LANES] = {0};
        for (size_t k = 0; k < s.count; k++) {
            FDIV_UNROLL
            for (size_t v = 0; v < FDIV_MAX_LANES / LANES; v++) {
                vfloat score = vload(s.scores + k * s.pitch + i + v * LANES);
                sums[v] += s.weights[k] * score * score;
            }
        }
        FDIV_UNROLL
        for (size_t v = 0; v < FDIV_MAX_LANES / LANES; v++)
            vstore(roots + i + v * LANES, vsqrt(sums[v]));
    }
}

/* 2^x within 6 %, by writing x into a float's exponent. Evidence needs no more. */
VECTOR_INLINE vfloat rough_power(vfloat x)
{
    return (vfloat)vtruncate(x * 0x1p23F + 127 * 0x1p23F);
}

static float add(const fdiv_statistic *statistic, size_t permutations, float *scratch,
                 double *maxima, double *sums)
{
    const float most_bits = 32; /* thousands of such terms still add up exactly */
    take_roots(statistic, permutations, scratch);
    moments root = moments_of(scratch, permutations);
    /* A single score is centred on 0, and a sum of many squares on its mean. Extra variance moves
     * that mean too. */
    float square = root.mean * root.mean + root.variance;
    scratch[0] *= fdiv_shrinkage((fdiv_shortfall){0, statistic->shortfall.extra}, square);
    float lead = fmaxf(scratch[0] - (statistic->count > 1 ? root.mean : 0), 0);
    scratch[0] -=
        lead * (1 - fdiv_shrinkage((fdiv_shortfall){statistic->shortfall.gain, 0}, square));
    float variance = root.variance + statistic->floor, precision = 1 / sqrtf(variance);
    float scale = precision / (2 * sqrtf(root.mean * root.mean + variance));
    float rate = FDIV_STEEPNESS * (float)M_LOG2E * precision;
    for (size_t i = 0; i < permutations; i += LANES) {
        vfloat x = vload(scratch + i);
        add_fixed_point(maxima + i,
                        rough_power(vclamp((x - root.mean) * rate, -most_bits, most_bits)));
        add_fixed_point(sums + i, x * x * scale);
    }
    return (scratch[0] - root.mean) * precision;
}

VECTOR_INLINE vfloat load_narrow(const double *from)
{
    return vnarrow(vload_double(from), vload_double(from + DOUBLE_LANES));
}

static void score_max(const double *maxima, size_t count, size_t permutations, float *scores)
{
    float share = 1 / ((float)count * FDIV_FIXED_POINT);
    for (size_t i = 0; i < permutations; i += LANES)
        vstore(scores + i, vlog((load_narrow(maxima + i) + 1) * share) / FDIV_STEEPNESS);
}

static void score_sum(const double *sums, size_t permutations, float *scores)
{
    for (size_t i = 0; i < permutations; i += LANES)
        vstore(scores + i, vsqrt(load_narrow(sums + i)));
    moments root = moments_of(scores, permutations);
    float precision = 1 / sqrtf(root.variance + 1e-10F * root.mean * root.mean + 1e-10F);
    for (size_t i = 0; i < permutations; i += LANES)
        vstore(scores + i, (vload(scores + i) - root.mean) * precision);
}

/* By bisection, about the least value that at most `count` of x exceed. */
static float threshold_for(const float *x, size_t permutations, size_t count)
{
    float low = -64, high = 192;
    for (int round = 0; round < 18; round++) {
        float middle = (low + high) / 2;
        vint above = {0};
        for (size_t i = 0; i < permutations; i += LANES)
            above -= (vload(x + i) > middle) & is_permutation(i, permutations);
        *(vsum(vfrom_int(above)) > (float)count ? &low : &high) = middle;
    }
    return high;
}

static float add_reciprocal(float *scores, size_t permutations, float weight, float *total)
{
    const float least_scale = 0.05F, most_exponent = 70;
    size_t top = permutations > 80   ? permutations / 10
                 : permutations > 16 ? 8
                                     : (permutations + 1) / 2;
    for (size_t i = 0; i < permutations; i += LANES)
        vstore(scores + i, vload(scores + i) * vabs(vload(scores + i)));
    float threshold = threshold_for(scores, permutations, top);
    vfloat excess = {0};
    for (size_t i = 0; i < permutations; i += LANES)
        excess +=
            vkeep(is_permutation(i, permutations), vmax(vload(scores + i) - threshold, vsplat(0)));
    float rate = 1 / fmaxf(vsum(excess) / (float)top, least_scale);
    for (size_t i = 0; i < permutations; i += LANES) {
        vfloat exponent = vclamp((vload(scores + i) - threshold) * rate, -30, most_exponent);
        vstore(scores + i, (float)permutations / (float)top * vexp(exponent));
        vstore(total + i, vload(total + i) + weight * vload(scores + i));
    }
    return scores[0];
}

const fdiv_evidence_kernels FDIV_KERNELS(evidence) = {add, score_max, score_sum, add_reciprocal};
