#include "data/autocorrelation.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "inference/tuning.h"

#include <float.h>

enum { MOST_ROWS = FDIV_AUTOCORRELATION_ROOM / 2, FEWEST_BATCHES = 8 };

void fdiv_bound_values(double *x, size_t count)
{
    enum { few = 64 };
    fdiv_location_scale fit = fdiv_robust_scale(fdiv_sort_few(x, count, few, (double[2 * few]){0}));
    double centre = fit.centre, spread = FDIV_TUNED(autocorrelation_range) * fit.scale + DBL_MIN;
    for (size_t i = 0; i < count; i++) {
        double offset = fdiv_clamp(x[i] - centre, -1e300, 1e300);
        x[i] = isnan(offset) ? -1 : offset / (fabs(offset) + spread);
    }
}

fdiv_autocorrelation fdiv_longer_of(fdiv_autocorrelation a, fdiv_autocorrelation b)
{
    return (fdiv_autocorrelation){fmax(a.time, b.time), fmax(a.reach, b.reach)};
}

fdiv_autocorrelation fdiv_by_batch_means(double *x, size_t count)
{
    double time = 1, share = 0, first_variance = 0;
    bool was_correlated = true;
    for (size_t batch = 1; count >= FEWEST_BATCHES; batch *= 2, count /= 2) {
        double mean = 0, variance = 0, covariance = 0;
        for (size_t i = 0; i < count; i++)
            mean += x[i];
        mean /= (double)count;
        for (size_t i = 0; i < count; i++) {
            variance += fdiv_square(x[i] - mean);
            covariance += i > 0 ? (x[i] - mean) * (x[i - 1] - mean) : 0;
        }
        if (!(variance > 0))
            break;
        double correlation = covariance / variance;
        bool is_correlated = correlation * sqrt((double)count) > FDIV_TUNED(autocorrelation_z);
        variance /= (double)(count - 1);
        first_variance = batch == 1 ? variance : first_variance;
        if (is_correlated || was_correlated)
            time = fmax(time,
                        (double)batch * variance / first_variance * (1 + 2 * fmax(correlation, 0)));
        if (is_correlated && was_correlated) /* one alone may be chance */
            share = fmax(share, correlation * variance / first_variance);
        was_correlated = is_correlated;
        for (size_t i = 0; i < count / 2; i++)
            x[i] = (x[2 * i] + x[2 * i + 1]) / 2;
    }
    return (fdiv_autocorrelation){time, share > 0 ? (time - 1) / share : 0};
}

/* Of every `step`-th row: the longer tau of the level and of the size, which may cluster alone.
 */
static fdiv_autocorrelation measure_at(fdiv_values values, fdiv_rows rows, size_t step,
                                       size_t offset, double *x)
{
    size_t count = fdiv_min(rows.count / step, MOST_ROWS);
    size_t first = (rows.count - count * step) / 2 + offset;
    double *sizes = x + count;
    for (size_t i = 0; i < count; i++)
        x[i] = fdiv_value(values, fdiv_row_of(rows, first + i * step));
    fdiv_bound_values(x, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = fabs(x[i]);
    return fdiv_longer_of(fdiv_by_batch_means(x, count), fdiv_by_batch_means(sizes, count));
}

/* The geometric mean over a few of the series, each of which may be short. */
static double measure_interleaved(fdiv_values values, fdiv_rows rows, size_t period,
                                  double *scratch)
{
    size_t tried = fdiv_min(period, 8);
    double logs = 0;
    for (size_t k = 0; k < tried; k++)
        logs += log(measure_at(values, rows, period, k * period / tried, scratch).time);
    return exp(logs / (double)tried);
}

fdiv_autocorrelation fdiv_measure_autocorrelation(fdiv_values values, fdiv_rows rows, size_t period,
                                                  double *scratch)
{
    double least = FDIV_TUNED(autocorrelation_least);
    if (period > 1) {
        double time = measure_interleaved(values, rows, period, scratch);
        return (fdiv_autocorrelation){time > least ? time * (double)period : 1, 0};
    }
    fdiv_autocorrelation near = measure_at(values, rows, 1, 0, scratch);
    size_t step = rows.count / MOST_ROWS;
    if (step <= 1)
        return near;
    /* A longer tau shows only across the whole table. */
    fdiv_autocorrelation far = measure_at(values, rows, step, 0, scratch);
    return far.time > least ? fdiv_longer_of(near, (fdiv_autocorrelation){far.time * (double)step,
                                                                          far.reach * (double)step})
                            : near;
}
