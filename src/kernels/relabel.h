/* Counting rows under hundreds of relabellings at once, with one bit for each. */
#ifndef FDIV_KERNELS_RELABEL_H
#define FDIV_KERNELS_RELABEL_H

#include "kernels/dispatch.h"

#include <stddef.h>
#include <stdint.h>

/* A cache line holds one unit's labels under a run of splits. */
enum { FDIV_LABEL_BYTES = 64, FDIV_SPLIT_RUN = 8 * FDIV_LABEL_BYTES };

/* A set bit puts a unit in P. Unit 0 must be in Q under every split. */
typedef struct {
    uint8_t *bits; /* [run][unit][byte] */
    size_t units;
    size_t lanes; /* a multiple of FDIV_SPLIT_RUN */
} fdiv_labels;

static inline uint8_t *fdiv_label_byte(const fdiv_labels *labels, size_t split, size_t unit)
{
    size_t line = split / FDIV_SPLIT_RUN * labels->units + unit;
    return labels->bits + line * FDIV_LABEL_BYTES + split % FDIV_LABEL_BYTES;
}

static inline uint8_t fdiv_label_bit(size_t split)
{
    return (uint8_t)(1U << (split % FDIV_SPLIT_RUN / FDIV_LABEL_BYTES));
}

/* Units to count. With `partners`, a unit counts only if its partner is in P too. */
typedef struct {
    const uint16_t *units, *partners;
    size_t length;
} fdiv_roll;

typedef struct {
    /* Sets each lane of `counts` to how many that split puts in P, less `expected`, and takes the
     * same from `rest`. */
    void (*count)(const fdiv_labels *labels, const fdiv_roll *roll, float expected, float *counts,
                  float *rest);
    /* Fills the lines of up to 8,192 units with a run of random splits, one for each seed. */
    void (*deal)(uint8_t *bits, size_t units, size_t to_p, const uint64_t *seeds);
} fdiv_relabel_kernels;

FDIV_DECLARE_KERNELS(relabel)

#endif
