/* Direct summation of H(n), bin by bin. */
#include "base/numeric.h"
#include "rank/bernstein.h"

#include <float.h>

/* b(n, trials, u) for every n, stepping outward from the mode until it underflows. */
static void binomial(size_t trials, double u, double *b)
{
    memset(b, 0, (trials + 1) * sizeof *b);
    size_t mode = fdiv_min((size_t)(u * (double)(trials + 1)), trials), low = mode, high = mode;
    double sum = b[mode] = 1, odds = u / (1 - u);
    for (; high < trials && b[high] > DBL_MIN; high++)
        sum += b[high + 1] = b[high] * (odds * (double)(trials - high) / (double)(high + 1));
    for (; low > 0 && b[low] > DBL_MIN; low--)
        sum += b[low - 1] = b[low] * ((double)low / (odds * (double)(trials + 1 - low)));
    for (size_t n = low; n <= high; n++)
        b[n] /= sum;
}

/* (K + 1) times the integral of b(n, K) over [low, high] is how much more often a binomial of K + 1
 * trials exceeds n at `high` than at `low`. Summing from the nearer end keeps small tails. */
static void add_range(size_t order, double low, double high, double density, double *scratch,
                      double *ratios)
{
    double *at_low = scratch, *at_high = scratch + order + 2, tail = 0;
    binomial(order + 1, low, at_low);
    binomial(order + 1, high, at_high);
    size_t middle = (size_t)((low + high) / 2 * (double)(order + 1));
    for (size_t n = 0; n < middle; n++)
        ratios[n] += density * (tail += at_low[n] - at_high[n]);
    tail = 0;
    for (size_t n = order + 1; n > middle; n--)
        ratios[n - 1] += density * (tail += at_high[n] - at_low[n]);
}

fdiv_status fdiv_rank_histogram_directly(fdiv_job *job, size_t order, const fdiv_histogram *counts,
                                         double *ratios)
{
    fdiv_arena mark = job->arena;
    double *scratch = FDIV_NEW(job, double, 2 * (order + 2));
    memset(ratios, 0, (order + 1) * sizeof *ratios);
    const double *q = counts->before[FDIV_Q];
    double p_rows = fdiv_histogram_rows(counts, FDIV_P), q_rows = q[counts->count];
    for (size_t bin = 0; bin < counts->count; bin++) {
        double share = fdiv_histogram_in(counts, FDIV_P, bin) / p_rows;
        if (share > 0 && q[bin + 1] > q[bin]) {
            add_range(order, q[bin] / q_rows, q[bin + 1] / q_rows,
                      share * q_rows / (q[bin + 1] - q[bin]), scratch, ratios);
        } else if (share > 0) {
            binomial(order, q[bin] / q_rows, scratch);
            for (size_t n = 0; n <= order; n++)
                ratios[n] += share * (double)(order + 1) * scratch[n];
        }
        if (bin % 1024 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
