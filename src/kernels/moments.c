/* The mean of x^k over [a, b] is h_k / (k + 1), with h_k = a^k + a^(k-1) b + ... + b^k. Unlike a
 * difference of integrals this cannot cancel, and it holds for a = b. */
#include "kernels/moments.h"

#include "kernels/vector.h"

typedef struct {
    vdouble a, b;
    vdouble share;            /* of the bin, within the range */
    vdouble ramp, ramp_slope; /* the bin's ramp, at x = 0 and as x grows by 1 */
} overlaps;

VECTOR_INLINE overlaps cut(const fdiv_stretch *stretch, size_t i)
{
    vdouble low = vsplat_double(stretch->low), high = vsplat_double(stretch->high);
    vdouble start = vload_double(stretch->q + i), end = vload_double(stretch->q + i + 1);
    vdouble a = vmin_double(vmax_double(start, low), high);
    vdouble b = vmin_double(vmax_double(end, low), high);
    vlong is_point = end <= start;
    vdouble per_width = 1 / vselect_double(is_point, vsplat_double(1), end - start);
    vdouble share = vselect_double(is_point, vsplat_double(1), (b - a) * per_width);
    double middle = (stretch->low + stretch->high) / 2, scale = 2 / (stretch->high - stretch->low);
    return (overlaps){(a - middle) * scale, (b - middle) * scale,
                      vkeep_first(share, stretch->count - i), (middle - start) * per_width,
                      (stretch->high - stretch->low) / 2 * per_width};
}

static void gather(const fdiv_stretch *stretch, double moments[FDIV_TERMS])
{
    vdouble sums[FDIV_TERMS] = {0};
    for (size_t i = 0; i < stretch->count; i += DOUBLE_LANES) {
        overlaps part = cut(stretch, i);
        vdouble power =
            part.share * (vload_double(stretch->p + i + 1) - vload_double(stretch->p + i));
        vdouble h = power;
        FDIV_UNROLL
        for (int k = 0; k < FDIV_TERMS; k++) {
            sums[k] += h;
            power *= part.a;
            h = h * part.b + power;
        }
    }
    vsum_each(sums, FDIV_TERMS);
    FDIV_UNROLL
    for (int k = 0; k < FDIV_TERMS; k += DOUBLE_LANES)
        sums[k / DOUBLE_LANES] *= 1 / (vlane_numbers_double() + (double)(k + 1));
    memcpy(moments, sums, FDIV_TERMS * sizeof *moments);
}

static void average(const fdiv_stretch *stretch, const double first[FDIV_TERMS],
                    const double second[FDIV_TERMS], fdiv_bin_means means)
{
    const fdiv_stretch own = *stretch; /* a copy, which no store can alias */
    double factors[3][FDIV_TERMS];
    FDIV_UNROLL
    for (int k = 0; k < FDIV_TERMS; k++) {
        double per_term = 1.0 / (k + 1);
        factors[0][k] = first[k] * per_term;
        factors[1][k] = second[k] * per_term;
        factors[2][k] = k ? second[k - 1] * per_term : 0;
    }
    for (size_t i = 0; i < own.count; i += DOUBLE_LANES) {
        overlaps part = cut(&own, i);
        vdouble power = part.share, h = power, one = {0}, other = {0}, times_x = {0};
        FDIV_UNROLL
        for (int k = 0; k < FDIV_TERMS; k++) {
            one += factors[0][k] * h;
            other += factors[1][k] * h;
            times_x += factors[2][k] * h;
            power *= part.a;
            h = h * part.b + power;
        }
        vstore_double(means.first + i, vload_double(means.first + i) + one);
        vstore_double(means.second + i, vload_double(means.second + i) + other);
        vstore_double(means.ramped + i, vload_double(means.ramped + i) + other * part.ramp +
                                            times_x * part.ramp_slope);
    }
}

static void add_rows(const double *rows, size_t length, const double weights[FDIV_TERMS],
                     double *sum)
{
    double own[FDIV_TERMS];
    memcpy(own, weights, sizeof own);
    for (size_t n = 0; n < length; n += DOUBLE_LANES) {
        vdouble halves[2] = {vload_double(sum + n)};
        FDIV_UNROLL
        for (int k = 0; k < FDIV_TERMS; k++)
            halves[k % 2] += own[k] * vload_double(rows + k * length + n);
        vstore_double(sum + n, halves[0] + halves[1]);
    }
}

static void dot_rows(const double *rows, size_t length, const double *with, double dots[FDIV_TERMS])
{
    vdouble sums[FDIV_TERMS] = {0};
    for (size_t n = 0; n < length; n += DOUBLE_LANES) {
        FDIV_UNROLL
        for (int k = 0; k < FDIV_TERMS; k++)
            sums[k] += vload_double(with + n) * vload_double(rows + k * length + n);
    }
    vsum_each(sums, FDIV_TERMS);
    memcpy(dots, sums, FDIV_TERMS * sizeof *dots);
}

const fdiv_moments_kernels FDIV_KERNELS(moments) = {gather, average, add_rows, dot_rows};
