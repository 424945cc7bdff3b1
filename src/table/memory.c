#include "table/memory.h"

#include "base/numeric.h"
#include "base/sort.h"

#include <float.h>

enum { MOST_ROWS = FDIV_MEMORY_ROOM / 2, FEWEST_RUNS = 8 };

static const double noticeable = 1.5; /* a memory beyond what noise gives */

/* Maps values into [-1, 1] around their median, so that no outlier rules the variance. */
static void squash(double *x, size_t count)
{
    enum { PIVOTS = 64 };
    double pivots[PIVOTS], scratch[PIVOTS];
    size_t found = 0;
    for (size_t i = 0; i < PIVOTS; i++)
        found += isfinite(pivots[found] = x[i * count / PIVOTS]) != 0;
    fdiv_sort(pivots, found, scratch);
    double centre = found ? pivots[found / 2] : 0;
    double spread = found ? pivots[found * 7 / 8] - pivots[found / 8] + DBL_MIN : 1;
    for (size_t i = 0; i < count; i++) {
        double offset = fdiv_clamp(x[i] - centre, -1e300, 1e300);
        x[i] = isnan(offset) ? -1 : offset / (fabs(offset) + spread);
    }
}

/* How many rows are worth one independent row: by the variance of means over ever longer runs, up
 * to the first length after which those means are uncorrelated (Flyvbjerg and Petersen, 1989). */
static double integrated_time(double *x, size_t count)
{
    double time = 1, first_variance = 0;
    bool was_correlated = true;
    for (size_t run = 1; count >= FEWEST_RUNS; run *= 2, count /= 2) {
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
        bool is_correlated = correlation * sqrt((double)count) > 2.5;
        variance /= (double)(count - 1);
        first_variance = run == 1 ? variance : first_variance;
        if (is_correlated || was_correlated)
            time = fmax(time,
                        (double)run * variance / first_variance * (1 + 2 * fmax(correlation, 0)));
        was_correlated = is_correlated;
        for (size_t i = 0; i < count / 2; i++)
            x[i] = (x[2 * i] + x[2 * i + 1]) / 2;
    }
    return time;
}

/* Of every `step`-th row: the longer memory of the level and of the size, which may cluster alone.
 */
static double measure_at(const fdiv_table *table, size_t column, size_t step, size_t turn,
                         double *probe)
{
    size_t count = fdiv_min(table->rows / step, MOST_ROWS);
    size_t first = (table->rows - count * step) / 2 + turn;
    double *sizes = probe + count;
    for (size_t i = 0; i < count; i++)
        probe[i] = fdiv_value(table->values[column], first + i * step);
    squash(probe, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = fabs(probe[i]);
    return fmax(integrated_time(probe, count), integrated_time(sizes, count));
}

/* The geometric mean over a few of the series, each of which may be short. */
static double measure_interleaved(const fdiv_table *table, size_t column, size_t stride,
                                  double *scratch)
{
    size_t tried = fdiv_min(stride, 8);
    double logs = 0;
    for (size_t k = 0; k < tried; k++)
        logs += log(measure_at(table, column, stride, k * stride / tried, scratch));
    return exp(logs / (double)tried);
}

double fdiv_measure_memory(const fdiv_table *table, size_t column, size_t stride, double *scratch)
{
    if (stride > 1) {
        double turns = measure_interleaved(table, column, stride, scratch);
        return turns > noticeable ? turns * (double)stride : 1;
    }
    double memory = measure_at(table, column, 1, 0, scratch);
    size_t step = table->rows / MOST_ROWS;
    /* A longer memory shows only across the whole table. */
    double thinned = step > 1 ? measure_at(table, column, step, 0, scratch) : 0;
    return thinned > noticeable ? fmax(memory, thinned * (double)step) : memory;
}
