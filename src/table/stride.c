#include "table/stride.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"

enum { BITS = 64, WORDS = FDIV_STRIDE_ROWS / BITS };

/* A value that parts the rows about in half, with some above it unless nearly all are equal. */
static double find_divide(const double *x, size_t count)
{
    enum { PIVOTS = 15 };
    double pivots[PIVOTS], scratch[PIVOTS];
    size_t found = 0;
    for (size_t i = 0; i < PIVOTS; i++)
        found += !isnan(pivots[found] = x[fdiv_mix(i + 1) % count]);
    fdiv_sort(pivots, found, scratch);
    size_t middle = found / 2;
    while (middle > 0 && pivots[middle] == pivots[found - 1])
        middle--;
    return found ? pivots[middle] : 0;
}

/* How many rows lie on another side of the divide than the row `lag` further on. */
static double count_changes(const uint64_t *bits, size_t words, size_t lag)
{
    size_t changes = 0, shift = lag % BITS;
    const uint64_t *later = bits + lag / BITS;
    for (size_t w = 0; w < words; w++)
        changes += (size_t)__builtin_popcountll(
            bits[w] ^ (later[w] >> shift | later[w + 1] << 1 << (BITS - 1 - shift)));
    return (double)changes;
}

size_t fdiv_find_stride(const double *x, size_t count)
{
    const double clear = 4.5; /* standard deviations */
    size_t words = fdiv_min(count / BITS, WORDS),
           longest = fdiv_min(count / 16, FDIV_LONGEST_STRIDE);
    if (words < 2)
        return 1;
    uint64_t bits[WORDS + 1] = {0};
    double divide = find_divide(x, count), changes[FDIV_LONGEST_STRIDE + 1];
    for (size_t w = 0; w < words; w++)
        for (size_t i = 0; i < BITS; i++)
            bits[w] |= (uint64_t)(x[w * BITS + i] > divide) << i;
    words -= fdiv_pieces(longest, BITS);
    double fewest = INFINITY, usual = 0;
    for (size_t lag = 1; lag <= longest; lag++) {
        fewest = fmin(fewest, changes[lag] = count_changes(bits, words, lag));
        usual += changes[lag] / (double)longest;
    }
    double noise = sqrt(usual / 2);
    if (fewest >= fmin(usual, changes[1]) - clear * noise)
        return 1;
    size_t stride = 2; /* its multiples may do as well */
    while (changes[stride] > fewest + noise)
        stride++;
    return stride;
}
