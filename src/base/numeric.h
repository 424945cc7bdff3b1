/* Small arithmetic that every folder needs. */
#ifndef FDIV_BASE_NUMERIC_H
#define FDIV_BASE_NUMERIC_H

#include "base/system.h"

#include <math.h>
#include <stddef.h>

#define FDIV_COUNT(array) (sizeof(array) / sizeof(array)[0])

static inline size_t fdiv_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t fdiv_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* How many pieces of `size` cover `count`. */
static inline size_t fdiv_pieces(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

static inline size_t fdiv_round_up(size_t count, size_t multiple)
{
    return fdiv_pieces(count, multiple) * multiple;
}

static inline double fdiv_clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

static inline double fdiv_square(double x)
{
    return x * x;
}

/* Two chains of additions, which do not wait for each other. */
static inline double fdiv_dot(const double *a, const double *b, size_t count)
{
    double even = 0, odd = 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        even += a[i] * b[i];
        odd += a[i + 1] * b[i + 1];
    }
    return even + odd + (count % 2 ? a[count - 1] * b[count - 1] : 0);
}

/* The logarithm of the number of ways to choose k of n. */
double fdiv_log_choose(double n, double k);

double fdiv_normal_cdf(double x);
double fdiv_normal_quantile(double probability);

/* A quick normal score for a mid-rank from 0 to 1: the quantile of Tukey's lambda distribution at
 * lambda = 1/4, which has the normal's slope at the median and stays within 3. */
static inline double fdiv_rough_normal_score(double rank)
{
    return 2.98 * (sqrt(sqrt(rank)) - sqrt(sqrt(1 - fmin(rank, 1))));
}

/* Student's quantile, for `freedom` of 1 or more: within 1 % up to a probability of 0.995. */
double fdiv_student_quantile(double probability, double freedom);

/* The z-score of a ratio of variances against 1, by Wilson and Hilferty's cube root. */
double fdiv_z_of_ratio(double ratio, double freedom);

/* The first place of the largest; 0 if there is none. */
static inline size_t fdiv_argmax(const double *x, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = x[i] > x[best] ? i : best;
    return best;
}

static inline double fdiv_sum(const double *x, size_t count)
{
    double even = 0, odd = 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        even += x[i];
        odd += x[i + 1];
    }
    return even + odd + (count % 2 ? x[count - 1] : 0);
}

#endif
