#include "features/normal_scores.h"

#include "base/numeric.h"

enum { steps_per_score = 3, widest_step = 11, most_knots = 3 * (2 * widest_step + 1) };

static double quantile(fdiv_sorted probe, double share)
{
    return probe.values[(size_t)(share * (double)probe.count)];
}

/* The run of values that tie with the one at `at` is first to end - 1. */
static void find_ties(fdiv_sorted probe, size_t at, size_t *first, size_t *end)
{
    for (*first = at; *first > 0 && probe.values[*first - 1] == probe.values[at];)
        --*first;
    for (*end = at; *end < probe.count && probe.values[*end] == probe.values[at];)
        ++*end;
}

/* Adds a knot at the mid-rank of the value at `at`, unless the knots have passed it. */
static void add_knot(fdiv_sorted probe, size_t at, fdiv_knot *knots, size_t *count)
{
    size_t first = 0, end = 0;
    if (at >= probe.count || (*count && probe.values[at] <= knots[*count - 1].value))
        return;
    find_ties(probe, at, &first, &end);
    double rank = (double)(first + end) / 2 / (double)probe.count;
    knots[(*count)++] = (fdiv_knot){probe.values[at], fdiv_normal_quantile(rank)};
}

/* Few knots, so that the map is smooth; an atom's neighbours are knots, so that it stands apart. */
static size_t place_knots(fdiv_sorted probe, fdiv_knot *knots)
{
    size_t count = 0;
    for (int step = -widest_step; step <= widest_step; step++) {
        size_t at = (size_t)(fdiv_normal_cdf((double)step / steps_per_score) * (double)probe.count);
        size_t first = 0, end = 0;
        find_ties(probe, at, &first, &end);
        bool is_atom = (end - first) * 50 > probe.count + 100;
        if (is_atom && first > 0)
            add_knot(probe, first - 1, knots, &count);
        add_knot(probe, at, knots, &count);
        if (is_atom)
            add_knot(probe, end, knots, &count);
    }
    return count;
}

static bool has_heavy_tails(fdiv_sorted probe)
{
    const double normal_ratio = 3.45;
    return quantile(probe, 0.99) - quantile(probe, 0.01) >=
           1.35 * normal_ratio * (quantile(probe, 0.75) - quantile(probe, 0.25));
}

static bool is_skewed(fdiv_sorted probe)
{
    double median = quantile(probe, 0.5);
    double above = quantile(probe, 0.95) - median, below = median - quantile(probe, 0.05);
    double most = 1.6 + 3 / sqrt((double)probe.count);
    return above > most * below || below > most * above;
}

fdiv_status fdiv_taming_fit(fdiv_job *job, fdiv_arena *arena, fdiv_sorted probe, bool always_rank,
                            fdiv_taming *taming)
{
    const double normal_range = 2.563; /* from the first decile to the last */
    double zero = 0;
    if (probe.count == 0)
        probe = (fdiv_sorted){&zero, 1};
    double scale = normal_range / (quantile(probe, 0.9) - quantile(probe, 0.1));
    *taming = (fdiv_taming){.centre = quantile(probe, 0.5),
                            .scale = isfinite(scale) ? scale : 0,
                            .is_skewed = is_skewed(probe)};
    if (taming->scale > 0 && !always_rank && !taming->is_skewed && !has_heavy_tails(probe))
        return FDIV_OK;
    fdiv_knot knots[most_knots];
    taming->knot_count = place_knots(probe, knots);
    if (!(taming->knots = fdiv_arena_allocate(arena, taming->knot_count, sizeof *knots)))
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while scaling columns");
    memcpy(taming->knots, knots, taming->knot_count * sizeof *knots);
    return FDIV_OK;
}

/* Past the last knot, scores grow with the logarithm of the distance. */
static double beyond(fdiv_knot last, fdiv_knot inner, double x)
{
    if (x == last.value)
        return last.score;
    double gaps = fabs((x - last.value) / (last.value - inner.value));
    return last.score + copysign(fmin(log1p(gaps) / steps_per_score, 2), x - last.value);
}

static double normal_score(const fdiv_taming *taming, double x)
{
    const fdiv_knot *knot = taming->knots, *last = knot + taming->knot_count - 1;
    if (x <= knot->value)
        return beyond(*knot, knot[last > knot], x);
    if (x >= last->value)
        return beyond(*last, *(last - (last > knot)), x);
    for (size_t left = taming->knot_count; left > 1; left -= left / 2)
        knot += knot[left / 2].value <= x ? left / 2 : 0;
    double share = (x - knot->value) / (knot[1].value - knot->value);
    return knot->score + share * (knot[1].score - knot->score);
}

float fdiv_tame(const fdiv_taming *taming, double x)
{
    double tamed = taming->knots ? normal_score(taming, x) : (x - taming->centre) * taming->scale;
    return (float)fdiv_clamp(tamed, -FDIV_TAMED_LIMIT, FDIV_TAMED_LIMIT);
}
