#include "data/interleaving.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "inference/tuning.h"
#include "kernels/lags.h"

enum { BITS = FDIV_WORD_ROWS, WORDS = 2048 / BITS, LONGEST_PERIOD = 128 };

/* The median, or the next value below it if none lies above. */
static double find_threshold(const double *x, size_t count)
{
    enum { few = 15 };
    double room[2 * few];
    fdiv_sorted sorted = fdiv_sort_few(x, count, few, room);
    size_t middle = sorted.count / 2;
    while (middle > 0 && room[middle] == room[sorted.count - 1])
        middle--;
    return sorted.count ? room[middle] : 0;
}

size_t fdiv_find_period(fdiv_isa isa, const double *x, size_t count)
{

    size_t words = fdiv_min(count / BITS, WORDS),
           longest = fdiv_min(count / FDIV_FEWEST_PERIODS, LONGEST_PERIOD);
    if (words < 2)
        return 1;
    uint64_t bits[WORDS + 1] = {0};
    double changes[LONGEST_PERIOD + 1] = {0};
    const fdiv_lags_kernels *kernels = fdiv_lags_kernels_for(isa);
    kernels->mark(x, words, find_threshold(x, count), bits);
    words -= fdiv_pieces(longest, BITS);
    double fewest = INFINITY, usual = 0;
    for (size_t lag = 1; lag <= longest; lag++) {
        changes[lag] = (double)kernels->count_changes(bits, words, lag);
        fewest = changes[lag] < fewest ? changes[lag] : fewest;
        usual += changes[lag];
    }
    usual /= (double)longest;
    double noise = sqrt(usual / 2);
    if (fewest >= fmin(usual, changes[1]) - FDIV_TUNED(period_z) * noise)
        return 1;
    size_t period = 2; /* its multiples may do as well */
    while (changes[period] > fewest + noise)
        period++;
    return period;
}
