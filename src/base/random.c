#include "base/random.h"

#include <math.h>

fdiv_random fdiv_random_stream(uint64_t seed, const char *purpose, uint64_t index)
{
    uint64_t key = fdiv_mix(seed);
    for (; *purpose; purpose++)
        key = fdiv_mix(key + (unsigned char)*purpose);
    return (fdiv_random){fdiv_mix(key + index)};
}

/* Stored profiles depend on it. */
uint64_t fdiv_hash(const char *text)
{
    return fdiv_random_stream(0, text, 0).state;
}

double fdiv_random_normal(fdiv_random *random)
{
    for (;;) { /* Marsaglia's polar method */
        double x = 2 * fdiv_random_uniform(random) - 1;
        double y = 2 * fdiv_random_uniform(random) - 1;
        double square = x * x + y * y;
        if (square < 1)
            return x * sqrt(-2 * log(square) / square);
    }
}

void fdiv_random_shuffle(fdiv_random *random, uint32_t *items, size_t count)
{
    for (; count > 1; count--) {
        size_t other = fdiv_random_below(random, count);
        uint32_t last = items[count - 1];
        items[count - 1] = items[other];
        items[other] = last;
    }
}

void fdiv_random_stratified(fdiv_random *random, size_t limit, uint32_t *picks, size_t count)
{
    for (size_t i = 0, start = 0; i < count; i++) {
        size_t end = (i + 1) * limit / count;
        picks[i] = (uint32_t)(start + fdiv_random_below(random, end - start));
        start = end;
    }
}
