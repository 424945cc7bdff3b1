/* The tests of profiles, which have no rows to permute. Each view is tested on its histogram in
 * three ways, which a weighted Bonferroni bound combines; Holm's method combines the columns.
 *
 * Weights and dependence enter as Rao and Scott's (1981) correction: counts are divided by their
 * design effect. That of the weights varies along the view, and that of the units is an estimate,
 * so normal tails become Student's. */
#include "permutation/test.h"

#include "base/numeric.h"
#include "data/subsample.h"
#include "inference/multiple_testing.h"
#include "inference/tuning.h"

typedef struct {
    const fdiv_histogram *histogram;
    const fdiv_view_noise *noise;
    double rows[FDIV_SIDES]; /* effective */
    double kish[FDIV_SIDES]; /* the design effect of the weights, over the whole view */
    double freedom;          /* of the variance of a difference */
    double all;              /* every row */
} tested;

static double pooled_before(const tested *view, size_t bin)
{
    return view->histogram->before[FDIV_P][bin] + view->histogram->before[FDIV_Q][bin];
}

/* The first bin with this share of the pooled rows before it. */
static size_t bin_at(const tested *view, double share)
{
    size_t low = 0, high = view->histogram->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pooled_before(view, middle) < share * view->all)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double share_in(const tested *view, int side, size_t first, size_t end)
{
    const double *before = view->histogram->before[side];
    return (before[end] - before[first]) / before[view->histogram->count];
}

/* A side's effective rows, as these bins see them: fewer where the weights are large. Rows that are
 * so heavy that none was drawn would not show, so the run is widened until it holds several. */
static double rows_for(const tested *view, int side, size_t first, size_t end)
{
    const double *squares = view->noise->squares[side], *before = view->histogram->before[side];
    size_t count = view->histogram->count;
    for (size_t step = 1; squares; step *= 2) {
        double sum = before[end] - before[first], square = squares[end] - squares[first];
        if (sum > 0 && sum * sum >= FDIV_TUNED(counts_weighted_rows) * square)
            return fmax(view->rows[side] * fmin(view->kish[side] * sum / square, 1), 1);
        if (end - first == count)
            break;
        first -= fdiv_min(step, first);
        end = fdiv_min(end + step, count);
    }
    return view->rows[side];
}

/* The tail of Student's distribution where the normal has this one (Wallace, 1959). */
static double student_tail(const tested *view, double tail)
{
    if (isinf(view->freedom) || tail >= 0.5)
        return tail;
    double z = fdiv_normal_quantile(fmax(tail, 1e-300));
    return fdiv_normal_cdf(-sqrt((view->freedom - 0.5) * log1p(z * z / view->freedom)));
}

/* ---- One run of bins against the rest: exact, so it serves however few rows there are ------- */

typedef struct {
    double in[FDIV_SIDES], rows[FDIV_SIDES];
    double evidence; /* half the G statistic */
    size_t tried;
} best_run;

static double g_term(double seen, double expected)
{
    return seen > 0 ? seen * log(seen / expected) : 0;
}

static void try_run(const tested *view, size_t first, size_t end, best_run *best)
{
    if (first >= end)
        return;
    best_run run = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        run.rows[side] = floor(rows_for(view, side, first, end));
        run.in[side] = round(share_in(view, side, first, end) * run.rows[side]);
    }
    double share = (run.in[FDIV_P] + run.in[FDIV_Q]) / (run.rows[FDIV_P] + run.rows[FDIV_Q]);
    for (int side = 0; side < FDIV_SIDES; side++)
        run.evidence += g_term(run.in[side], share * run.rows[side]) +
                        g_term(run.rows[side] - run.in[side], (1 - share) * run.rows[side]);
    run.tried = best->tried += share > 0 && share < 1;
    if (run.evidence > best->evidence)
        *best = run;
}

/* Fisher's tail. Its terms fall ever faster, so a geometric series bounds it, closely if it is
 * small. */
static double tail_of(const best_run *run)
{
    const double *in = run->in, *rows = run->rows;
    int more = in[FDIV_Q] * rows[FDIV_P] > in[FDIV_P] * rows[FDIV_Q];
    double a = in[more], b = in[!more], n = rows[more], m = rows[!more];
    double first =
        exp(fdiv_log_choose(n, a) + fdiv_log_choose(m, b) - fdiv_log_choose(n + m, a + b));
    double ratio = (n - a) * b / ((a + 1) * (m - b + 1));
    return ratio < 1 ? first / (1 - ratio) : 1;
}

static double scan_pvalue(const tested *view, bool is_ordered)
{
    enum { finest = 32 };
    size_t count = view->histogram->count;
    best_run best = {0};
    for (size_t c = is_ordered ? count - 1 : 0; c < count;
         c++) /* of numbers, missing is the last */
        try_run(view, c, c + 1, &best);
    if (is_ordered) {
        size_t cuts[finest + 1];
        for (size_t k = 0; k <= finest; k++)
            cuts[k] = bin_at(view, (double)k / finest);
        for (size_t width = finest / 2; width > 0; width /= 2)
            for (size_t k = 0; k < finest; k += width)
                try_run(view, cuts[k], cuts[k + width], &best);
        for (int depth = 7; ldexp(view->all, -depth) >= 1; depth += 2) {
            try_run(view, 0, bin_at(view, ldexp(1, -depth)), &best);
            try_run(view, bin_at(view, 1 - ldexp(1, -depth)), count, &best);
        }
    }
    return best.evidence > 0
               ? 2 * (double)fdiv_max(best.tried, 1) * student_tail(view, tail_of(&best))
               : 1;
}

/* ---- Smooth changes: Neyman's first four components, in Legendre polynomials of the rank ---- */

enum { DEGREES = 4 };

/* Sums of a score's powers 0 to 3. */
typedef double moments[4];

static void add_moments(moments sums, double weight, double score)
{
    sums[0] += weight;
    sums[1] += weight * score;
    sums[2] += weight * score * score;
    sums[3] += weight * score * score * score;
}

static double square_about(const moments sums, double centre)
{
    return sums[2] - centre * (2 * sums[1] - centre * sums[0]);
}

typedef struct {
    moments of_side[FDIV_SIDES], pooled; /* by shares */
    moments heavier; /* by what a bin's weights add to the variance, beyond Kish's effect */
} component;

static double component_pvalue(const tested *view, const component *sums, bool is_location)
{
    double gap = fabs(sums->of_side[FDIV_P][1] - sums->of_side[FDIV_Q][1]), mean = sums->pooled[1];
    double per_rows = 1 / view->rows[FDIV_P] + 1 / view->rows[FDIV_Q];
    double spread = fmax(sums->pooled[2] - mean * mean, 0), variance = spread * per_rows;
    double reach = 1 + fabs(mean);
    if (gap <= 1e-12 || spread == 0)
        return 1;
    /* Units leave few effective rows, so the location is studentised as in Welch's test, and its
     * skewness is taken as it is: Student's tail does the rest. */
    if (is_location && !isinf(view->freedom)) {
        double within = 0;
        for (int side = 0; side < FDIV_SIDES; side++)
            within += square_about(sums->of_side[side], sums->of_side[side][1]) / view->rows[side];
        variance = fmax(within, FDIV_TUNED(counts_least_variance) * variance);
        if (view->kish[FDIV_P] * view->kish[FDIV_Q] == 1)
            reach = fabs(sums->pooled[3] - mean * (3 * spread + mean * mean)) / spread;
    }
    /* Bernstein's term widens the normal tail by as much as skewed scores could. */
    variance += fmax(square_about(sums->heavier, mean), 0) + gap * reach * per_rows / 3;
    return 2 * student_tail(view, fdiv_normal_cdf(-gap / sqrt(variance)));
}

static double smooth_pvalue(const tested *view)
{
    static const double weights[DEGREES] = {0.5, 0.3, 0.1, 0.1};
    const fdiv_histogram *histogram = view->histogram;
    const double rows[] = {fdiv_histogram_rows(histogram, FDIV_P),
                           fdiv_histogram_rows(histogram, FDIV_Q)};
    component sums[DEGREES] = {0};
    for (size_t c = 0; c < histogram->count; c++) {
        double in[] = {fdiv_histogram_in(histogram, FDIV_P, c),
                       fdiv_histogram_in(histogram, FDIV_Q, c)};
        if (in[FDIV_P] + in[FDIV_Q] == 0)
            continue;
        double x = (2 * pooled_before(view, c) + in[FDIV_P] + in[FDIV_Q]) / view->all - 1,
               s = x * x;
        double scores[DEGREES] = {x, 1.5 * s - 0.5, x * (2.5 * s - 1.5),
                                  (4.375 * s - 3.75) * s + 0.375};
        double added = 0;
        for (int side = 0; side < FDIV_SIDES; side++) {
            const double *squares = view->noise->squares[side];
            add_moments(sums->of_side[side], in[side], x);
            for (int k = 1; k < DEGREES; k++) { /* these need only two */
                sums[k].of_side[side][1] += in[side] * scores[k];
                sums[k].of_side[side][2] += in[side] * scores[k] * scores[k];
            }
            if (squares)
                added += (squares[c + 1] - squares[c] - view->kish[side] * in[side]) /
                         (view->kish[side] * rows[side] * view->rows[side]);
        }
        for (int k = 0; added != 0 && k < DEGREES; k++)
            add_moments(sums[k].heavier, added, scores[k]);
    }
    double least = 1;
    for (int k = 0; k < DEGREES; k++) {
        for (int power = 0; power < 4; power++)
            for (int side = 0; side < FDIV_SIDES; side++) {
                sums[k].pooled[power] += sums[k].of_side[side][power] / view->all;
                sums[k].of_side[side][power] /= rows[side];
            }
        least = fmin(least, component_pvalue(view, &sums[k], k == 0) / weights[k]);
    }
    return least;
}

/* ---- Many small changes: Pearson's chi-squared, on runs of bins that are large enough ---- */

static double pearson_pvalue(const tested *view, bool is_ordered)
{
    double least =
        fmax(FDIV_TUNED(counts_pearson_rows) / fmin(view->rows[FDIV_P], view->rows[FDIV_Q]),
             is_ordered ? 1 / 32.0 : 0) *
        view->all;
    double statistic = 0, freedom = -1;
    for (size_t first = 0, end = 1; first < view->histogram->count; end++) {
        double pooled = pooled_before(view, end) - pooled_before(view, first);
        if (end < view->histogram->count &&
            (pooled < least || view->all - pooled_before(view, end) < least))
            continue;
        double gap = share_in(view, FDIV_P, first, end) - share_in(view, FDIV_Q, first, end);
        statistic +=
            gap * gap * view->all / pooled /
            (1 / rows_for(view, FDIV_P, first, end) + 1 / rows_for(view, FDIV_Q, first, end));
        freedom++;
        first = end;
    }
    if (freedom < 2)
        return 1;
    double variance = 2 / (9 * freedom); /* of the cube root: Wilson and Hilferty */
    return student_tail(
        view, fdiv_normal_cdf((1 - variance - cbrt(statistic / freedom)) / sqrt(variance)));
}

static double view_pvalue(const fdiv_view_noise *noise, fdiv_histogram histogram, bool is_ordered)
{
    tested view = {&histogram, noise, .all = 0};
    double variance = 0, per_freedom = 0; /* Welch and Satterthwaite's */
    for (int side = 0; side < FDIV_SIDES; side++) {
        double rows = fdiv_histogram_rows(&histogram, side);
        view.kish[side] =
            noise->squares[side] ? fmax(noise->squares[side][histogram.count] / rows, 1) : 1;
        view.rows[side] =
            fmax(floor(rows / (noise->design_effect[side] * view.kish[side]) + 1e-3), 1);
        view.all += rows;
        variance += 1 / view.rows[side];
        per_freedom += 1 / (fdiv_square(view.rows[side]) * noise->freedom[side]);
    }
    view.freedom = variance * variance / per_freedom;
    double scan = scan_pvalue(&view, is_ordered), pearson = pearson_pvalue(&view, is_ordered);
    if (!is_ordered)
        return fmin(2 * fmin(scan, pearson), 1);
    double of_scan = FDIV_TUNED(counts_scan_share), of_pearson = FDIV_TUNED(counts_pearson_share);
    double smooth = smooth_pvalue(&view) / (1 - (of_scan + of_pearson));
    return fmin(fmin(scan / of_scan, pearson / of_pearson), fmin(smooth, 1));
}

fdiv_status fdiv_test_counted_columns(fdiv_job *job, const fdiv_comparison *profiles,
                                      double *pvalues)
{
    for (size_t j = 0; j < profiles->width; j++)
        pvalues[j] =
            view_pvalue(&profiles->column_noise[j], fdiv_binned_with_missing(&profiles->columns[j]),
                        !profiles->columns[j].column->labels);
    return fdiv_adjust_holm(job, pvalues, profiles->width);
}

/* Beside a short row sample, many dependent rows add little power, and make regions so small that
 * the sample has too few rows in them to show its variance. So the longer side is thinned. */
static fdiv_status test_samples(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                fdiv_test_outcome *outcome)
{
    int longer = pair->side[FDIV_Q].rows > pair->side[FDIV_P].rows;
    size_t most = (size_t)(FDIV_TUNED(counts_sample_ratio) * (double)pair->side[!longer].rows);
    if (pair->side[longer].rows <= most || pair->units.side[longer].size < 2)
        return fdiv_test_rows(job, pair, options, NULL, outcome);
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_stratified_rows(job, pair->side[side].rows, most, &rows[side]));
    fdiv_pair *thinned = FDIV_NEW(job, fdiv_pair, 1);
    FDIV_TRY(fdiv_pair_take(job, pair, rows, thinned));
    fdiv_side_units *units = &thinned->units.side[longer];
    double share = (double)most / (double)pair->side[longer].rows;
    units->block = (size_t)fmax(round((double)pair->units.side[longer].block * share), 1);
    units->design_effect = 1 + (units->design_effect - 1) * share;
    thinned->side[longer].is_drawn = true;
    thinned->side[!longer].is_drawn = pair->side[!longer].is_drawn;
    return fdiv_test_rows(job, thinned, options, NULL, outcome);
}

fdiv_status fdiv_test_counts(fdiv_job *job, const fdiv_comparison *profiles,
                             const fdiv_options *options, fdiv_test_outcome *outcome)
{
    bool is_sliced = strcmp(options->method, "sliced") == 0;
    bool is_auto = strcmp(options->method, "auto") == 0;
    bool by_rows = is_auto && profiles->width > 1 && profiles->sample;
    size_t directions = is_sliced || profiles->width > 1 ? profiles->directions.count : 0, best = 0;
    double *pvalues = FDIV_NEW(job, double, profiles->width), direction = 1;
    FDIV_TRY(is_sliced ? fdiv_need_directions(job, &profiles->directions)
                       : fdiv_test_counted_columns(job, profiles, pvalues));
    for (size_t j = 0; j < profiles->width; j++)
        best = pvalues[j] < pvalues[best] ? j : best;
    for (size_t k = 0; k < directions; k++) {
        double own = view_pvalue(&profiles->direction_noise[k],
                                 profiles->directions.views[k].histogram, true);
        direction = fmin(direction, (double)directions * own);
    }
    fdiv_test_outcome of_rows = {.pvalue = 1};
    FDIV_TRY(by_rows ? test_samples(job, profiles->sample, options, &of_rows) : FDIV_OK);
    double least = is_sliced ? direction : fmin(pvalues[best], direction);
    *outcome = (fdiv_test_outcome){
        .pvalue = fmin(fmin(least, of_rows.pvalue) * (!is_sliced + (directions > 0) + by_rows), 1),
        .finding = {.kind = FDIV_VIEW_DIRECTION, .what = "distribution"}};
    if (of_rows.pvalue < least) {
        outcome->finding = of_rows.finding;
    } else if (!is_sliced && pvalues[best] <= fmax(direction, 1e-6)) {
        outcome->finding.kind = FDIV_VIEW_COLUMN; /* the simpler answer, where it is clear enough */
        outcome->finding.columns[0] = profiles->columns[best].column->name;
    }
    if (!is_auto)
        return fdiv_note(job, "a profile has no rows to permute, so this tests each view's counts, "
                              "at no one `order` or `divergence`");
    if (by_rows || profiles->width == 1)
        return FDIV_OK;
    return fdiv_note(job,
                     "without a row `sample`, the test sees only single columns%s, not pairs of "
                     "columns or neighbourhoods",
                     directions ? " and fixed directions" : "");
}
