/* Random streams keyed by seed, purpose and index, so that threads never change an answer. */
#ifndef FDIV_BASE_RANDOM_H
#define FDIV_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} fdiv_random;

fdiv_random fdiv_random_stream(uint64_t seed, const char *purpose, uint64_t index);

/* SplitMix64's finaliser: every bit of the result depends on every bit of `x`. */
static inline uint64_t fdiv_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

uint64_t fdiv_hash(const char *text);

static inline uint64_t fdiv_random_bits(fdiv_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return fdiv_mix(random->state);
}

/* Strictly between 0 and 1. */
static inline double fdiv_random_uniform(fdiv_random *random)
{
    return ((double)(int64_t)(fdiv_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline size_t fdiv_random_below(fdiv_random *random, size_t limit)
{
    __extension__ typedef unsigned __int128 wide;
    return (size_t)((wide)fdiv_random_bits(random) * limit >> 64);
}

double fdiv_random_normal(fdiv_random *random);

void fdiv_random_shuffle(fdiv_random *random, uint32_t *items, size_t count);

/* A stratified sample of `count` of the numbers below `limit`, ascending: one from each of as many
 * equal intervals, so that neither sorted nor periodic rows can bias the sample. */
void fdiv_random_stratified(fdiv_random *random, size_t limit, uint32_t *picks, size_t count);

#endif
