/* Counting rows under hundreds of permutations at once, with one bit for each, or under as many
 * patterns of signs. */
#ifndef FDIV_KERNELS_RELABEL_H
#define FDIV_KERNELS_RELABEL_H

#include "kernels/dispatch.h"

#include <stddef.h>
#include <stdint.h>

/* A cache line holds one group's labels under a run of permutations. */
enum { FDIV_LABEL_BYTES = 64, FDIV_PERMUTATION_RUN = 8 * FDIV_LABEL_BYTES };

/* A set bit puts a group in P. Group 0 must be in Q under every permutation. */
typedef struct {
    uint8_t *bits; /* [run][group][byte] */
    size_t groups;
    size_t lanes; /* a multiple of FDIV_PERMUTATION_RUN */
} fdiv_labels;

static inline uint8_t *fdiv_label_byte(const fdiv_labels *labels, size_t permutation, size_t group)
{
    size_t at = permutation / FDIV_PERMUTATION_RUN * labels->groups + group;
    return labels->bits + at * FDIV_LABEL_BYTES + permutation % FDIV_LABEL_BYTES;
}

static inline uint8_t fdiv_label_bit(size_t permutation)
{
    return (uint8_t)(1U << (permutation % FDIV_PERMUTATION_RUN / FDIV_LABEL_BYTES));
}

/* Groups to count. With `partners`, a group counts only if its partner is in P too. */
typedef struct {
    const uint16_t *groups, *partners;
    size_t length;
} fdiv_group_list;

typedef struct {
    /* Sets each lane of `counts` to how many that permutation puts in P, less `expected`, and takes
     * the same from `rest`. */
    void (*count)(const fdiv_labels *labels, const fdiv_group_list *list, float expected,
                  float *counts, float *rest);
    /* Fills the labels of up to 8,192 groups with a run of random permutations, one for each seed.
     */
    void (*draw)(uint8_t *bits, size_t groups, size_t to_p, const uint64_t *seeds);
    /* Multiplies x by `factor`, and returns its sum before that. */
    float (*rescale)(float *x, size_t lanes, float factor);
    /* The fast Walsh-Hadamard transform of y = factor x + share masses, in place: lane i becomes
     * the sum over k of y_k, negated where i & k has an odd number of bits. `lanes` is a power of
     * two, and at least FDIV_PERMUTATION_RUN. */
    void (*flip_signs)(float *x, size_t lanes, float factor, const float *masses, float share);
} fdiv_relabel_kernels;

FDIV_DECLARE_KERNELS(relabel)

#endif
