#include "explain/mixture.h"

#include "base/numeric.h"
#include "bins/quantiles.h"
#include "inference/tuning.h"

static double share_below(fdiv_sorted sorted, double x)
{
    return (double)fdiv_count_below(sorted.values, sorted.count, x) / (double)sorted.count;
}

static double weight_at(const fdiv_cdf_grid *grid, size_t k, double expected)
{
    double middle = (grid->of_p[k] + expected) / 2;
    return grid->rows / (middle * (1 - middle) + 1 / grid->rows) / (double)grid->count;
}

/* A point in a gap is safe from the rounding of a factor. Q's quantiles cover where P is empty. */
void fdiv_cdf_grid_fit(const fdiv_sorted sides[FDIV_SIDES], double rows, fdiv_cdf_grid *grid)
{
    const size_t each = FDIV_MOST_POINTS / 2;
    fdiv_sorted p = sides[FDIV_P];
    grid->count = FDIV_MOST_POINTS;
    grid->rows = rows;
    grid->distance = 0;
    for (size_t k = 0; k < grid->count; k++) {
        double x = fdiv_quantile(sides[k / each], fdiv_arcsine_share(2 * (k % each) + 1, 2 * each));
        size_t next = fdiv_count_below(p.values, p.count, k % 2 ? x : nextafter(x, INFINITY));
        double slack = 0.01 * (fabs(x) + p.values[p.count - 1] - p.values[0]) + 1e-300;
        grid->points[k] = next == 0         ? fmin(x, p.values[0] - slack)
                          : next == p.count ? fmax(x, p.values[next - 1] + slack)
                                            : p.values[next - 1] / 2 + p.values[next] / 2;
        grid->of_p[k] = (double)next / (double)p.count;
        grid->of_q[k] = share_below(sides[FDIV_Q], grid->points[k]);
        grid->difference[k] = grid->of_p[k] - grid->of_q[k];
        grid->distance += weight_at(grid, k, grid->of_q[k]) * fdiv_square(grid->difference[k]);
    }
}

fdiv_mixture_fit fdiv_fit_mixture(const fdiv_cdf_grid *grid, fdiv_changed changed, double share)
{
    double steps[FDIV_MOST_POINTS], along = 0, square = 0;
    for (size_t k = 0; k < grid->count; k++) {
        double below =
            share_below(changed.values, (grid->points[k] - changed.offset) / changed.factor);
        double weight = weight_at(grid, k, grid->of_p[k]);
        steps[k] = (changed.factor < 0 ? 1 - below : below) - grid->of_q[k];
        along += weight * steps[k] * grid->difference[k];
        square += weight * steps[k] * steps[k];
    }
    fdiv_mixture_fit fit = {!isnan(share) ? share
                            : square > 0  ? fdiv_clamp(along / square, 0, 1)
                                          : 0,
                            0};
    for (size_t k = 0; k < grid->count; k++)
        fit.distance += weight_at(grid, k, grid->of_q[k] + fit.share * steps[k]) *
                        fdiv_square(grid->difference[k] - fit.share * steps[k]);
    return fit;
}

bool fdiv_mixture_fits(const fdiv_cdf_grid *grid, fdiv_mixture_fit fit)
{
    double negligible = fmin(FDIV_TUNED(cause_misfit_share) * grid->distance,
                             FDIV_TUNED(cause_misfit_per_row) * grid->rows);
    return fit.distance <= fmax(FDIV_TUNED(cause_misfit), negligible);
}

/* To so many significant digits of `size`. */
static double rounded(double x, double size, int digits)
{
    double power = pow(10, floor(log10(size)) + 1 - digits);
    return power * round(x / power);
}

static const double equal_fit = 0.5; /* the distance that fewer digits may add */

/* A search along the offset, or along the logarithm of the factor. */
typedef struct {
    const fdiv_cdf_grid *grid;
    fdiv_sorted reference;
    bool is_factor;
    double share; /* NaN to estimate it */
    double amount;
    fdiv_mixture_fit fit;
} line_search;

static bool try_amount(line_search *self, double amount, double slack)
{
    if (!isfinite(amount) || amount == 0)
        return false;
    fdiv_changed changed = {self->reference, self->is_factor ? amount : 1,
                            self->is_factor ? 0 : amount};
    fdiv_mixture_fit fit = fdiv_fit_mixture(self->grid, changed, self->share);
    if (!(fit.distance < self->fit.distance + slack))
        return false;
    self->amount = amount;
    self->fit = fit;
    return true;
}

/* Starts from the amounts that take a quantile of Q to the same of P, or to one in its tail. */
static void search_line(line_search *self, fdiv_sorted current)
{
    static const double matches[][2] = {{0.5, 0.5},   {0.9, 0.9},  {0.1, 0.1},  {0.9, 0.1},
                                        {0.1, 0.9},   {0.9, 0.5},  {0.1, 0.5},  {0.98, 0.5},
                                        {0.02, 0.5},  {0.99, 0.9}, {0.01, 0.1}, {0.997, 0.5},
                                        {0.003, 0.5}, {0.99, 0.99}};
    for (size_t k = 0; k < (isnan(self->share) ? FDIV_COUNT(matches) : 5); k++) {
        double p = fdiv_quantile(current, matches[k][0]),
               q = fdiv_quantile(self->reference, matches[k][1]);
        try_amount(self, self->is_factor ? p / q : p - q, 0);
    }
    if (isinf(self->fit.distance))
        return;
    for (int halvings = 2; halvings < 12; halvings++) {
        double step = 1 + ldexp(1, -halvings);
        if (!try_amount(self, self->amount * step, 0))
            try_amount(self, self->amount / step, 0);
    }
    double unit = self->is_factor ? self->amount - 1 : self->amount;
    double size = fmin(fabs(unit), fabs(self->amount));
    for (int digits = 1; digits <= 4 && unit != 0; digits++)
        if (try_amount(self, rounded(self->amount, size, digits), equal_fit))
            break;
}

fdiv_mixture_fit fdiv_fit_rescaling(const fdiv_cdf_grid *grid, const fdiv_sorted sides[FDIV_SIDES],
                                    bool is_factor, double *amount)
{
    line_search all = {grid, sides[FDIV_Q], is_factor, 1, NAN, {1, INFINITY}}, some = all;
    search_line(&all, sides[FDIV_P]);
    some.share = NAN;
    if (all.fit.distance > FDIV_TUNED(cause_misfit))
        search_line(&some, sides[FDIV_P]);
    const line_search *best = 2 * some.fit.distance < all.fit.distance ? &some : &all;
    *amount = best->amount;
    return best->fit;
}

fdiv_mixture_fit fdiv_fit_line(const fdiv_cdf_grid *grid, const fdiv_sorted sides[FDIV_SIDES],
                               fdiv_changed *line)
{
    enum { POINTS = 50 };
    double x[FDIV_SIDES][POINTS], means[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t k = 0; k < POINTS; k++) {
            x[side][k] = fdiv_quantile(sides[side], ((double)k + 0.5) / POINTS);
            means[side] += x[side][k] / POINTS;
        }
        for (size_t k = 0; k < POINTS; k++)
            x[side][k] -= means[side];
    }
    double slope = fdiv_dot(x[FDIV_P], x[FDIV_Q], POINTS) / fdiv_dot(x[FDIV_Q], x[FDIV_Q], POINTS);
    fdiv_mixture_fit best = {1, INFINITY};
    *line = (fdiv_changed){sides[FDIV_Q], 1, 0};
    for (int digits = 2; digits <= 4 && isnormal(slope); digits++) {
        double factor = rounded(slope, slope, digits),
               offset = means[FDIV_P] - factor * means[FDIV_Q];
        for (int more = 2; more <= 5; more++) {
            fdiv_changed it = {sides[FDIV_Q], factor,
                               isnormal(offset) ? rounded(offset, fabs(offset), more) : 0};
            fdiv_mixture_fit fit = fdiv_fit_mixture(grid, it, 1);
            if (fit.distance < best.distance - equal_fit) {
                best = fit;
                *line = it;
            }
        }
    }
    return best;
}
