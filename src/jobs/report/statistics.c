/* What the report reads from a binned column: quantiles and shares, two rank statistics, and a
 * value as text. */
#include "jobs/report/parts.h"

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
    const fdiv_histogram *histogram = &binned->histogram;
    size_t bin = fdiv_count_below(histogram->before[side] + 1, histogram->count - 1, rank + 0.5);
    double low = binned->ranges[bin][side].low, high = binned->ranges[bin][side].high;
    double x = between(low, high,
                       (rank - histogram->before[side][bin]) /
                           fmax(fdiv_histogram_in(histogram, side, bin) - 1, 1));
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
    const fdiv_histogram *histogram = &binned->histogram;
    size_t bin = fdiv_count_below(binned->highs, histogram->count, x);
    double rows = histogram->before[side][bin];
    if (bin < histogram->count && x > binned->ranges[bin][side].low) {
        fdiv_range range = binned->ranges[bin][side];
        rows += fdiv_histogram_in(histogram, side, bin) *
                fmin((x / 2 - range.low / 2) / (range.high / 2 - range.low / 2), 1);
    }
    return rows / fdiv_histogram_rows(histogram, side);
}

double fdiv_mann_whitney(const fdiv_binned_column *binned)
{
    const fdiv_histogram *histogram = &binned->histogram;
    double effect = 0, ties = 0;
    for (size_t c = 0; c < histogram->count; c++) {
        double p = fdiv_binned_share(binned, FDIV_P, c), q = fdiv_binned_share(binned, FDIV_Q, c);
        effect += p * (histogram->before[FDIV_Q][c] / fdiv_histogram_rows(histogram, FDIV_Q) +
                       q / 2 - 0.5);
        ties += pow((p + q) / 2, 3);
    }
    return ties < 1 ? effect / sqrt((1 - ties) / 12) : 0;
}

double fdiv_kuiper(const fdiv_histogram *histogram, size_t ends[2])
{
    double gaps[2] = {0};
    size_t at[2] = {0};
    for (size_t c = 1; c < histogram->count; c++) {
        double gap = histogram->before[FDIV_P][c] / fdiv_histogram_rows(histogram, FDIV_P) -
                     histogram->before[FDIV_Q][c] / fdiv_histogram_rows(histogram, FDIV_Q);
        if (fabs(gap) > gaps[gap > 0]) {
            gaps[gap > 0] = fabs(gap);
            at[gap > 0] = c;
        }
    }
    ends[0] = fdiv_min(at[0], at[1]);
    ends[1] = fdiv_max(at[0], at[1]);
    return gaps[0] + gaps[1];
}

fdiv_numeral fdiv_format_value(const fdiv_column *column, double x, double step)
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
