#include "monitor/evidence.h"

#include "base/numeric.h"
#include "base/sort.h"
#include "inference/tuning.h"
#include "monitor/variation.h"

/* ---- Runs ---------------------------------------------------------------------------------- */

static void join(fdiv_window_run *run, fdiv_window_run more)
{
    run->windows += more.windows;
    run->rows += more.rows;
    run->squares += more.squares;
    run->shortness += more.shortness;
}

/* Joins the two neighbours that are shortest for their age. */
static void make_room(size_t pitch, fdiv_window_runs *runs)
{
    size_t best = 0;
    double age = 1, least = INFINITY;
    for (size_t r = runs->count - 1; r-- > 0;) {
        double cost = (runs->runs[r].windows + runs->runs[r + 1].windows) / age;
        best = cost <= least ? r : best;
        least = fmin(least, cost);
        age += runs->runs[r + 1].windows;
    }
    float *kept = runs->sums + best * pitch;
    for (size_t k = 0; k < pitch; k++)
        kept[k] += kept[pitch + k];
    join(&runs->runs[best], runs->runs[best + 1]);
    size_t later = --runs->count - best - 1;
    memmove(kept + pitch, kept + 2 * pitch, later * pitch * sizeof *kept);
    memmove(runs->runs + best + 1, runs->runs + best + 2, later * sizeof *runs->runs);
}

float *fdiv_add_window(const fdiv_baseline *baseline, fdiv_window_run window,
                       fdiv_window_runs *runs)
{
    size_t pitch = 2 * baseline->size;
    if (runs->count == FDIV_MOST_RUNS)
        make_room(pitch, runs);
    runs->runs[runs->count] = window;
    return memset(runs->sums + runs->count++ * pitch, 0, pitch * sizeof *runs->sums);
}

/* ---- Evidence ------------------------------------------------------------------------------ */

static double add_logs(double a, double b)
{
    double most = fmax(a, b);
    return isinf(most) ? most : most + log1p(exp(fmin(a, b) - most));
}

/* The variance of the mean of so many terms of an AR(1) series, over that of one term. */
static double variance_of_mean(double count, double r)
{
    return ((1 + r) / (1 - r) - 2 * r * (1 - pow(r, count)) / (count * fdiv_square(1 - r))) / count;
}

/* The windows since a possible start, and all since the last alarm. */
typedef struct {
    fdiv_window_run run;
    double *sums, *variances;
} totals;

/* What a score's own units show of its dispersion. */
static double dispersion_within(const totals *part, size_t at, size_t k)
{
    double usual = part->sums[at + k] * (1 - part->sums[at + k] / part->sums[at]);
    return usual > 1e-5 * part->sums[at + k] ? part->variances[at + k] / usual : 0;
}

static double weigh_view(const fdiv_baseline *baseline, const fdiv_monitored_view *view,
                         const totals *since, const totals *all)
{
    const double *sums = since->sums + view->at, *all_sums = all->sums + view->at;
    double rows = sums[0], others = view->rows + all_sums[0] - rows, evidence = -INFINITY;
    if (!(rows > 0 && others > 0))
        return evidence;
    double inverse = 1 / rows + 1 / others, windows = since->run.windows;
    double earlier = fmax((double)baseline->windows + all->run.windows - windows, 1);
    double unevenness = windows * since->run.squares / fdiv_square(since->run.rows);
    double shortness = since->run.shortness / fdiv_square(since->run.rows);
    double priors[] = {FDIV_TUNED(monitor_small_change), FDIV_TUNED(monitor_large_change)};
    double screen = FDIV_TUNED(monitor_screen) * inverse;
    for (size_t k = 1; k <= view->score_count; k++) {
        const fdiv_view_score *score = &view->scores[k - 1];
        double other_sum = (double)score->mean * view->rows + all_sums[k] - sums[k];
        double p = (sums[k] + other_sum) / (rows + others);
        double difference = sums[k] / rows - other_sum / others;
        if (!(difference * difference > screen * score->dispersion * p * (1 - p)) ||
            difference * score->direction < 0)
            continue;
        double variance = score->dispersion * inverse + shortness * score->short_excess;
        if (score->excess > 0)
            variance +=
                score->excess * (unevenness * variance_of_mean(windows, score->persistence) +
                                 variance_of_mean(earlier, score->persistence));
        variance = fmax(variance, inverse * fmax(dispersion_within(since, view->at, k),
                                                 dispersion_within(all, view->at, k)));
        double square = fdiv_deviance(sums[k], rows, other_sum, others) * inverse / variance;
        if (view->freedom > 0) /* from Student's t to a z-score (Wallace, 1959) */
            square = (view->freedom - 0.5) * log1p(square / view->freedom);
        for (size_t i = 0; i < FDIV_COUNT(priors); i++) {
            double g = priors[i] * windows * others / (rows + others);
            double weight = score->prior * (score->direction ? 1 : 0.5);
            evidence = add_logs(evidence, log(weight / sqrt(1 + g)) + square / 2 * g / (1 + g));
        }
    }
    return evidence;
}

static void add_run(const fdiv_baseline *baseline, const fdiv_window_runs *runs, size_t r,
                    totals *to)
{
    const float *sums = runs->sums + r * 2 * baseline->size;
    join(&to->run, runs->runs[r]);
    for (size_t k = 0; k < 2 * baseline->size; k++)
        to->sums[k] += sums[k];
}

fdiv_status fdiv_weigh_evidence(fdiv_job *job, const fdiv_baseline *baseline,
                                const fdiv_window_runs *runs, double *of_view, fdiv_change *change)
{
    size_t size = baseline->size;
    double *room = FDIV_NEW(job, double, 4 * size + baseline->view_count), *own = room + 4 * size;
    totals since = {{0}, room, room + size}, all = {{0}, room + 2 * size, room + 3 * size};
    for (size_t r = runs->count; r-- > 0;)
        add_run(baseline, runs, r, &all);
    for (size_t r = runs->count; r-- > 0;) {
        add_run(baseline, runs, r, &since);
        double evidence = -INFINITY;
        for (size_t v = 0; v < baseline->view_count; v++) {
            own[v] = weigh_view(baseline, &baseline->views[v], &since, &all);
            evidence = add_logs(evidence, own[v]);
        }
        if (r + 1 == runs->count || evidence > change->evidence) {
            *change = (fdiv_change){evidence, r};
            memcpy(of_view, own, baseline->view_count * sizeof *own);
        }
    }
    return fdiv_advance(job, 0);
}

/* ---- Columns ------------------------------------------------------------------------------- */

/* The column that a view of several reads, however little, and that alone shows nearly as much; or
 * SIZE_MAX. */
static size_t simpler_cause(const fdiv_monitored_view *view, double evidence,
                            const double *of_column)
{
    size_t cause = view->column;
    if (view->kind == FDIV_VIEW_PAIR && of_column[view->other] > of_column[cause])
        cause = view->other;
    for (size_t k = 0; k < view->link.count; k++)
        if (of_column[view->link.terms[k].column] > of_column[cause])
            cause = view->link.terms[k].column;
    return of_column[cause] > evidence - FDIV_TUNED(monitor_simpler) ? cause : SIZE_MAX;
}

/* A view of all numbers names them all, unless one is named already or alone shows nearly as much.
 */
static void name_all(const fdiv_baseline *baseline, fdiv_view_kind kind, double evidence,
                     const double *of_column, uint8_t *marks)
{
    size_t width = baseline->frame->schema.width, cause = 0;
    for (size_t j = 0; j < width; j++) {
        if (marks[j])
            return;
        cause = of_column[j] > of_column[cause] ? j : cause;
    }
    bool is_one = of_column[cause] > evidence - FDIV_TUNED(monitor_simpler);
    for (size_t j = 0; j < width; j++)
        if (is_one ? j == cause : baseline->columns[j].scores != NULL)
            marks[j] = (uint8_t)(1 + (is_one ? FDIV_VIEW_VALUES : kind));
}

fdiv_status fdiv_name_columns(fdiv_job *job, const fdiv_baseline *baseline, const double *of_view,
                              double least, uint8_t *marks)
{
    size_t width = baseline->frame->schema.width, count = 0;
    double *of_column = FDIV_NEW(job, double, width + baseline->view_count);
    double *keys = of_column + width;
    uint32_t *order = FDIV_NEW(job, uint32_t, baseline->view_count);
    memcpy(of_column, of_view, width * sizeof *of_column);
    for (uint32_t v = 0; v < baseline->view_count; v++) {
        const fdiv_monitored_view *view = &baseline->views[v];
        if (view->kind < FDIV_VIEW_LINK) {
            of_column[view->column] = fmax(of_column[view->column], of_view[v]);
            if (of_view[v] >= least && !marks[view->column])
                marks[view->column] = (uint8_t)(1 + view->kind);
        } else if (of_view[v] >= least) { /* a view of all numbers says least, and comes last */
            keys[order[count++] = v] = fdiv_reads_all_numbers(view->kind) ? 1e300 : -of_view[v];
        }
    }
    FDIV_TRY(count ? fdiv_sort_by_key(job, keys, order, count) : FDIV_OK);
    for (const uint32_t *v = order; v < order + count; v++) { /* the strongest first */
        const fdiv_monitored_view *view = &baseline->views[*v];
        if (fdiv_reads_all_numbers(view->kind)) {
            name_all(baseline, view->kind, of_view[*v], of_column, marks);
            continue;
        }
        size_t columns[FDIV_MOST_TERMS], left = fdiv_columns_of_view(view, columns);
        while (left > 0 && !marks[columns[left - 1]])
            left--;
        if (left > 0)
            continue;
        size_t cause = simpler_cause(view, of_view[*v], of_column);
        if (cause != SIZE_MAX)
            marks[cause] = 1 + FDIV_VIEW_VALUES;
        else if (view->kind == FDIV_VIEW_PAIR)
            marks[view->column] = marks[view->other] = 1 + FDIV_VIEW_PAIR;
        else
            marks[view->column] = 1 + FDIV_VIEW_LINK;
    }
    return FDIV_OK;
}
