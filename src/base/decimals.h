/* How many decimals a number was rounded to. */
#ifndef FDIV_BASE_DECIMALS_H
#define FDIV_BASE_DECIMALS_H

#include <math.h>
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

#endif
