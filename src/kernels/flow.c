#include "kernels/flow.h"

#include "kernels/vector.h"

static void count(float *values, size_t rows, size_t bins, uint32_t *counts)
{
    const float half = (float)bins / 2, last = (float)bins * (1 - 0x1p-23F);
    for (size_t i = 0; i < rows; i += LANES) {
        vfloat value = vload(values + i);
        vstore(values + i, vclamp(value / (FDIV_FLOW_KNEE + vabs(value)) * half + half, 0, last));
    }
    for (size_t i = 0; i < rows; i++)
        counts[(int)values[i]]++;
}

static void interpolate(float *positions, size_t rows, const float *at_edges)
{
    for (size_t i = 0; i < rows; i += LANES) {
        vfloat position = vload(positions + i);
        vint bin = vtruncate(position);
        vfloat low = vgather(at_edges, bin), high = vgather(at_edges + 1, bin);
        vstore(positions + i, low + (position - vfrom_int(bin)) * (high - low));
    }
}

/* The noise is triangular, from the two halves of a hash; over many steps it adds up to normal. */
static void move(float *values, const float *moves, size_t rows, float noise, uint32_t key)
{
    const float scale = noise * 2.44948974F / 0x1p16F; /* the root of 6 */
    for (size_t i = 0; i < rows; i += LANES) {
        vuint bits = ((vuint)vlane_numbers() + (uint32_t)i) * 0x9e3779b9U ^ key;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        bits ^= bits >> 16;
        vfloat triangular = vfrom_int((vint)(bits >> 16) - (vint)(bits & 0xffff));
        vstore(values + i, vload(values + i) + vload(moves + i) + scale * triangular);
    }
}

static void place_within(const double *at_edges, const int32_t *bin_of, size_t count, double *ranks)
{
    for (size_t i = 0; i < count; i += DOUBLE_LANES) {
        vdouble low = vgather_double(at_edges, bin_of + i),
                high = vgather_double(at_edges + 1, bin_of + i);
        vstore_double(ranks + i,
                      vclamp_double((vload_double(ranks + i) - low) / (high - low), 0, 1));
    }
}

/* The outermost bins have no end, so they are given one. */
VECTOR_INLINE vdouble value_at(vdouble position, double per_bin)
{
    vdouble squashed = position * per_bin - 1;
    return (double)FDIV_FLOW_KNEE * squashed /
           (1 - vclamp_double(vabs_double(squashed), 0, 1 - per_bin / 2));
}

static void find_moves(size_t bins, size_t first, size_t count, const int32_t *bin_of,
                       const double *within, float *moves)
{
    const double per_bin = 2 / (double)bins;
    for (size_t i = 0; i < count; i += DOUBLE_LANES) {
        vuint_half bin;
        memcpy(&bin, bin_of + i, sizeof bin);
        vdouble from = value_at(vlane_numbers_double() + (double)(int32_t)(first + i), per_bin);
        vdouble to = value_at(vfrom_unsigned(bin) + vload_double(within + i), per_bin);
        vdouble cap = 2 + vabs_double(from) / 2; /* limits the effect of an outlier in the target */
        vfloat_half move =
            __builtin_convertvector(vmin_double(vmax_double(to - from, -cap), cap), vfloat_half);
        memcpy(moves + first + i, &move, sizeof move);
    }
}

/* A step is as long as the basis's variance at the rank allows, and goes no farther than its
 * deviation, however steep f is. */
static void descend(const fdiv_descent *descent, double *ranks)
{
    const fdiv_descent d = *descent;
    const double margin = 1e-6, step_factor = 2, per_order = 1 / d.order;
    for (size_t l = 0; l < d.count; l += DOUBLE_LANES) {
        vdouble u = vload_double(ranks + l), variance = (u * (1 - u) + per_order / 4) * per_order;
        vdouble rate = variance * (step_factor / d.curvature), limit = vsqrt_double(variance);
        vdouble move = rate *
                       (d.size * vload_double(d.slopes + l) + u - vload_double(d.starts + l)) /
                       (d.size + rate);
        vstore_double(ranks + l, vclamp_double(u - vmin_double(vmax_double(move, -limit), limit),
                                               margin, 1 - margin));
    }
}

const fdiv_flow_kernels FDIV_KERNELS(flow) = {count,        interpolate, move,
                                              place_within, find_moves,  descend};
