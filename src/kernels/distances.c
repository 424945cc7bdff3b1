#include "kernels/distances.h"

#include "kernels/vector.h"

static void measure(fdiv_candidates candidates, const float *const queries[FDIV_QUERIES_AT_ONCE],
                    float *out)
{
    for (size_t i = 0; i < candidates.count; i += 2 * LANES) {
        vfloat sums[FDIV_QUERIES_AT_ONCE][2] = {0};
        const float *at = candidates.at + fdiv_place_of_feature(candidates.width, i, 0);
        for (size_t f = 0; f < candidates.width; f++, at += FDIV_DISTANCES_STEP) {
            FDIV_UNROLL
            for (size_t k = 0; k < FDIV_QUERIES_AT_ONCE; k++) {
                vfloat low = vload(at) - queries[k][f], high = vload(at + LANES) - queries[k][f];
                sums[k][0] += low * low;
                sums[k][1] += high * high;
            }
        }
        FDIV_UNROLL
        for (size_t k = 0; k < FDIV_QUERIES_AT_ONCE; k++) {
            vstore(out + k * candidates.count + i, sums[k][0]);
            vstore(out + k * candidates.count + i + LANES, sums[k][1]);
        }
    }
}

static size_t list_within(const float *squares, size_t count, float limit, uint32_t *places)
{
    size_t found = 0;
    for (uint32_t i = 0; i < count; i += LANES)
        for (unsigned bits = vmask_bits(vload(squares + i) <= limit); bits; bits &= bits - 1) {
            places[found] = i + (uint32_t)__builtin_ctz(bits);
            found += places[found] < count;
        }
    return found;
}

const fdiv_distances_kernels FDIV_KERNELS(distances) = {measure, list_within};
