#include "kernels/lags.h"

static void mark(const double *x, size_t words, double threshold, uint64_t *bits)
{
    for (size_t w = 0; w < words; w++) {
        uint64_t word = 0;
        for (uint64_t i = 0; i < FDIV_WORD_ROWS; i++)
            word |= (uint64_t)(x[w * FDIV_WORD_ROWS + i] > threshold) << i;
        bits[w] = word;
    }
}

static size_t count_changes(const uint64_t *bits, size_t words, size_t lag)
{
    size_t changes = 0, shift = lag % FDIV_WORD_ROWS;
    const uint64_t *later = bits + lag / FDIV_WORD_ROWS;
    for (size_t w = 0; w < words; w++)
        changes += (size_t)__builtin_popcountll(
            bits[w] ^ (later[w] >> shift | later[w + 1] << 1 << (FDIV_WORD_ROWS - 1 - shift)));
    return changes;
}

const fdiv_lags_kernels FDIV_KERNELS(lags) = {mark, count_changes};
