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

const fdiv_flow_kernels FDIV_KERNELS(flow) = {count, interpolate, move};
