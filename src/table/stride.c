#include "table/stride.h"

#include "base/numeric.h"
#include "base/random.h"
#include "base/sort.h"
#include "kernels/lags.h"

enum { BITS = FDIV_WORD_ROWS, WORDS = FDIV_STRIDE_ROWS / BITS };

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

size_t fdiv_find_stride(fdiv_isa isa, const double *x, size_t count)
{
    const double clear = 4.5; /* standard deviations */
    size_t words = fdiv_min(count / BITS, WORDS),
           longest = fdiv_min(count / 16, FDIV_LONGEST_STRIDE);
    if (words < 2)
        return 1;
    uint64_t bits[WORDS + 1] = {0};
    double changes[FDIV_LONGEST_STRIDE + 1] = {0};
    const fdiv_lags_kernels *kernels = fdiv_lags_kernels_for(isa);
    kernels->mark(x, words, find_divide(x, count), bits);
    words -= fdiv_pieces(longest, BITS);
    double fewest = INFINITY, usual = 0;
    for (size_t lag = 1; lag <= longest; lag++) {
        changes[lag] = (double)kernels->count_changes(bits, words, lag);
        fewest = changes[lag] < fewest ? changes[lag] : fewest;
        usual += changes[lag];
    }
    usual /= (double)longest;
    double noise = sqrt(usual / 2);
    if (fewest >= fmin(usual, changes[1]) - clear * noise)
        return 1;
    size_t stride = 2; /* its multiples may do as well */
    while (changes[stride] > fewest + noise)
        stride++;
    return stride;
}
