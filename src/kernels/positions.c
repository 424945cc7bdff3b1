#include "kernels/positions.h"

#include "kernels/vector.h"

static void locate(const float *x, size_t count, fdiv_even_bins even, uint16_t *bins)
{
    for (size_t i = 0; i < count; i += FDIV_MAX_LANES) {
        int32_t wide[FDIV_MAX_LANES];
        FDIV_UNROLL
        for (size_t k = 0; k < FDIV_MAX_LANES; k += LANES) {
            vfloat place = vmax(vload(x + i + k) + even.offset, vsplat(0));
            if (even.is_squared_distance)
                place = vsqrt(vsqrt(place));
            vstore_int(wide + k, vtruncate(vmin(place * even.scale, vsplat(FDIV_EVEN_BINS - 1))));
        }
        for (size_t k = 0; k < FDIV_MAX_LANES; k++)
            bins[i + k] = (uint16_t)wide[k];
    }
}

static void multiply(const int8_t *restrict a, const int8_t *restrict b, size_t count,
                     uint16_t *restrict bins)
{
    enum { middle = FDIV_EVEN_BINS / 2 * 32, most = FDIV_EVEN_BINS * 32 - 1 };
    for (size_t i = 0; i < count; i++) {
        int16_t place = (int16_t)(a[i] * b[i] + middle);
        bins[i] = (uint16_t)(place < 0 ? 0 : place > most ? most : place) / 32;
    }
}

static void cross(const uint8_t *restrict a, const uint8_t *restrict b, size_t count,
                  uint16_t levels, uint16_t *restrict bins)
{
    for (size_t i = 0; i < count; i++)
        bins[i] = (uint16_t)(a[i] * levels + b[i]);
}

enum { AT_ONCE = 4 }; /* candidates, so that their sums overlap in time */

/* Each lane is one row's search, with its nearest so far in order. */
VECTOR_INLINE void consider(vfloat best[FDIV_NEIGHBOURS], vfloat squared, size_t candidate)
{
    vfloat entry = (vfloat)(((vint)squared & -FDIV_MOST_CANDIDATES) | (int32_t)candidate);
    entry = vselect(squared > 1e-12F, entry, vsplat(FDIV_NO_NEIGHBOUR));
    if (!vmask_bits(entry < best[FDIV_NEIGHBOURS - 1]))
        return;
    FDIV_UNROLL
    for (int k = FDIV_NEIGHBOURS - 1; k > 0; k--)
        best[k] = vmin(best[k], vmax(best[k - 1], entry));
    best[0] = vmin(best[0], entry);
}

static void find_nearest(const fdiv_points *points, float *nearest)
{
    const fdiv_points c = *points;
    for (size_t i = 0; i < c.count; i += LANES) {
        vfloat best[FDIV_NEIGHBOURS];
        for (int k = 0; k < FDIV_NEIGHBOURS; k++)
            best[k] = vsplat(FDIV_NO_NEIGHBOUR);
        for (size_t first = 0; first < c.count; first += AT_ONCE) {
            vfloat squared[AT_ONCE] = {0};
            for (const float *f = c.features; f < c.features + c.width * c.pitch; f += c.pitch) {
                FDIV_UNROLL
                for (size_t k = 0; k < AT_ONCE; k++) {
                    vfloat gap = vload(f + i) - f[first + k];
                    squared[k] += gap * gap;
                }
            }
            FDIV_UNROLL
            for (size_t k = 0; k < AT_ONCE; k++)
                if (first + k < c.count)
                    consider(best, squared[k], first + k);
        }
        for (size_t k = 0; k < FDIV_NEIGHBOURS; k++)
            vstore(nearest + k * c.pitch + i, best[k]);
    }
}

const fdiv_positions_kernels FDIV_KERNELS(positions) = {locate, multiply, cross, find_nearest};
