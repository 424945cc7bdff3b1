/* Values, shares and labels as the report writes them. */
#include "jobs/report/parts.h"

#include "base/text.h"
#include "data/labels.h"

#include <float.h>
#include <time.h>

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
    long double exact = fdiv_restore_origin(column->origins, x);
    if (column->origins.count && fabsl(exact) >= 1e9 &&
        fabsl(exact) < 1e30) { /* too large for a double */
        fdiv_format(out.text, sizeof out.text, "%.0Lf", exact);
        return out;
    }
    x = (double)exact;
    double size = isfinite(x) && x != 0 ? floor(log10(fabs(x))) : 0;
    double digits = isnormal(step) ? size - floor(log10(fabs(step))) + 2 : 0;
    digits = fmax(digits, size < 9 ? fmax(size + 1, 3) : 3); /* no exponent below a billion */
    fdiv_format(out.text, sizeof out.text, "%.*g", (int)fmin(digits, DBL_DIG), x + 0.0);
    return out;
}

fdiv_numeral fdiv_format_share(double share)
{
    fdiv_numeral out;
    double x = 100 * share, margin = fmin(x, 100 - x); /* never rounded to none or all */
    int decimals = margin < 1e-9    ? 0
                   : margin < 0.095 ? (int)ceil(-log10(margin))
                                    : x < 9.95 || x > 99;
    fdiv_format(out.text, sizeof out.text, "%.*f %%", decimals, x);
    return out;
}

const char *fdiv_label_of_bin(const fdiv_binned_column *binned, size_t bin)
{
    const size_t rows[] = {binned->units->side[FDIV_P].rows, binned->units->side[FDIV_Q].rows};
    return fdiv_label_text(binned->column, rows, (size_t)binned->lows[bin]);
}
