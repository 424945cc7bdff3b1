/* Small arithmetic that every folder needs. */
#ifndef FDIV_BASE_NUMERIC_H
#define FDIV_BASE_NUMERIC_H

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

double fdiv_normal_cdf(double x);
double fdiv_normal_quantile(double probability);

/* Student's quantile, for `freedom` of 1 or more: within 1 % up to a probability of 0.995. */
double fdiv_student_quantile(double probability, double freedom);

#endif
