#include "data/short_series.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { STEPS = 64, WIDEST_WINDOW = 32 };

static double mean_of_turn(fdiv_values values, fdiv_rows rows, size_t turn, size_t period)
{
    double sum = 0;
    for (size_t i = turn * period; i < (turn + 1) * period; i++)
        sum += fdiv_value_at(values, rows, i);
    return sum / (double)period;
}

/* Of the turns that have no missing value. */
static double mean_of_window(fdiv_values values, fdiv_rows rows, size_t first, size_t window,
                             size_t period)
{
    double sum = 0, count = 0;
    for (size_t turn = first; turn < first + window; turn++) {
        double x = mean_of_turn(values, rows, turn, period);
        sum += isfinite(x) ? x : 0;
        count += isfinite(x) != 0;
    }
    return sum / count;
}

size_t fdiv_stretch_lag(size_t fewest_rows)
{
    return fdiv_max(fewest_rows / STEPS, 1);
}

fdiv_stretch fdiv_measure_stretch(fdiv_values values, fdiv_rows rows, fdiv_stretch_reading reading)
{
    size_t period = reading.period, turns = rows.count / period;
    size_t lag = fdiv_stretch_lag(reading.fewest_rows / period);
    size_t window = reading.is_smoothed ? fdiv_min((lag + 1) / 2, WIDEST_WINDOW) : 1;
    size_t starts = turns >= lag + window ? turns - lag - window + 1 : 0;
    size_t tried = fdiv_min(starts, window > 1 ? 4 * STEPS : 16 * STEPS);
    fdiv_stretch found = {.rows = (double)rows.count, .chains = 1};
    double count = 0, squares = 0, steps = 0;
    for (size_t k = 0; k < tried; k++) {
        size_t i = k * starts / tried;
        double x = mean_of_window(values, rows, i, window, period);
        double next = mean_of_window(values, rows, i + lag, window, period);
        if (!isfinite(next - x))
            continue;
        if (reading.takes_logs && fmin(x, next) <= 0)
            return (fdiv_stretch){.mean = NAN};
        double step = reading.takes_logs ? log(next / x) : next - x;
        x = reading.takes_logs ? log(x) : x;
        double offset = x - found.mean; /* Welford's update */
        found.mean += offset / ++count;
        squares += offset * (x - found.mean);
        steps += step * step;
        found.moves += step != 0;
    }
    found.moves *= fmin((double)starts / (double)fdiv_max(tried * lag, 1), 1); /* steps overlap */
    found.variance = squares / fmax(count, 1);
    /* A random walk's means over w steps differ as its values do (w - 1/w) / 3 steps nearer. */
    double apart = (double)lag - ((double)window - 1 / (double)window) / 3;
    found.squared_step = steps / (fmax(count, 1) * apart * (double)period);
    return found;
}

bool fdiv_logs_fit_better(const fdiv_stretch plain[FDIV_SIDES], const fdiv_stretch logs[FDIV_SIDES])
{
    double ratio = 1;
    for (int side = 0; side < FDIV_SIDES; side++)
        ratio *= logs[side].squared_step * exp(2 * logs[side].mean) / plain[side].squared_step;
    return ratio < fdiv_square(FDIV_TUNED(short_log_gain)) &&
           fabs(logs[FDIV_P].mean - logs[FDIV_Q].mean) < log(FDIV_TUNED(short_log_factor));
}

/* A column that seldom moves, such as a month or a setting, is no random walk. */
bool fdiv_move_alike(const fdiv_stretch *p, const fdiv_stretch *q)
{
    double ratio = fdiv_square(FDIV_TUNED(short_step_ratio));
    double missing = (p->missing + q->missing) / (p->rows + q->rows);
    double noise = sqrt(missing * (1 - missing) * (1 / p->rows + 1 / q->rows));
    return fmin(p->moves, q->moves) >= FDIV_TUNED(short_fewest_moves) &&
           p->squared_step < ratio * q->squared_step && q->squared_step < ratio * p->squared_step &&
           fabs(p->missing / p->rows - q->missing / q->rows) <= FDIV_TUNED(change_z) * noise;
}

/* As a share of the series' variance. */
static double variance_of_mean(const fdiv_stretch *side, double rate)
{
    double c = rate * side->rows / side->chains;
    return 2 * (c + expm1(-c)) / (c * c * side->chains);
}

double fdiv_time_if_short(const fdiv_stretch sides[FDIV_SIDES], size_t columns)
{
    const fdiv_stretch *p = &sides[FDIV_P], *q = &sides[FDIV_Q];
    if (!fdiv_move_alike(p, q))
        return 0;
    double share = p->rows / (p->rows + q->rows), rows = share * p->rows + (1 - share) * q->rows;
    double step = share * p->squared_step + (1 - share) * q->squared_step;
    double rate = step / (2 * (share * p->variance + (1 - share) * q->variance));
    double starts = 2 * (fmin(p->chains, q->chains) - 1), length = rate * rows + starts;
    /* A steady trend reverts far less than any random walk seems to. */
    if (!(rate * fmin(p->rows, q->rows) + starts < FDIV_TUNED(short_length)) ||
        length < FDIV_TUNED(short_trend))
        return 0;
    rate *= fmax(length - FDIV_TUNED(short_bias), FDIV_TUNED(short_least)) / length;
    double variance = step / (2 * rate) * (variance_of_mean(p, rate) + variance_of_mean(q, rate));
    double critical = -fdiv_normal_quantile(FDIV_TUNED(short_level) / (2 * (double)columns));
    return fabs(p->mean - q->mean) < critical * sqrt(variance) ? 2 / rate : 0;
}

fdiv_status fdiv_note_short_series(fdiv_job *job, const char *first, size_t count)
{
    return fdiv_note(job,
                     "the rows are a short stretch of a slow series in column '%s'%s, which could "
                     "have moved this far by chance, so no difference is claimed there; `block` "
                     "overrides that",
                     first, count > 1 ? " and others" : "");
}
