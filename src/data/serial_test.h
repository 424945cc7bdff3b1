/* A test of serial dependence that sorted rows pass. Autocorrelation cannot tell a time series from
 * independent rows that were sorted, or saved group by group. So the test asks, as a variogram
 * does, whether a row is nearer to the next than to one a few further on:
 *
 *     s_i = (far - near) / (far + near), with near = |x_i - x_(i+1)| and far = |x_i - x_(i+lag)|,
 *     z = sum of s_i / sqrt(sum of s_i^2).
 *
 * A slow trend or a rare jump leaves the two distances alike, and dependence does not. */
#ifndef FDIV_DATA_SERIAL_TEST_H
#define FDIV_DATA_SERIAL_TEST_H

#include "data/pair.h"

/* Up to so many rows of a column: all of them, or a few long runs. */
typedef struct {
    fdiv_values values;
    size_t count, length, pitch;
} fdiv_runs;

fdiv_runs fdiv_runs_of(const fdiv_table *table, size_t column, size_t most);

/* Copies the values to `out`, and gives their count. */
size_t fdiv_runs_read(fdiv_runs rows, double *out);

/* A missing value is far from all others, as any two categories are. */
double fdiv_distance(double a, double b, bool is_category);

static inline bool fdiv_differ(double a, double b)
{
    return fdiv_distance(a, b, true) != 0;
}

typedef struct {
    const double *x;
    size_t count;
    bool is_category;
    bool in_time_order; /* then the rows are sorted by nothing else, and any trend counts */
    const double *key;  /* a row is held only against two that both share its key, or both do not */
    size_t period;      /* the next row of the same series is so many further on */
} fdiv_series;

typedef struct {
    double z;         /* for independent rows, normal with a spread a little below 1 */
    double variation; /* the total variation of a smooth trend that would explain it */
} fdiv_serial_statistic;

fdiv_serial_statistic fdiv_test_serially(fdiv_series series);

#endif
