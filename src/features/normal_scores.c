#include "features/normal_scores.h"

#include "base/numeric.h"
#include "inference/tuning.h"

enum { steps_per_deviation = 3 };

/* The run of values that tie with one. */
typedef struct {
    size_t first, end;
} ties;

static ties ties_of(fdiv_sorted sample, size_t at)
{
    return (ties){fdiv_count_below(sample.values, at, sample.values[at]),
                  fdiv_end_of_ties(sample, at)};
}

/* Adds a knot at the mid-rank of the value at `at`, unless the knots have passed that value. */
static void add_knot(fdiv_sorted sample, size_t at, fdiv_normal_scores *scores)
{
    if (at >= sample.count ||
        (scores->count && sample.values[at] <= scores->knots[scores->count - 1].value))
        return;
    ties run = ties_of(sample, at);
    double rank = (double)(run.first + run.end) / 2 / (double)sample.count;
    double score = fdiv_clamp(fdiv_normal_quantile(rank), -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT);
    scores->knots[scores->count++] = (fdiv_knot){sample.values[at], score};
}

static size_t place_of(fdiv_sorted sample, double score)
{
    return (size_t)(fdiv_normal_cdf(score) * (double)sample.count);
}

/* An atom's neighbours are knots too, so that the atom stands apart from them. */
void fdiv_normal_scores_fit(fdiv_sorted sample, fdiv_normal_scores *scores)
{
    double zero = 0;
    sample = sample.count ? sample : (fdiv_sorted){&zero, 1};
    double atom_share = FDIV_TUNED(knot_atom_share) + 2.5 / (double)sample.count;
    scores->count = 0;
    for (int step = -FDIV_KNOT_STEPS; step <= FDIV_KNOT_STEPS; step++) {
        size_t at = place_of(sample, (double)step / steps_per_deviation);
        ties run = ties_of(sample, at);
        bool is_atom = fdiv_is_atom(sample, run.end - run.first, atom_share);
        if (is_atom && run.first > 0)
            add_knot(sample, run.first - 1, scores);
        add_knot(sample, at, scores);
        if (is_atom)
            add_knot(sample, run.end, scores);
    }
}

void fdiv_normal_scores_fit_finely(fdiv_sorted sample, fdiv_normal_scores *scores)
{
    double zero = 0;
    sample = sample.count ? sample : (fdiv_sorted){&zero, 1};
    scores->count = 0;
    for (int step = -3 * FDIV_KNOT_STEPS; step <= 3 * FDIV_KNOT_STEPS; step++)
        add_knot(sample, place_of(sample, (double)step / (3 * steps_per_deviation)), scores);
}

/* Past the last knot, scores grow with the logarithm of the distance. */
static float extrapolate(fdiv_knot last, fdiv_knot inner, double x)
{
    if (x == last.value)
        return (float)last.score;
    double gaps = fabs((x - last.value) / (last.value - inner.value));
    double rise = copysign(fmin(log1p(gaps) / steps_per_deviation, 2), x - last.value);
    return (float)fdiv_clamp(last.score + rise, -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT);
}

float fdiv_normal_score(const fdiv_normal_scores *scores, double x)
{
    const fdiv_knot *knot = scores->knots, *last = knot + scores->count - 1;
    if (x <= knot->value)
        return extrapolate(*knot, knot[last > knot], x);
    if (x >= last->value)
        return extrapolate(*last, *(last - (last > knot)), x);
    for (size_t left = scores->count; left > 1; left -= left / 2)
        knot += knot[left / 2].value <= x ? left / 2 : 0;
    double share = (x - knot->value) / (knot[1].value - knot->value); /* NaN if both overflow */
    return (float)(knot->score + (share < 1 ? share : 1) * (knot[1].score - knot->score));
}

static double range(fdiv_sorted sample, double from, double to)
{
    return fdiv_quantile(sample, to) - fdiv_quantile(sample, from);
}

bool fdiv_is_skewed(fdiv_sorted sample)
{
    double above = range(sample, 0.5, 0.95), below = range(sample, 0.05, 0.5);
    double most = FDIV_TUNED(skew_ratio) + FDIV_TUNED(skew_noise) / sqrt((double)sample.count);
    return above > most * below || below > most * above;
}

bool fdiv_has_heavy_tails(fdiv_sorted sample)
{
    const double normal_ratio = 3.45;
    return range(sample, 0.01, 0.99) >=
           FDIV_TUNED(heavy_tail_ratio) * normal_ratio * range(sample, 0.25, 0.75);
}

/* By spacings: a block of m sorted values has a width whose logarithm varies by about 1 / sqrt(m).
 * A valley is a block that is clearly wider than one on its left and one on its right. */
bool fdiv_has_modes(fdiv_sorted sample)
{
    enum { most_blocks = 48 };
    if (sample.count == 0 || 2 * fdiv_count_distinct(sample) < sample.count)
        return false;
    size_t size =
        fdiv_max((size_t)sqrt(1.5 * (double)sample.count), sample.count / most_blocks + 1);
    size_t blocks = (sample.count - 1) / size;
    double ratio = exp(FDIV_TUNED(modes_least_z) * sqrt(2 / (double)size));
    double widths[most_blocks], on_left[most_blocks], on_right = INFINITY;
    for (size_t b = 0; b < blocks; b++) {
        widths[b] = sample.values[(b + 1) * size] - sample.values[b * size];
        on_left[b] = b ? fmin(on_left[b - 1], widths[b]) : widths[b];
    }
    for (size_t b = blocks; b-- > 0;) {
        on_right = fmin(on_right, widths[b]);
        if (widths[b] > ratio * fmax(on_left[b], on_right))
            return true;
    }
    return false;
}
