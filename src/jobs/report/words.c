/* Values, shares and labels as the report writes them. */
#include "jobs/report/parts.h"

#include "base/calendar.h"
#include "base/text.h"
#include "data/labels.h"
#include "ingest/large_numbers.h"

#include <float.h>

fdiv_numeral fdiv_format_value(const fdiv_column *column, double x, double step)
{
    fdiv_numeral out = {""};
    if (column->is_dates) {
        double unit = fabs(step) >= FDIV_DAY ? FDIV_DAY : 1;
        fdiv_copy_text(out.text, fdiv_spell_date(unit * floor(x / unit), ' ').text);
        if (*out.text)
            return out;
    }
    fdiv_exact exact = fdiv_restore_origin(column->origins, x);
    x = exact.rounded;
    if (column->origins.count && fabs(x) >= 1e9 && fabs(x) < 1e30) { /* its last digits matter */
        exact.remainder = round(exact.remainder);
        if (fdiv_is_large(x))
            fdiv_copy_text(out.text, fdiv_spell_large(exact).text);
        else
            fdiv_format(out.text, sizeof out.text, "%.0f", x);
        return out;
    }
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
