#include "monitor/variation.h"

#include "base/numeric.h"
#include "inference/tuning.h"
#include "monitor/views.h"
#include "profile/groups.h"

static double deviance_term(double found, double expected)
{
    return found > 0 && expected > 0 ? found * log(found / expected) : 0;
}

double fdiv_deviance(double sum, double rows, double other_sum, double other_rows)
{
    double p = (sum + other_sum) / (rows + other_rows);
    return fmax(2 * (deviance_term(sum, rows * p) + deviance_term(rows - sum, rows * (1 - p)) +
                     deviance_term(other_sum, other_rows * p) +
                     deviance_term(other_rows - other_sum, other_rows * (1 - p))),
                0);
}

/* Whether the score's mean over so many rows is near normal. */
static bool is_common(const fdiv_view_score *score, double rows)
{
    return rows * fminf(score->mean, 1 - score->mean) >= 5 * score->dispersion;
}

/* The lag-1 autocorrelation, with its first-order bias taken off (Kendall, 1954). */
static double autocorrelation_of(const double *x, size_t count)
{
    double squares = fdiv_dot(x, x, count);
    if (count < 3 || !(squares > 0))
        return 0;
    double r = fdiv_dot(x, x + 1, count - 1) / squares;
    return fmax(r + (1 + 3 * r) / (double)count, 0);
}

/* ---- Dependent rows ------------------------------------------------------------------------ */

/* Blocks that are short beside a slow series are still correlated. */
static double serial_factor(const fdiv_monitored_view *view, const double *sums, size_t groups)
{
    enum { MOST = 256 };
    double deviations[MOST];
    size_t count = fdiv_min(groups, MOST), pitch = view->score_count + 1;
    for (size_t g = 0; g < count; g++)
        deviations[g] = sums[g * pitch + 1] - sums[g * pitch] * view->scores->mean;
    double r = fmin(autocorrelation_of(deviations, count), 0.9);
    return (1 + r) / (1 - r);
}

/* A rare score shows too little of its own effect, and gets that of the view's common ones. */
void fdiv_learn_design_effects(const double *sums, size_t groups, bool are_in_order,
                               fdiv_monitored_view *view)
{
    double rows = fdiv_total_of(view, sums, groups, 0), squares = 0, fourths = 0;
    for (size_t g = 0; g < groups; g++) {
        squares += fdiv_square(sums[g * (view->score_count + 1)]);
        fourths += fdiv_square(fdiv_square(sums[g * (view->score_count + 1)]));
    }
    if (view->score_count == 0 || !(fourths > 0))
        return;
    double factor = are_in_order ? serial_factor(view, sums, groups) : 1;
    double effects[2 * (FDIV_NO_BIN + 1)], least = 1, total = 0, common = 0;
    for (size_t k = 0; k < view->score_count; k++) {
        const fdiv_view_score *score = &view->scores[k];
        double usual = rows * score->dispersion * score->mean * (1 - score->mean);
        effects[k] =
            usual > 0 ? factor * fdiv_variance_of_total(view, sums, groups, k + 1) / usual : 0;
        least = score->shape == FDIV_SHAPE_INTERVAL ? least : fmax(least, effects[k]);
        total += is_common(score, rows) ? effects[k] : 0;
        common += is_common(score, rows);
    }
    least = fmax(least, total / fmax(common, 1));
    for (size_t k = 0; k < view->score_count; k++)
        view->scores[k].dispersion *= (float)fmax(effects[k], least);
    view->freedom = (float)fmax(
        FDIV_TUNED(monitor_unit_freedom) * (squares * squares / fourths - 1) / sqrt(factor), 2);
}

/* ---- Ordinary variation -------------------------------------------------------------------- */

/* A score in each window against the other windows. */
typedef struct {
    size_t count;       /* of the windows that have rows */
    double rows;        /* their harmonic mean */
    double mean_square; /* of the deviations, which the dispersion over `rows` is part of */
    double largest;     /* of their squares */
} deviations;

/* On the scale on which a share of n independent rows has the variance 1 / n. */
static deviations deviations_of(const fdiv_monitored_view *view, const double *sums, size_t windows,
                                size_t k, double *each)
{
    double rows = fdiv_total_of(view, sums, windows, 0), inverses = 0;
    double total = fdiv_total_of(view, sums, windows, k + 1);
    deviations found = {0};
    for (const double *own = sums; windows-- > 0; own += view->score_count + 1) {
        double others = rows - own[0], sum = own[k + 1];
        if (!(own[0] > 0 && others > 1e-9 * rows))
            continue;
        double square = fdiv_deviance(sum, own[0], total - sum, others) * (1 / own[0] + 1 / others);
        square *= others / rows; /* the others' mean has an error too */
        if (each)
            each[found.count] = copysign(sqrt(square), sum * rows - total * own[0]);
        found.count++;
        found.mean_square += square;
        found.largest = fmax(found.largest, square);
        inverses += 1 / own[0];
    }
    found.mean_square /= fmax((double)found.count, 1);
    found.rows = found.count ? (double)found.count / inverses : 1;
    return found;
}

double fdiv_test_variation(const fdiv_monitored_view *view, const double *sums, size_t windows,
                           double *tested)
{
    double most = -INFINITY;
    for (size_t k = 0; k < view->score_count; k++) {
        const fdiv_view_score *score = &view->scores[k];
        if (!is_common(score, view->rows / (double)windows) && k > 0)
            continue;
        deviations found = deviations_of(view, sums, windows, k, NULL);
        if (found.count < 2)
            continue;
        double ratio = found.mean_square * found.rows / score->dispersion;
        most = fmax(most, fdiv_z_of_ratio(ratio, (double)found.count - 1));
        ++*tested;
    }
    return most;
}

/* Real windows have heavy tails. So the variance is at least that at which the most extreme window
 * of the reference is no surprise. */
static double variance_of(deviations found)
{
    double usual_largest = fdiv_square(fdiv_normal_quantile(1 - 0.1 / ((double)found.count + 1)));
    return fmax(found.mean_square, FDIV_TUNED(monitor_extreme) * found.largest / usual_largest);
}

fdiv_status fdiv_learn_variation(fdiv_job *job, const double *sums, size_t windows,
                                 fdiv_monitored_view *view)
{
    double *each = FDIV_NEW(job, double, windows), tested = 0;
    double z = fdiv_test_variation(view, sums, windows, &tested);
    bool is_steady = z < fdiv_normal_quantile(1 - 0.05 / fmax(tested, 1));
    double excesses = 0, persistences = 0, filled = 0;
    float of_rare = 0;
    for (size_t k = 0; k < view->score_count; k++) {
        fdiv_view_score *score = &view->scores[k];
        deviations found = deviations_of(view, sums, windows, k, each);
        double noise = score->dispersion / found.rows;
        double excess = fmax((is_steady ? found.mean_square : variance_of(found)) - noise, 0);
        double r = autocorrelation_of(each, found.count) * found.mean_square /
                   fmax(found.mean_square - noise, noise / 2);
        score->excess = (float)excess;
        score->persistence = (float)fmin(r, FDIV_TUNED(monitor_persistence));
        excesses += excess / score->dispersion;
        persistences += excess / score->dispersion * score->persistence;
        if (fminf(score->mean, 1 - score->mean) < 0.05)
            of_rare = fmaxf(of_rare, score->excess);
        filled = (double)found.count;
    }
    /* What the reference seldom showed may yet come in a run of rows, as other rare things did. */
    view->rare_excess = fmaxf(view->rare_excess, is_steady ? 0 : of_rare);
    double least = fmax(FDIV_TUNED(monitor_least_excess) * view->rare_excess,
                        is_steady ? 0 : filled / view->rows);
    for (fdiv_view_score *it = view->scores; it < view->scores + view->score_count; it++) {
        it->excess = (float)fmax(it->excess, least * it->dispersion);
        it->persistence = (float)fmax(it->persistence, persistences / fmax(excesses, 1e-30));
    }
    filled = fmax(filled - 1, 1);
    view->freedom =
        (float)(is_steady && least == 0 ? 4 * filled
                                        : 1 / (1 / filled + 1 / FDIV_TUNED(monitor_tail_freedom)));
    return FDIV_OK;
}

fdiv_status fdiv_learn_short_variation(fdiv_job *job, const double *sums, size_t parts,
                                       fdiv_monitored_view *view)
{
    for (size_t k = 0; k < view->score_count; k++) {
        fdiv_view_score *score = &view->scores[k];
        deviations found = deviations_of(view, sums, parts, k, NULL);
        score->short_excess = (float)fmax(variance_of(found) - score->dispersion / found.rows, 0);
    }
    return fdiv_advance(job, 0);
}
