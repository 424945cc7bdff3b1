#include "data/origins.h"

#include <stdbool.h>

/* The last range that starts at or below x, or else the first. */
static const fdiv_origin *range_at(fdiv_origins origins, double x, bool is_distance)
{
    const fdiv_origin *range = origins.items;
    for (size_t count = origins.count; count > 1; count -= count / 2) {
        const fdiv_origin *middle = range + count / 2;
        range = x >= middle->low - (is_distance ? middle->origin : 0) ? middle : range;
    }
    return range;
}

/* Of the gap above a range. */
static double slope_above(const fdiv_origin *range)
{
    return ((range[1].low - range[1].origin) - (range->high - range->origin)) /
           (range[1].low - range->high);
}

double fdiv_subtract_origin(fdiv_origins origins, double rounded, double remainder)
{
    const fdiv_origin *range = range_at(origins, rounded, false);
    if (range == origins.items + origins.count - 1 || !(rounded > range->high))
        return (rounded - range->origin) + remainder;
    return (range->high - range->origin) +
           ((rounded - range->high) + remainder) * slope_above(range);
}

/* Knuth's two-sum. */
static fdiv_exact add_exactly(double a, double b)
{
    double sum = a + b, of_b = sum - a;
    return (fdiv_exact){sum, (a - (sum - of_b)) + (b - of_b)};
}

fdiv_exact fdiv_restore_origin(fdiv_origins origins, double distance)
{
    if (origins.count == 0)
        return (fdiv_exact){distance, 0};
    const fdiv_origin *range = range_at(origins, distance, true);
    double beyond = distance - (range->high - range->origin);
    if (range == origins.items + origins.count - 1 || !(beyond > 0))
        return add_exactly(range->origin, distance);
    return add_exactly(range->high, beyond / slope_above(range));
}
