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

static void count_changes(const uint64_t *bits, size_t words, size_t lags, uint16_t *changes)
{
    size_t offsets = lags / FDIV_WORD_ROWS;
    uint64_t later[FDIV_MOST_WORDS] = {0};
    for (size_t shift = 0; shift < FDIV_WORD_ROWS; shift++) {
        for (size_t w = 0; w + 1 < words + offsets; w++)
            later[w] = bits[w] >> shift | bits[w + 1] << 1 << (FDIV_WORD_ROWS - 1 - shift);
        for (size_t offset = 0; offset < offsets; offset++) {
            int count = 0;
            for (size_t w = 0; w < words; w++)
                count += __builtin_popcountll(bits[w] ^ later[offset + w]);
            changes[offset * FDIV_WORD_ROWS + shift] = (uint16_t)count;
        }
    }
}

const fdiv_lags_kernels FDIV_KERNELS(lags) = {mark, count_changes};
