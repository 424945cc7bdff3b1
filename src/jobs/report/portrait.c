#include "jobs/report/portrait.h"

#include "base/numeric.h"
#include "base/text.h"

#include <float.h>
#include <time.h>

static double between(double low, double high, double share)
{
    if (low == high || share == 0 || isinf(low) || isinf(high))
        return isinf(low) && share > 0 ? high : low;
    return low * (1 - share) + high * share;
}

/* The value with `rank` rows before it. */
static double value_at(const fdiv_binned_column *binned, int side, double rank)
{
    const fdiv_histogram *cells = &binned->histogram;
    size_t cell = fdiv_count_below(cells->before[side] + 1, cells->count - 1, rank + 0.5);
    double low = binned->ranges[cell][side].low, high = binned->ranges[cell][side].high;
    double x = between(low, high,
                       (rank - cells->before[side][cell]) /
                           fmax(fdiv_histogram_in(cells, side, cell) - 1, 1));
    return low == rint(low) && high == rint(high) ? rint(x) : x; /* counts stay whole */
}

double fdiv_binned_quantile(const fdiv_binned_column *binned, int side, double share)
{
    double rank = share * (fdiv_histogram_rows(&binned->histogram, side) - 1);
    return between(value_at(binned, side, floor(rank)), value_at(binned, side, ceil(rank)),
                   rank - floor(rank));
}

double fdiv_binned_share_below(const fdiv_binned_column *binned, int side, double x)
{
    const fdiv_histogram *cells = &binned->histogram;
    size_t cell = fdiv_count_below(binned->highs, cells->count, x);
    double rows = cells->before[side][cell];
    if (cell < cells->count && x > binned->ranges[cell][side].low) {
        fdiv_range range = binned->ranges[cell][side];
        rows += fdiv_histogram_in(cells, side, cell) *
                fmin((x / 2 - range.low / 2) / (range.high / 2 - range.low / 2), 1);
    }
    return rows / fdiv_histogram_rows(cells, side);
}

fdiv_numeral fdiv_spell(const fdiv_column *column, double x, double step)
{
    const double day = 86400, latest = 1e12;
    fdiv_numeral out = {""};
    struct tm date;
    if (column->is_dates && fabs(x) < latest && gmtime_r(&(time_t){(time_t)x}, &date)) {
        bool is_day = fabs(step) >= day || fmod(x, day) == 0;
        if (strftime(out.text, sizeof out.text, is_day ? "%Y-%m-%d" : "%Y-%m-%d %H:%M:%S", &date))
            return out;
    }
    double size = isfinite(x) && x != 0 ? floor(log10(fabs(x))) : 0;
    double digits = isnormal(step) ? size - floor(log10(fabs(step))) + 2 : 0;
    digits = fmax(digits, size < 9 ? fmax(size + 1, 3) : 3); /* no exponent below a billion */
    fdiv_format(out.text, sizeof out.text, "%.*g", (int)fmin(digits, DBL_DIG), x + 0.0);
    return out;
}
