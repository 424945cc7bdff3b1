#include "bins/quantiles.h"

#include "base/decimals.h"
#include "base/numeric.h"

#include <float.h>

double fdiv_arcsine_share(size_t k, size_t count)
{
    return k < count ? fdiv_square(sin(M_PI_2 * (double)k / (double)count)) : 1;
}

typedef struct {
    fdiv_sorted sorted;
    fdiv_quantile_settings settings;
    fdiv_bins *bins;
    size_t most_edges;
    size_t passed;         /* quantiles */
    size_t target, stride; /* the values below the next quantile, and those since the last */
    double fences[2];      /* infinite where there are none; only atoms have edges beyond them */
    double usual_size;
} fitting;

static void add_edge(const fitting *fit, double edge, bool starts_atom)
{
    fdiv_bins *bins = fit->bins;
    if (!isfinite(edge) || bins->edge_count == fit->most_edges)
        return;
    if (!bins->edge_count || edge > bins->edges[bins->edge_count - 1])
        bins->edges[bins->edge_count++] = edge;
    bins->is_atom[bins->edge_count] = starts_atom;
}

/* An edge this `share` of the way from the value before `end` to the next. */
static void add_edge_in_gap(const fitting *fit, size_t end, double share, bool starts_atom)
{
    if (end == 0 || end == fit->sorted.count)
        return;
    double low = fit->sorted.values[end - 1], high = fit->sorted.values[end];
    double edge = low * (1 - share) + high * share;
    if (low >= fit->fences[0] && high <= fit->fences[1])
        add_edge(fit, edge > low && edge < high ? edge : high, starts_atom);
}

/* An error of arithmetic follows the size of the operands: sin(pi) is 1e-16, and means 0. */
static double arithmetic_error(const fitting *fit, double x, bool repeats)
{
    return 8 * DBL_EPSILON * (fabs(x) + (repeats ? fit->usual_size : 0));
}

/* The end of the run of values that are the one at `first`, up to rounding. */
static size_t end_of_value(const fitting *fit, size_t first)
{
    const double *x = fit->sorted.values;
    fdiv_rounding rounding = fit->settings.rounding;
    size_t end = first + 1;
    bool repeats = end < fit->sorted.count && x[end] == x[first];
    double tolerance = rounding == FDIV_ROUNDED_IN_SUMS ? 1e-6 * (1 + fabs(x[first]))
                       : rounding == FDIV_ROUNDED_IN_SAVING
                           ? arithmetic_error(fit, x[first], repeats)
                           : 0;
    while (end < fit->sorted.count && x[end] - x[first] <= tolerance)
        end++;
    return end;
}

static void add_atom(const fitting *fit, size_t first, size_t end)
{
    if (fit->settings.is_even) {
        add_edge_in_gap(fit, first, 0.5, true);
        add_edge_in_gap(fit, end, 0.5, false);
        return;
    }
    const double *x = fit->sorted.values;
    fdiv_rounding rounding = fit->settings.rounding;
    double radius = rounding == FDIV_ROUNDED_IN_SUMS ? 1e-5 * (1 + fabs(x[first]))
                    : rounding == FDIV_ROUNDED_IN_SAVING
                        ? fmax(fdiv_saving_error(x[first]), arithmetic_error(fit, 0, true))
                        : 0;
    if (x[first] == floor(x[first]))
        radius = fmin(radius, 0.25);
    /* The bin keeps clear of other values, but for a few rows that are near by chance. */
    size_t count = fit->sorted.count, few = 4 + (end - first) / 16;
    size_t lower = first - fdiv_min(first, few), upper = fdiv_min(end - 1 + few, count - 1);
    double below = first ? fmin(radius, x[first] / 4 - x[lower] / 4) : radius;
    double above = end < count ? fmin(radius, x[upper] / 4 - x[end - 1] / 4) : radius;
    add_edge(fit, x[first] - below, true);
    add_edge(fit, nextafter(x[end - 1] + above, INFINITY), false);
}

/* Moves the target past the first `done` values, and returns how many quantiles that passed. */
static size_t pass_quantiles(fitting *fit, size_t done)
{
    size_t count = fit->sorted.count, quantiles = fit->settings.quantiles, before = fit->passed;
    bool parts_all = count <= quantiles && !fit->settings.interpolates;
    while (fit->target <= done && fit->target < count) {
        size_t last = fit->settings.is_even ? done : fit->target;
        size_t bins_left = fit->most_edges + 1 - fit->bins->edge_count;
        fit->passed++;
        fit->target = parts_all ? fit->passed
                      : fit->settings.is_even
                          ? done + fdiv_max((count - done) / bins_left, 1)
                          : (size_t)(fdiv_arcsine_share(fit->passed, quantiles) * (double)count);
        fit->stride = fit->target - last;
    }
    return fit->passed - before;
}

static void place_fences(fitting *fit)
{
    double median = fdiv_quantile(fit->sorted, 0.5);
    for (int upper = 0; upper < 2; upper++) {
        double reach = fdiv_quantile(fit->sorted, upper ? 0.999 : 0.001) - median;
        fit->fences[upper] = reach != 0 ? median + 1.6 * reach : fit->fences[upper];
    }
}

/* Any that lie between the value before `next` and that one. */
static void add_fences(const fitting *fit, size_t next)
{
    const double *x = fit->sorted.values, *fences = fit->fences;
    for (int upper = 0; upper < 2; upper++)
        if ((next == 0 || x[next - 1] < fences[upper]) &&
            (next == fit->sorted.count || fences[upper] < x[next]))
            add_edge(fit, fences[upper], false);
}

static void add_edges(fitting *fit)
{
    fdiv_sorted sorted = fit->sorted;
    /* A value with this share stands out, however far apart the quantiles around it are. */
    double small_atom = fmax(6 / (double)fdiv_max(fdiv_count_distinct(sorted), 1), 1 / 512.0);
    size_t small_atoms_left = fit->settings.is_even ? 0 : FDIV_MOST_SMALL_ATOMS;
    double per_value = 1 / (double)fdiv_max(sorted.count, 1);
    pass_quantiles(fit, 0);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        if (fit->settings.has_fences)
            add_fences(fit, first);
        end = end_of_value(fit, first);
        size_t ties = end - first;
        double stride_share = ((double)fit->stride - 0.5) * per_value; /* safe from rounding */
        bool is_atom = sorted.count == 1 || fdiv_is_atom(sorted, ties, stride_share);
        if (!is_atom && small_atoms_left && fdiv_is_atom(sorted, ties, small_atom)) {
            is_atom = true;
            small_atoms_left--;
        }
        if (is_atom)
            add_atom(fit, first, end);
        if (end < fit->target)
            continue;
        if (!fit->settings.interpolates) {
            if (!is_atom)
                add_edge_in_gap(fit, end, 0.5, false);
            pass_quantiles(fit, end);
            continue;
        }
        /* An edge at a round number would part that number from its float32 twin. */
        const double near_half = M_PI * M_PI / 20;
        size_t in_ties = pass_quantiles(fit, end - 1), in_gap = pass_quantiles(fit, end);
        in_gap += in_ties && !in_gap && !is_atom;
        for (size_t k = 0; k < in_gap; k++)
            add_edge_in_gap(fit, end, ((double)k + near_half) / (double)in_gap, false);
    }
    add_fences(fit, sorted.count);
}

fdiv_status fdiv_edges_at_quantiles(fdiv_job *job, fdiv_sorted sorted,
                                    fdiv_quantile_settings settings, fdiv_bins *bins)
{
    size_t most = FDIV_MOST_QUANTILE_BINS(settings.quantiles) - 2,
           apart = settings.parts_infinities;
    FDIV_TRY(fdiv_bins_new(job, most, bins));
    fitting fit = {sorted,
                   settings,
                   bins,
                   .fences = {-INFINITY, INFINITY},
                   .usual_size = fmax(-fdiv_quantile(sorted, 0.25), fdiv_quantile(sorted, 0.75)),
                   .most_edges = settings.is_even ? settings.quantiles - 1 + apart : most - apart};
    if (apart)
        bins->edges[bins->edge_count++] = -DBL_MAX;
    if (settings.has_fences)
        place_fences(&fit);
    add_edges(&fit);
    if (apart) {
        bins->edges[bins->edge_count++] = INFINITY;
        bins->is_atom[0] = bins->is_atom[bins->edge_count] = true;
    }
    return FDIV_OK;
}

fdiv_status fdiv_bins_at_quantiles(fdiv_job *job, fdiv_sorted sorted,
                                   fdiv_quantile_settings settings, fdiv_bins *bins)
{
    FDIV_TRY(fdiv_edges_at_quantiles(job, sorted, settings, bins));
    return fdiv_bins_index(job, bins);
}
