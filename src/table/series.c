#include "table/series.h"

#include "base/numeric.h"

#include <float.h>

enum { FEWEST_ROWS = 24, RUNS = 4 };

fdiv_runs fdiv_runs_of(const fdiv_table *table, size_t column, size_t most)
{
    size_t runs = table->rows > most ? RUNS : 1;
    size_t length = fdiv_min(table->rows, most) / runs;
    return (fdiv_runs){table->values[column], runs * length, length,
                       (table->rows - length) / (RUNS - 1)};
}

size_t fdiv_runs_read(fdiv_runs rows, double *probe)
{
    for (size_t done = 0, first = 0; done < rows.count; done += rows.length, first += rows.pitch)
        for (size_t i = 0; i < rows.length; i++)
            probe[done + i] = fdiv_value(rows.values, first + i);
    return rows.count;
}

static const double far_apart = 1e300;

double fdiv_apartness(double a, double b, bool is_category)
{
    double gap = fabs(a - b);
    if (gap < far_apart && !is_category)
        return gap;
    return a == b || (isnan(a) && isnan(b)) ? 0 : far_apart;
}

typedef struct {
    double sum, squares; /* of how much nearer each row is to the next, from -1 to 1 */
    double excess;       /* the same in the column's units */
} leaning;

static leaning lean(fdiv_series rows, size_t first, size_t end, size_t lag)
{
    leaning total = {0};
    for (size_t i = first; i < end; i++) {
        size_t next = i + rows.stride,
               other = i + lag < rows.count ? i + lag : i + lag - rows.count;
        if (rows.key &&
            fdiv_differ(rows.key[i], rows.key[next]) != fdiv_differ(rows.key[i], rows.key[other]))
            continue;
        double near = fdiv_apartness(rows.x[i], rows.x[next], rows.is_category);
        double far = fdiv_apartness(rows.x[i], rows.x[other], rows.is_category);
        double share = (far - near) / (far + near + DBL_MIN);
        total.sum += share;
        total.squares += share * share;
        total.excess += rows.is_category ? share : far + near < far_apart ? far - near : 0;
    }
    return total;
}

/* A long series affords a longer lag, which sees through noise. Each stretch of it then has a
 * limited say, so that a few steps cannot add up to proof. The lags are primes, against cycles. */
fdiv_nearness fdiv_series_weigh(fdiv_series rows)
{
    enum { STRETCH = 16, LONG = 500 };
    if (rows.count < FEWEST_ROWS)
        return (fdiv_nearness){0};
    size_t lag = rows.in_time_order ? rows.count / 3
                                    : rows.stride * (rows.count < LONG * rows.stride ? 5 : 17);
    size_t end = rows.count - (rows.in_time_order ? 1 : lag);
    leaning total = rows.count < LONG ? lean(rows, 0, end, lag) : (leaning){0};
    for (size_t first = 0; rows.count >= LONG && first < end; first += STRETCH) {
        leaning part = lean(rows, first, fdiv_min(first + STRETCH, end), lag);
        double most = 1.2 * sqrt(part.squares), say = fdiv_clamp(part.sum, -most, most);
        total = (leaning){total.sum + say, total.squares + say * say, total.excess + part.excess};
    }
    return (fdiv_nearness){total.squares > 0 ? total.sum / sqrt(total.squares) : 0,
                           total.excess / (double)(lag - 1)};
}
