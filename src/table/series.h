/* Plain autocorrelation cannot tell a time series from independent rows that were sorted, or saved
 * group by group. So the test asks whether a row is nearer to the next than to one a few further
 * on: a slow trend or a rare step leaves those alike, and dependence does not. */
#ifndef FDIV_TABLE_SERIES_H
#define FDIV_TABLE_SERIES_H

#include "table/pair.h"

/* Up to so many rows of a column: all of them, or a few long runs. */
typedef struct {
    fdiv_values values;
    size_t count, length, pitch;
} fdiv_runs;

fdiv_runs fdiv_runs_of(const fdiv_table *table, size_t column, size_t most);

/* Copies the values to `probe`, and gives their count. */
size_t fdiv_runs_read(fdiv_runs rows, double *probe);

/* A missing value is far from all others, as any two categories are. */
double fdiv_apartness(double a, double b, bool is_category);

static inline bool fdiv_differ(double a, double b)
{
    return fdiv_apartness(a, b, true) != 0;
}

typedef struct {
    double score; /* for independent rows, normal with a spread a little below 1 */
    double path;  /* how far a smooth curve would have to travel to explain it */
} fdiv_nearness;

typedef struct {
    const double *x;
    size_t count;
    bool is_category;
    bool in_time_order; /* then the rows are sorted by nothing else, and any trend counts */
    const double *key;  /* a row is held only against two that both share its key, or both do not */
    size_t stride;      /* the next row of the same series is so many further on */
} fdiv_series;

fdiv_nearness fdiv_series_weigh(fdiv_series rows);

#endif
