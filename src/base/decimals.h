/* How a number was rounded. */
#ifndef FDIV_BASE_DECIMALS_H
#define FDIV_BASE_DECIMALS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { FDIV_DECIMAL_BINS = 6 };

/* As far as a float shows them. The last bin stands for any more, and NaN has none. */
static inline uint8_t fdiv_decimals_of(double x)
{
    uint8_t decimals = 0;
    for (; decimals + 1 < FDIV_DECIMAL_BINS && fabs(x - rint(x)) > 2e-7 * fabs(x); decimals++)
        x *= 10;
    return decimals;
}

typedef struct {
    double relative, absolute;
} fdiv_error_bound;

static inline bool fdiv_allows_error(fdiv_error_bound bound)
{
    return bound.relative > 0 || bound.absolute > 0;
}

static inline double fdiv_error_at(fdiv_error_bound bound, double x)
{
    return bound.relative * fabs(x) + bound.absolute;
}

/* Programs write six significant digits (%g) or six decimals (%f) unless they are asked to round.
 * So that much rounding is no difference, as long as it leaves four digits. */
enum { FDIV_SAVED_PLACES = 6, FDIV_FEWEST_SAVED_DIGITS = 4 };

/* A bound on how far x is from the same number saved so, or as a float32. It is at most a quarter,
 * which keeps whole numbers apart. */
static inline double fdiv_saving_error(double x)
{
    double to_digits = 5e-6 * fabs(x), to_decimals = fmin(5e-4 * fabs(x), 5e-7);
    return fmin(x == floor(x) ? FLT_EPSILON * fabs(x) : fmax(to_digits, to_decimals), 0.25);
}

#endif
