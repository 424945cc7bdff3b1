#include "base/sort.h"

#include "base/numeric.h"

#include <string.h>

enum { short_run = 16, window = 4, most_buckets = 2048, tries_by_value = 3 };

static void insertion_sort(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

/* Puts in order whatever lies within `window` places of its own, with no branch to mispredict. */
static void sift(double *values, size_t count)
{
    double held[window]; /* the largest so far, ascending */
    for (int k = 0; k < window; k++)
        held[k] = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double x = values[i], least = held[0] < x ? held[0] : x;
        for (int k = 0; k < window; k++) {
            double larger = held[k] > x ? held[k] : x;
            held[k] = k + 1 < window && held[k + 1] < larger ? held[k + 1] : larger;
        }
        values[i < window ? 0 : i - window] = least;
    }
    memcpy(values + count - window, held, sizeof held);
}

/* An integer that orders as the number does. */
static uint64_t ordinal(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? -bits : bits | (uint64_t)1 << 63;
}

/* Equal steps in value suit most data. Equal steps in ordinal suit the rest, and use up the 64 bits
 * in a few rounds whatever the data. */
typedef struct {
    double low, scale;
    uint64_t low_ordinal;
    int shift;
} bucketing;

static inline size_t bucket_of(const bucketing *by, double value)
{
    return by->scale > 0 ? (size_t)(int)((value - by->low) * by->scale)
                         : (ordinal(value) - by->low_ordinal) >> by->shift;
}

/* Leaves every value within `short_run` places of its own. */
static fdiv_status spread(fdiv_job *job, double *values, size_t count, double *scratch, int depth)
{
    double low = values[0], high = low;
    for (size_t i = 1; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    if (low == high)
        return FDIV_OK;
    size_t buckets = fdiv_min(2 * count, most_buckets);
    bucketing by = {low, ((double)buckets - 0.5) / (high - low), ordinal(low), 0};
    if (depth >= tries_by_value || !isnormal(by.scale)) {
        by.scale = 0;
        while ((ordinal(high) - by.low_ordinal) >> by.shift >= buckets)
            by.shift++;
    }

    uint32_t ends[most_buckets + 1];
    memset(ends, 0, (buckets + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[bucket_of(&by, values[i]) + 1]++;
    uint32_t fullest = 0;
    for (size_t b = 1; b <= buckets; b++) {
        fullest = ends[b] > fullest ? ends[b] : fullest;
        ends[b] += ends[b - 1];
    }
    for (size_t i = 0; i < count; i++)
        scratch[ends[bucket_of(&by, values[i])]++] = values[i];
    memcpy(values, scratch, count * sizeof *values);
    for (size_t b = 0, start = 0; fullest > short_run && b < buckets; start = ends[b++])
        if (ends[b] - start > short_run)
            FDIV_TRY(spread(job, values + start, ends[b] - start, scratch, depth + 1));
    return job && count > most_buckets ? fdiv_advance(job, 0) : FDIV_OK;
}

fdiv_status fdiv_sort_in_job(fdiv_job *job, double *values, size_t count, double *scratch)
{
    if (count > short_run)
        FDIV_TRY(spread(job, values, count, scratch, 0));
    if (count > window)
        sift(values, count);
    insertion_sort(values, count);
    return FDIV_OK;
}

void fdiv_sort(double *values, size_t count, double *scratch)
{
    (void)fdiv_sort_in_job(NULL, values, count, scratch);
}

/* A radix sort, from the lowest byte in which any keys differ. */
fdiv_status fdiv_sort_by_key(fdiv_job *job, const double *keys, uint32_t *order, size_t count)
{
    fdiv_arena mark = job->arena;
    uint32_t *spare = FDIV_NEW(job, uint32_t, count);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= ordinal(keys[order[i]]) ^ ordinal(keys[order[0]]);
    for (int shift = 0; shift < 64; shift += 8) {
        if ((varying >> shift & 0xff) == 0)
            continue;
        uint32_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(ordinal(keys[order[i]]) >> shift & 0xff) + 1]++;
        for (int byte = 0; byte < 256; byte++)
            starts[byte + 1] += starts[byte];
        for (size_t i = 0; i < count; i++)
            spare[starts[ordinal(keys[order[i]]) >> shift & 0xff]++] = order[i];
        memcpy(order, spare, count * sizeof *order);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
