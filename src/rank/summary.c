#include "rank/summary.h"

#include "base/numeric.h"
#include "rank/column.h"
#include "rank/frequencies.h"

enum { least_order = 4, usual_order = 16, order_step = 4, pilot_views = 8 };

/* The parts of an estimate's error. */
typedef struct {
    double plugin, value;
    double first_order, second_order; /* variances */
    double freedom;                   /* of the first */
    double bias_left; /* room for the bias's next order, which averaging views does not shrink */
} error_parts;

static double pooled_rows(const double rows[FDIV_SIDES])
{
    return 1 / (1 / rows[FDIV_P] + 1 / rows[FDIV_Q]);
}

static error_parts parts_of(const fdiv_tally *tally, const fdiv_account *account)
{
    double views = (double)tally->views, overlap = 0, weights = 0;
    error_parts parts = {.plugin = account->sum.plugin / views,
                         .value = (account->sum.plugin - account->sum.bias) / views,
                         .freedom = INFINITY,
                         .bias_left =
                             2 * fabs(account->sum.bias) / views / pooled_rows(tally->recipe.rows)};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_watched *watched = &tally->watched[side];
        fdiv_spread spread = fdiv_tally_spread(tally, account, side);
        double variance =
            account->sum.variance[side] / views * spread.rows / (double)watched->units.rows;
        parts.first_order += variance * spread.views;
        overlap += spread.views / tally->recipe.rows[side];
        weights += 1 / tally->recipe.rows[side];
        size_t units = watched->sample.starts ? watched->sample.units : watched->units.count;
        if (watched->units.largest > 1)
            parts.freedom = fmin(parts.freedom, fmax((double)units - 1, 1));
    }
    /* When P = Q, averaging views shrinks both terms by the same factor. */
    parts.second_order = fdiv_square(account->sum.noise / views) * overlap / weights;
    return parts;
}

/* Past a third of the rows, the bias is no longer of second order. */
static size_t largest_order(const double rows[FDIV_SIDES], size_t cap)
{
    size_t order = least_order;
    while (order * order_step <= cap && (double)(3 * order * order_step) <= pooled_rows(rows))
        order *= order_step;
    return order;
}

size_t fdiv_largest_order(const fdiv_units *units, size_t cap)
{
    return largest_order(
        (double[]){(double)units->side[FDIV_P].rows, (double)units->side[FDIV_Q].rows}, cap);
}

/* A trial of kl on a few views. It lives until the arena is rewound. */
static fdiv_status pilot(fdiv_job *job, const fdiv_tally *like, size_t order,
                         const fdiv_view *views, size_t count, fdiv_tally *trial)
{
    *trial = *like;
    trial->recipe = (fdiv_recipe){.order = order,
                                  .rows = {like->recipe.rows[FDIV_P], like->recipe.rows[FDIV_Q]}};
    trial->divergences = (fdiv_divergences){FDIV_NEW(job, fdiv_divergence, 1), 1, false};
    FDIV_TRY(fdiv_divergence_named(job, "kl", trial->divergences.items));
    FDIV_TRY(fdiv_tally_begin(job, trial, count));
    return fdiv_tally_add(job, trial, views, count);
}

static fdiv_status discount_rows(fdiv_job *job, fdiv_tally *tally, size_t order,
                                 const fdiv_view *views, size_t count)
{
    fdiv_tally trial;
    FDIV_TRY(pilot(job, tally, order, views, count, &trial));
    for (int side = 0; side < FDIV_SIDES; side++)
        tally->recipe.rows[side] /= fdiv_tally_spread(&trial, trial.accounts, side).rows;
    return FDIV_OK;
}

/* Lepski's rule: the least order that no larger one beats by a margin which is both real and worth
 * having. It goes by kl, so that asking for more divergences changes none of them. */
static fdiv_status choose_order(fdiv_job *job, fdiv_tally *tally, size_t largest,
                                const fdiv_view *views, size_t count)
{
    double to_match = -INFINITY;
    size_t *chosen = &tally->recipe.order;
    *chosen = largest =
        fdiv_max(largest_order(tally->recipe.rows, largest), fdiv_min(largest, usual_order));
    for (size_t order = largest; largest > usual_order && order >= usual_order;
         order /= order_step) {
        fdiv_tally trial;
        FDIV_TRY(pilot(job, tally, order, views, count, &trial));
        error_parts parts = parts_of(&trial, trial.accounts);
        if (parts.value < to_match)
            break;
        *chosen = order;
        to_match = fmax(to_match, parts.value - fmax(3 * sqrt(parts.second_order),
                                                     sqrt(parts.first_order) / 2));
    }
    return FDIV_OK;
}

fdiv_status fdiv_summary_begin(fdiv_job *job, const fdiv_rank_settings *settings, size_t largest,
                               const fdiv_watched watched[FDIV_SIDES], const fdiv_view *views,
                               size_t count, size_t total, fdiv_tally *tally)
{
    bool dependent = watched[FDIV_P].units.largest > 1 || watched[FDIV_Q].units.largest > 1;
    *tally =
        (fdiv_tally){.recipe = {.order = largest ? settings->order : 0,
                                .extrapolate = largest && settings->extrapolate,
                                .exact = settings->exact,
                                .precise = settings->exact ||
                                           (total == 1 && views->histogram.quantisation_error == 0),
                                .risk = settings->bound_risk / (double)total,
                                .rows = {(double)watched[FDIV_P].units.rows,
                                         (double)watched[FDIV_Q].units.rows}},
                     .divergences = settings->divergences,
                     .watched = watched};
    fdiv_arena mark = job->arena;
    count = fdiv_min(count, pilot_views);
    if (dependent)
        FDIV_TRY(discount_rows(job, tally, fdiv_min(largest, usual_order), views, count));
    if (largest && !settings->order)
        FDIV_TRY(choose_order(job, tally, largest, views, count));
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_tally_begin(job, tally, total);
}

/* The squared half-width that the choice of views adds. Whole sets are independent and vary far
 * less than their views; a last, partial set is a draw without replacement. With too few sets to
 * judge by, views count as independent, which errs on the wide side. */
static double views_margin(const double *values, size_t count, size_t set_size, double mean,
                           double quantile_at)
{
    const size_t enough_sets = 3;
    if (count < 2)
        return INFINITY;
    if (count < enough_sets * set_size)
        set_size = 1;
    size_t sets = count / set_size;
    double rest = (double)(count % set_size), of_views = 0, of_sets = 0, total = 0;
    for (size_t v = 0; v < count; v++)
        of_views += fdiv_square(values[v] - mean) / (double)(count - 1);
    for (size_t set = 0; set < sets; set++) {
        double residual = 0;
        for (size_t v = set * set_size; v < (set + 1) * set_size; v++)
            residual += values[v] - mean;
        total += residual;
        of_sets += residual * residual;
    }
    of_sets = fmax(of_sets * (double)sets - total * total, 0) / (double)(sets - 1);
    double of_rest = rest * (1 - (rest - 1) / (double)set_size) * of_views;
    return (fdiv_square(fdiv_student_quantile(quantile_at, (double)sets - 1)) * of_sets +
            fdiv_square(fdiv_normal_quantile(quantile_at)) * of_rest) /
           fdiv_square((double)count);
}

/* The first-order variance of a smooth f grows in step with the divergence, so the interval holds
 * each D within z standard deviations, taken at D, of the value. That keeps it open near zero. */
static fdiv_interval_estimate interval_of(const error_parts *parts, bool is_smooth,
                                          double quantile_at, double margin)
{
    if (isinf(parts->plugin))
        return (fdiv_interval_estimate){
            .value = INFINITY, .low = 0, .high = INFINITY, .lower_bound = 0};
    double z = fdiv_student_quantile(quantile_at, parts->freedom);
    double growth = is_smooth && parts->plugin > 0 ? z * z * parts->first_order / parts->plugin : 0;
    const double skew = 1.25; /* a chi-square's upper quantile, over a normal's */
    double fixed =
        margin + z * z * (skew * skew * parts->second_order + (is_smooth ? 0 : parts->first_order));
    double value = fmax(parts->value, 0), middle = value + growth / 2;
    double half = sqrt(growth * (value + growth / 4) + fixed) + parts->bias_left;
    /* The bias that was removed may not have been there: at a kink, or if the samples barely meet.
     */
    return (fdiv_interval_estimate){.value = value,
                                    .low = middle - half,
                                    .high =
                                        fmax(middle + half, parts->plugin + (is_smooth ? 0 : half)),
                                    .lower_bound = 0};
}

/* Whether chance would sort the rows by side too often for any order of them to be evidence. */
static bool are_too_few(const double rows[FDIV_SIDES], double confidence)
{
    double log_orders = fdiv_log_choose(rows[FDIV_P] + rows[FDIV_Q], rows[FDIV_P]);
    return log_orders + 1e-9 < log(2 / (1 - confidence));
}

fdiv_status fdiv_summary_end(fdiv_job *job, const fdiv_rank_settings *settings,
                             const fdiv_tally *tally, size_t set_size, fdiv_rank_summary *summary)
{
    size_t order = tally->recipe.order;
    double views = (double)tally->views, quantile_at = (1 + settings->confidence) / 2;
    *summary = (fdiv_rank_summary){order, tally->histogram,
                                   FDIV_NEW(job, fdiv_rank_estimate, settings->divergences.count)};
    for (size_t n = 0; n <= order; n++)
        summary->histogram[n] /= views * (double)(order + 1);
    for (size_t d = 0; d < settings->divergences.count; d++) {
        const fdiv_account *account = &tally->accounts[d];
        error_parts parts = parts_of(tally, account);
        double margin = set_size ? views_margin(account->values, tally->views, set_size,
                                                parts.value, quantile_at)
                                 : 0;
        fdiv_interval_estimate figures = interval_of(
            &parts, !isnan(settings->divergences.items[d].curvature), quantile_at, margin);
        figures.lower_bound = tally->recipe.risk > 0 ? account->sum.lower_bound / views : NAN;
        if (isinf(parts.plugin))
            figures.low = fmax(figures.lower_bound, 0);
        if (are_too_few(tally->recipe.rows, settings->confidence))
            figures.low = 0;
        summary->estimates[d] = (fdiv_rank_estimate){parts.plugin, false, figures, sqrt(margin)};
    }
    return FDIV_OK;
}

/* The bins are the same whether an order is chosen or given, and so is the result. */
static size_t finest_order(const fdiv_rank_settings *settings, const fdiv_units *units)
{
    return fdiv_max(settings->order, fdiv_largest_order(units, FDIV_ORDER_CAP));
}

static fdiv_status summarise_view(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_column *column, size_t finest,
                                  const fdiv_watched watched[FDIV_SIDES], const fdiv_view *view,
                                  fdiv_rank_summary *summary)
{
    size_t largest = column->labels ? 0 : settings->order ? settings->order : finest;
    fdiv_tally tally;
    FDIV_TRY(fdiv_summary_begin(job, settings, largest, watched, view, 1, 1, &tally));
    FDIV_TRY(fdiv_tally_add(job, &tally, view, 1));
    FDIV_TRY(fdiv_summary_end(job, settings, &tally, 0, summary));
    for (size_t d = 0; column->labels && d < settings->divergences.count; d++)
        if (fdiv_frequencies_diverge(&settings->divergences.items[d], &view->histogram)) {
            fdiv_rank_estimate *estimate = &summary->estimates[d];
            estimate->diverges = true;
            estimate->plugin = estimate->figures.high = INFINITY;
        }
    return FDIV_OK;
}

fdiv_status fdiv_summarise_column(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, size_t column, fdiv_rank_summary *summary)
{
    const size_t watched_rows = 16384;
    size_t finest = finest_order(settings, &pair->units);
    fdiv_watched watched[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        watched[side] = (fdiv_watched){.units = pair->units.side[side]};
        if (watched[side].units.largest > 1)
            FDIV_TRY(
                fdiv_sample_units(job, &watched[side].units, watched_rows, &watched[side].sample));
    }
    fdiv_view view;
    FDIV_TRY(fdiv_column_view(job, pair, column, finest << settings->extrapolate, settings->exact,
                              watched, &view));
    return summarise_view(job, settings, &pair->columns[column], finest, watched, &view, summary);
}

fdiv_status fdiv_summarise_binned(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_binned_column *binned, fdiv_rank_summary *summary)
{
    const fdiv_units *units = binned->units;
    fdiv_watched watched[] = {{.units = units->side[FDIV_P]}, {.units = units->side[FDIV_Q]}};
    return summarise_view(job, settings, binned->column, finest_order(settings, units), watched,
                          &(fdiv_view){.histogram = fdiv_binned_with_missing(binned)}, summary);
}
