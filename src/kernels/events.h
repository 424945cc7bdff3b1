/* Counting events that have one bit for each row, and screening their counts. */
#ifndef FDIV_KERNELS_EVENTS_H
#define FDIV_KERNELS_EVENTS_H

#include "kernels/dispatch.h"

#include <stdint.h>

/* Event i is where the bits `first[i]` and `second[i]` are both set. */
typedef struct {
    const uint32_t *first, *second;
    size_t count;
} fdiv_conjunctions;

/* An event passes where (after - before - share total)^2 factor > spread (least + penalty). Each
 * array has `count` numbers, a multiple of FDIV_MAX_LANES. */
typedef struct {
    const float *before, *after, *total, *factor, *penalty;
    size_t count;
    float share, spread, least;
} fdiv_event_screen;

typedef struct {
    /* Adds to `counts` the rows of `mask` that each event has in one word of bits. */
    void (*count)(const fdiv_conjunctions *events, const uint64_t *bits, uint64_t mask,
                  float *counts);
    /* The first event from `from` on that passes, or else `count`. */
    size_t (*next_passing)(const fdiv_event_screen *screen, size_t from);
} fdiv_events_kernels;

FDIV_DECLARE_KERNELS(events)

#endif
