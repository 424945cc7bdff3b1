#include "density/margin.h"

#include "base/numeric.h"
#include "inference/tuning.h"

static double interpolated_quantile(fdiv_sorted sorted, double share)
{
    double place = fdiv_clamp(share * (double)sorted.count - 0.5, 0, (double)sorted.count - 1);
    size_t below = (size_t)place, above = fdiv_min(below + 1, sorted.count - 1);
    return sorted.values[below] +
           (place - (double)below) * (sorted.values[above] - sorted.values[below]);
}

/* Five-point differences are exact for a cubic, and the geometric mean of two secants is nearly so
 * for an exponential. No slope is over three times a secant beside it, so the spline is monotone.
 */
static void fit_slopes(const double *secants, fdiv_margin *margin)
{
    size_t last = margin->segments;
    for (size_t k = 1; k < last; k++) {
        double left = secants[k - 1], right = secants[k], least = fmin(left, right);
        double slope = k < 2 || k + 2 > last
                           ? sqrt(left * right)
                           : (7 * (left + right) - secants[k - 2] - secants[k + 1]) / 12;
        margin->slope[k] = fdiv_clamp(slope, least / 32, 2.9 * least);
    }
    for (size_t end = 0; end < 2; end++) {
        double secant = secants[end ? last - 1 : 0];
        margin->slope[end * last] =
            secant * fdiv_clamp(secant / margin->slope[end ? last - 1 : 1], 0.1, 2.9);
    }
}

/* A tail that grows does so as a lognormal's does, at the rate of the last two stretches of about
 * one standard deviation. */
static void fit_tails(double step, fdiv_margin *margin)
{
    size_t last = margin->segments, span = fdiv_min((size_t)(1 / step) + (step > 1), last / 2);
    double length = (double)span * step;
    for (size_t end = 0; end < 2; end++) {
        const double *x = margin->x + end * last;
        ptrdiff_t inward = end ? -(ptrdiff_t)span : (ptrdiff_t)span;
        double outer = fabs(x[0] - x[inward]), rise = log(outer / fabs(x[inward] - x[2 * inward]));
        margin->growth[end] = fmax(rise, 0) / length;
        margin->tail_slope[end] = outer / length * (rise != 0 ? rise / -expm1(-rise) : 1);
    }
}

void fdiv_margin_fit(fdiv_distribution column, fdiv_margin *margin)
{
    size_t segments = margin->segments;
    double secants[FDIV_MOST_SEGMENTS] = {0}, step = 2 * margin->reach / fmax((double)segments, 1);
    for (size_t k = 0; segments && k <= segments; k++) {
        margin->x[k] =
            interpolated_quantile(column.sorted, fdiv_normal_cdf(fdiv_knot_score(margin, k)));
        if (k > 0 && !isnormal(secants[k - 1] = (margin->x[k] - margin->x[k - 1]) / step))
            segments = 0;
    }
    if (segments) {
        fit_slopes(secants, margin);
        fit_tails(step, margin);
        return;
    }
    fdiv_location_scale robust = fdiv_robust_scale(column.sorted);
    *margin = (fdiv_margin){.x = {robust.centre}, .slope = {robust.scale > 0 ? robust.scale : 1}};
}

bool fdiv_margin_has_modes(const fdiv_margin *margin)
{
    const double depth = 4;
    double peak = 0, valley = INFINITY; /* the lowest density that lies far under an earlier one */
    for (size_t k = 0; k < margin->segments; k++) {
        double share = fdiv_normal_cdf(fdiv_knot_score(margin, k + 1)) -
                       fdiv_normal_cdf(fdiv_knot_score(margin, k));
        double density = share / (margin->x[k + 1] - margin->x[k]);
        if (density > depth * valley)
            return true;
        peak = fmax(peak, density);
        valley = peak > depth * density ? fmin(valley, density) : valley;
    }
    return false;
}

/* Inverts a segment's Hermite cubic, scaled to run from (0, 0) to (1, 1), by Newton's method within
 * a bracket. `slope` gets the cubic's. */
static double invert_cubic(double start, double end, double y, double *slope)
{
    double square = 3 - 2 * start - end, cube = start + end - 2, low = 0, high = 1, t = y;
    for (int iteration = 0; iteration < 40; iteration++) {
        double error = ((cube * t + square) * t + start) * t - y;
        *slope = (3 * cube * t + 2 * square) * t + start;
        double next = t - error / *slope;
        if (fabs(next - t) < 1e-5)
            return next;
        *(error > 0 ? &high : &low) = t;
        t = next > low && next < high ? next : (low + high) / 2;
    }
    return t;
}

double fdiv_margin_score(const fdiv_margin *margin, double x, double *log_slope)
{
    size_t last = margin->segments;
    if (last == 0 || x <= margin->x[0] || x >= margin->x[last]) {
        size_t end = x > margin->x[0];
        double slope = last ? margin->tail_slope[end] : margin->slope[0],
               growth = margin->growth[end];
        double linear = fabs(x - margin->x[end * last]) / slope;
        *log_slope -= log(slope * (1 + growth * linear));
        return (end ? 1 : -1) *
               (margin->reach + (growth > 0 ? log1p(growth * linear) / growth : linear));
    }
    size_t k = fdiv_count_below(margin->x, last, x) - 1;
    double step = 2 * margin->reach / (double)last, rise = margin->x[k + 1] - margin->x[k];
    double secant = rise / step, slope = 1;
    double t = invert_cubic(margin->slope[k] / secant, margin->slope[k + 1] / secant,
                            (x - margin->x[k]) / rise, &slope);
    *log_slope -= log(slope * secant);
    return ((double)k + t) * step - margin->reach;
}

/* The mean over evenly spaced order statistics, up to a constant, with z rescaled at its best. */
static double mean_log_density(const fdiv_margin *margin, fdiv_sorted sorted)
{
    size_t count = fdiv_min(sorted.count, 1024);
    double log_slopes = 0, sum = 0, squares = 0, rows = (double)count;
    for (size_t i = 0; i < count; i++) {
        double x = sorted.values[(2 * i + 1) * sorted.count / (2 * count)];
        double z = fdiv_margin_score(margin, x, &log_slopes);
        sum += z;
        squares += z * z;
    }
    return log_slopes / rows - log(squares / rows - fdiv_square(sum / rows)) / 2;
}

/* The spline is one step finer than the one with the best penalised likelihood. Its noise is
 * measured, and averages out over the columns, while its bias is not and need not. */
void fdiv_margin_choose(fdiv_distribution column, fdiv_margin *margin)
{
    static const size_t choices[] = {0, 2, 4, 6, 10, 16, FDIV_MOST_SEGMENTS};
    double reach = -fdiv_normal_quantile(fmin(FDIV_TUNED(margin_tail_rows) / column.rows, 0.1));
    double best = -INFINITY;
    size_t chosen = 0, count = 0;
    for (; count < FDIV_COUNT(choices) && 20 * (double)choices[count] <= column.rows; count++) {
        *margin = (fdiv_margin){choices[count], .reach = reach};
        fdiv_margin_fit(column, margin);
        double cost = FDIV_TUNED(margin_knot_cost) * (double)margin->segments +
                      (margin->segments ? FDIV_TUNED(margin_spline_cost) : 0);
        double criterion = column.rows * mean_log_density(margin, column.sorted) - cost;
        chosen = criterion > best ? count : chosen;
        best = fmax(criterion, best);
    }
    *margin = (fdiv_margin){choices[chosen + (chosen > 1 && chosen + 1 < count)], .reach = reach};
    fdiv_margin_fit(column, margin);
}
