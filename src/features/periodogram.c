#include "features/periodogram.h"

#include "base/numeric.h"
#include "data/sorted.h"
#include "inference/tuning.h"

#include <complex.h>
#include <string.h>

enum { most_points = 2048, most_sorted = 512, SERIES = FDIV_MULTIPLIERS };

/* The series are summed on `points` even steps of x, around which the far values wrap. */
typedef struct {
    size_t points;
    double centre, span, step; /* the span holds 90 % of the values */
    size_t highest;            /* the highest frequency that the steps and the values resolve */
} grid;

static const double spans_in_grid = 2.5;

static grid lay_grid(const double *x, size_t count)
{
    double room[2 * most_sorted], gap = INFINITY;
    fdiv_sorted sorted = fdiv_sort_few(x, count, most_sorted, room);
    grid laid = {64, fdiv_quantile(sorted, 0.5),
                 .span = fdiv_quantile(sorted, 0.95) - fdiv_quantile(sorted, 0.05)};
    if (!(laid.span > 1e-300 && laid.span < 1e300))
        return laid;
    for (size_t i = 1; i < sorted.count; i++)
        if (sorted.values[i] > sorted.values[i - 1])
            gap = fmin(gap, sorted.values[i] - sorted.values[i - 1]);
    double resolved = spans_in_grid * laid.span / gap / 2;
    while (laid.points < fdiv_min(most_points, count / 2) && (double)laid.points < 4 * resolved)
        laid.points *= 2;
    laid.step = spans_in_grid * laid.span / (double)laid.points;
    laid.highest = (size_t)fmin(resolved, 0.4 * (double)laid.points);
    return laid;
}

typedef struct {
    size_t frequency, series;
    double power;
} peak;

/* A step or a spike has power at all frequencies, and a wave only at its own. */
static bool is_narrow(const float (*squares)[SERIES], size_t frequency, size_t series)
{
    enum { tried = 12 };
    size_t own = fdiv_max(5, frequency / 4), step = fdiv_max(1, frequency / 4 / tried);
    double around = 0, count = 0;
    for (size_t away = own; away < own + tried * step; away += step)
        for (int sign = -1; sign <= 1; sign += 2)
            if (sign > 0 || away < frequency) {
                around += squares[sign > 0 ? frequency + away : frequency - away][series];
                count++;
            }
    return squares[frequency][series] > FDIV_TUNED(wave_narrowness) * around / count;
}

static peak find_peak(const float (*squares)[SERIES], const float *noise, size_t lowest,
                      size_t highest, double least_power)
{
    peak best = {.power = least_power};
    for (size_t k = lowest; k <= highest; k++)
        for (size_t s = 0; s < SERIES; s++)
            if (squares[k][s] > best.power * noise[s] && is_narrow(squares, k, s))
                best = (peak){k, s, squares[k][s] / noise[s]};
    return best;
}

/* Newton's method on the power, with rows from ever further out. */
static void refine(const double *x, const float (*products)[SERIES], size_t count, grid on,
                   peak found, fdiv_wave *wave)
{
    double frequency = 2 * M_PI * (double)found.frequency / spans_in_grid, phase = 0;
    for (int reach = 1; reach <= 4; reach *= 2) {
        double complex sums[3] = {0};
        for (size_t i = 0; i < count; i++) {
            double u = (x[i] - on.centre) / on.span;
            if (!(fabs(u) < reach))
                continue;
            float angle = (float)(frequency * u);
            double complex term = products[i][found.series] * (cosf(angle) + I * sinf(angle));
            sums[0] += term;
            sums[1] += term * u;
            sums[2] += term * u * u;
        }
        double slope = -cimag(conj(sums[0]) * sums[1]);
        double curvature = creal(conj(sums[0]) * sums[2] - conj(sums[1]) * sums[1]);
        double change = curvature > 0 ? fdiv_clamp(slope / curvature, -1, 1) : 0;
        frequency += change;
        phase = carg(sums[0] + I * change * sums[1]);
    }
    *wave = (fdiv_wave){found.power, frequency / on.span,
                        on.centre + (phase - M_PI / 2) / frequency * on.span};
}

fdiv_status fdiv_find_wave(fdiv_job *job, const double *x,
                           const float (*products)[FDIV_MULTIPLIERS], size_t count,
                           double least_power, fdiv_wave *wave)
{
    const size_t lowest = (size_t)(FDIV_TUNED(wave_fewest_cycles) * spans_in_grid);
    grid on = lay_grid(x, count);
    if (on.highest < lowest)
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    float(*series)[SERIES] = FDIV_ALLOCATE(job, 2 * on.points, sizeof *series);
    float noise[SERIES] = {0};
    for (size_t i = 0; i < count; i++) {
        double place = (x[i] - on.centre) / on.step;
        if (!(fabs(place) < 1e9))
            continue;
        float row[SERIES],
            *sums = series[(size_t)(int64_t)(place + 0x1p40 + 0.5) & (on.points - 1)];
        memcpy(row, products[i], sizeof row);
        for (size_t s = 0; s < SERIES; s++) {
            sums[s] += row[s];
            noise[s] += row[s] * row[s];
        }
    }
    fdiv_learning_kernels_for(job->isa)->power_spectra(series[0], on.points);
    peak found = find_peak((const float(*)[SERIES])series, noise, lowest, on.highest, least_power);
    if (found.frequency > 0)
        refine(x, products, count, on, found, wave);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}
