#include "kernels/events.h"

#include "kernels/vector.h"

static void count(const fdiv_conjunctions *events, const uint64_t *bits, uint64_t mask,
                  float *counts)
{
    const uint32_t *first = events->first, *second = events->second;
    for (size_t i = 0, end = events->count; i < end; i++)
        counts[i] += (float)__builtin_popcountll(bits[first[i]] & bits[second[i]] & mask);
}

static size_t next_passing(const fdiv_event_screen *screen, size_t from)
{
    unsigned wanted = ~0U << from % LANES;
    for (size_t i = from - from % LANES; i < screen->count; i += LANES, wanted = ~0U) {
        vfloat excess = vload(screen->after + i) - vload(screen->before + i) -
                        screen->share * vload(screen->total + i);
        unsigned passed =
            wanted & vmask_bits(excess * excess * vload(screen->factor + i) >
                                screen->spread * (screen->least + vload(screen->penalty + i)));
        if (passed)
            return i + (size_t)__builtin_ctz(passed);
    }
    return screen->count;
}

const fdiv_events_kernels FDIV_KERNELS(events) = {count, next_passing};
