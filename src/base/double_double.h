/* Numbers of about 32 digits, each the sum of two doubles. A long double is no substitute: on macOS
 * for arm64 it is a double. */
#ifndef FDIV_BASE_DOUBLE_DOUBLE_H
#define FDIV_BASE_DOUBLE_DOUBLE_H

#include <math.h>

typedef struct {
    double high, low;
} fdiv_double_double;

/* Exact if `larger` is 0, or is no less in size than `smaller`. */
static inline fdiv_double_double fdiv_exact_sum(double larger, double smaller)
{
    double sum = larger + smaller;
    return (fdiv_double_double){sum, smaller - (sum - larger)};
}

static inline fdiv_double_double fdiv_long_product(fdiv_double_double a, fdiv_double_double b)
{
    double product = a.high * b.high;
    return fdiv_exact_sum(product, fma(a.high, b.high, -product) + a.high * b.low + a.low * b.high);
}

static inline fdiv_double_double fdiv_long_quotient(fdiv_double_double a, fdiv_double_double b)
{
    double quotient = a.high / b.high;
    double remainder = fma(-quotient, b.high, a.high) + a.low - quotient * b.low;
    return fdiv_exact_sum(quotient, remainder / b.high);
}

#endif
