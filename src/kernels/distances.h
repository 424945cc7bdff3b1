/* Squared Euclidean distances, from the differences themselves: by way of inner products, rounding
 * would swamp those of close rows. */
#ifndef FDIV_KERNELS_DISTANCES_H
#define FDIV_KERNELS_DISTANCES_H

#include "kernels/dispatch.h"

#include <stdint.h>

enum { FDIV_QUERIES_AT_ONCE = 4, FDIV_DISTANCES_STEP = 2 * FDIV_MAX_LANES };

/* In panels of FDIV_DISTANCES_STEP candidates, each read from end to end. The last is padded. */
typedef struct {
    const float *at;
    size_t width, count;
} fdiv_candidates;

static inline size_t fdiv_place_of_feature(size_t width, size_t candidate, size_t feature)
{
    size_t panel = candidate / FDIV_DISTANCES_STEP;
    return (panel * width + feature) * FDIV_DISTANCES_STEP + candidate % FDIV_DISTANCES_STEP;
}

typedef struct {
    /* out[k * count + i] is the squared distance from query k to candidate i. */
    void (*measure)(fdiv_candidates candidates, const float *const queries[FDIV_QUERIES_AT_ONCE],
                    float *out);
    /* Lists the places of the squares up to `limit`, and gives their number. Both arrays are padded
     * as the candidates are. */
    size_t (*list_within)(const float *squares, size_t count, float limit, uint32_t *places);
} fdiv_distances_kernels;

FDIV_DECLARE_KERNELS(distances)

#endif
