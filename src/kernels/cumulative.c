#include "kernels/cumulative.h"

#include "kernels/vector.h"

/* The rows in the bins from `first` on, and 0 from `end` on. */
VECTOR_INLINE vdouble rows_in(const double *before, size_t first, size_t end)
{
    return vkeep_first(vload_double(before + first + 1) - vload_double(before + first),
                       end - first);
}

static void accumulate(const uint32_t *counts, size_t bins, double scale, double *before)
{
    double total = 0;
    size_t b = 0;
    for (; b + DOUBLE_LANES <= bins; b += DOUBLE_LANES) {
        vuint_half some;
        memcpy(&some, counts + b, sizeof some);
        vdouble sums = vrunning_sum(vfrom_unsigned(some));
        vstore_double(before + b + 1, (total + sums) * scale);
        total += sums[DOUBLE_LANES - 1];
    }
    for (; b < bins; b++)
        before[b + 1] = (total += counts[b]) * scale;
}

static fdiv_worst_bins find_worst(const double *p, const double *q, size_t bins,
                                  const uint8_t *is_atom, double order)
{
    double per_p = 1 / p[bins], per_q = 1 / q[bins];
    vdouble crowding = {0}, overlap = {0};
    for (size_t b = 0; b + 1 < bins; b += DOUBLE_LANES) {
        vdouble of_p = rows_in(p, b, bins - 1) * per_p, of_q = rows_in(q, b, bins - 1) * per_q;
        for (size_t lane = 0; is_atom && lane < DOUBLE_LANES && b + lane < bins; lane++)
            if (is_atom[b + lane])
                of_p[lane] = 0;
        vdouble u = vload_double(q + b) * per_q + of_q / 2, both = of_p * of_q;
        crowding = vmax_double(both * both / (4 * (u * (1 - u) + 1 / order)), crowding);
        overlap = vmax_double(vmin_double(of_p, of_q), overlap);
    }
    return (fdiv_worst_bins){vlargest_double(crowding), vlargest_double(overlap)};
}

static size_t find_wide(const double *p, const double *q, size_t bins, size_t first, double order)
{
    double all = p[bins] + q[bins];
    for (size_t b = first; b < bins; b += DOUBLE_LANES) {
        vdouble low = vload_double(p + b) + vload_double(q + b);
        vdouble high = vload_double(p + b + 1) + vload_double(q + b + 1), rows = high - low;
        unsigned wide = vmask_bits(
            (vint)(16 * order * (rows - 1) * rows > (low + high) * (2 * all - low - high)));
        if (wide) {
            size_t found = b + (size_t)__builtin_ctz(wide) / 2;
            return found < bins ? found : bins;
        }
    }
    return bins;
}

static void sum_above(const double *before, size_t bins, const double *rise, double *within)
{
    double above = 0, per_row = 1 / before[bins];
    for (size_t run = (bins + DOUBLE_LANES - 1) / DOUBLE_LANES; run-- > 0;) {
        size_t b = run * DOUBLE_LANES;
        vdouble share = rows_in(before, b, bins) * per_row;
        vdouble sums = vrunning_sum(share * vload_double(rise + b));
        vstore_double(within + b,
                      above + (sums[DOUBLE_LANES - 1] - sums) + share * vload_double(within + b));
        above += sums[DOUBLE_LANES - 1];
    }
}

static double centre(const double *before, size_t bins, double *values)
{
    vdouble sum = {0}, squares = {0};
    for (size_t b = 0; b < bins; b += DOUBLE_LANES)
        sum += rows_in(before, b, bins) * vload_double(values + b);
    double mean = vsum_double(sum) / before[bins];
    for (size_t b = 0; b < bins; b += DOUBLE_LANES) {
        vdouble centred = vload_double(values + b) - mean;
        vstore_double(values + b, centred);
        squares += rows_in(before, b, bins) * centred * centred;
    }
    return vsum_double(squares) / before[bins];
}

static double add_to_rows(const double *values, const int32_t *bin_of, size_t count, double *sums)
{
    vdouble squares = {0};
    size_t i = 0;
    for (; i + DOUBLE_LANES <= count; i += DOUBLE_LANES) {
        vdouble x = vgather_double(values, bin_of + i);
        vstore_double(sums + i, vload_double(sums + i) + x);
        squares += x * x;
    }
    double total = vsum_double(squares);
    for (; i < count; i++) {
        sums[i] += values[bin_of[i]];
        total += values[bin_of[i]] * values[bin_of[i]];
    }
    return total;
}

const fdiv_cumulative_kernels FDIV_KERNELS(cumulative) = {accumulate, find_worst, find_wide,
                                                          sum_above,  centre,     add_to_rows};
