/* Each view's estimate, and their sums. With t(n) the ratios of the view's rank histogram,
 *
 *     plug-in = mean of f(t(n)),  bias = mean of f''(t(n)) var t(n) / 2,
 *
 * and by the delta method a row's influence is its derivative of the sum of f'(t(n)) H(n). */
#include "base/parallel.h"
#include "rank/bounds.h"
#include "rank/internal.h"

/* A view's rank histogram of one order, and what the divergence in hand makes of it. */
typedef struct {
    const fdiv_basis *basis;
    const double *rows; /* effective, for the second-order term */
    double *ratios, *null_variance;
    double *slopes, *influence[FDIV_SIDES]; /* f' at the ratios; of each of the view's bins */
} rank_histogram;

typedef struct {
    const fdiv_rank_fit *fit;
    const fdiv_histogram *counts; /* of the view in hand */
    rank_histogram at[2];         /* K and 2K */
    double *least;                /* the taut string's ratios */
    double *scratch;
} workspace;

static fdiv_status workspace_new(fdiv_job *job, const fdiv_rank_fit *fit, size_t most_bins,
                                 workspace *work)
{
    size_t orders = fdiv_max(fit->basis_count, 1), bins = most_bins + FDIV_MAX_LANES;
    size_t room = fit->basis_count ? fit->bases[orders - 1].room : 0, each = 3 * room + 2 * bins;
    double *next = FDIV_NEW(job, double, orders *each + room + fdiv_max(6 * room, bins));
    *work = (workspace){.fit = fit};
    for (size_t i = 0; i < orders; i++, next += each)
        work->at[i] = (rank_histogram){
            &fit->bases[i], fit->second[i].rows, next,
            next + room,    next + 2 * room,     {next + 3 * room, next + 3 * room + bins}};
    work->least = next;
    work->scratch = next + room;
    return FDIV_OK;
}

/* Whether the rounding error of a tiny ratio could show through one of the divergences. */
static bool needs_direct_sum(const fdiv_rank_settings *settings, const rank_histogram *at)
{
    const double rounding = 1e-16, tiny = settings->exact ? 1e-2 : 1e-3;
    const fdiv_divergences *all = &settings->divergences;
    bool is_steep = false;
    for (const fdiv_divergence *d = all->items; d < all->items + all->count; d++)
        is_steep |= d->own || d->at_zero - fdiv_f(d, rounding) > (settings->exact ? 1e-12 : 1e-6);
    for (size_t n = 0; is_steep && n <= at->basis->order; n++)
        if (at->ratios[n] < tiny)
            return true;
    return false;
}

/* Finds what every divergence needs of a view. */
static fdiv_status find_histograms(fdiv_job *job, workspace *work, const fdiv_histogram *counts)
{
    const fdiv_rank_fit *fit = work->fit;
    work->counts = counts;
    for (const rank_histogram *at = work->at; at < work->at + fit->basis_count; at++) {
        fdiv_rank_histogram(at->basis, counts, at->ratios);
        FDIV_TRY(fdiv_advance(job, 0));
        if (needs_direct_sum(&fit->settings, at))
            FDIV_TRY(fdiv_rank_histogram_directly(job, at->basis->order, counts, at->ratios));
        fdiv_rank_histogram_variance(at->basis, counts, at->null_variance, work->scratch);
    }
    if (!fit->basis_count || !(fit->settings.bound_risk > 0))
        return FDIV_OK;
    double slack[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        slack[side] =
            fdiv_band_slack(&fit->units->side[side], fit->rows[side], fit->settings.bound_risk);
    fdiv_least_histogram(fit->bases, counts, work->at->ratios, slack, work->least, work->scratch);
    return FDIV_OK;
}

/* When P = Q the plug-in is a sum of chi-squares with `weights` that add to T - 1. Their squares
 * add to half of that without ties, and to all of it when every value is a wide tie. */
static double null_freedom(const rank_histogram *at, double *weights)
{
    size_t terms = at->basis->order + 1;
    double untied = fdiv_sum(at->basis->variance, terms) / (double)terms;
    *weights = fdiv_sum(at->null_variance, terms) / (double)terms;
    return fmax(*weights / (1 - *weights / untied / 2), 1);
}

/* The plug-in and its second-order term. When P = Q, the bias of a smooth f is
 * f''(1) (1/N + 1/M) (T - 1) / 2, and that at a kink is the mean of an absolute normal error. */
static fdiv_status estimate_at(fdiv_job *job, const workspace *work,
                               const fdiv_divergence *divergence, rank_histogram *at,
                               fdiv_view_estimate *estimate)
{
    size_t terms = at->basis->order + 1;
    double *f = work->scratch, *t = f + terms, *f_beside = t + terms;
    FDIV_TRY(fdiv_divergence_apply(job, divergence, at->ratios, terms, f, at->slopes));
    estimate->plugin = fdiv_sum(f, terms) / (double)terms;

    double per_p = 1 / at->rows[FDIV_P], per_q = 1 / at->rows[FDIV_Q];
    double weights = 0, freedom = null_freedom(at, &weights), expected = 0, squares = 0;
    if (isnan(divergence->curvature)) {
        const double step = 1e-4;
        FDIV_TRY(
            fdiv_divergence_apply(job, divergence, (double[]){1 - step, 1 + step}, 2, f, NULL));
        double jump = (f[0] + f[1]) / step; /* of f's slope at 1 */
        for (size_t n = 0; n < terms; n++) {
            double deviation = sqrt(at->null_variance[n] * (per_p + per_q));
            double raised = jump * deviation / sqrt(2 * M_PI) / (double)terms;
            expected += raised;
            estimate->bias += raised * fdiv_kink_share(at->ratios[n] - 1, deviation);
        }
        estimate->second_order = expected * sqrt((M_PI / 2 - 1) / freedom);
        estimate->as_one_square = expected * sqrt(M_PI / 2 - 1);
    } else {
        const double step = 0.02, scale = 1 / (step * step * (double)terms);
        for (size_t n = 0; n < terms; n++)
            t[n] = at->ratios[n] * (1 + step);
        FDIV_TRY(fdiv_divergence_apply(job, divergence, t, terms, f_beside, NULL));
        for (size_t n = 0; n < terms; n++) {
            double bend = f_beside[n] - f[n] - at->slopes[n] * at->ratios[n] * step;
            if (!(at->ratios[n] > FDIV_TINY_RATIO && bend > 0))
                continue;
            /* The variance over the squared ratio. Past 1, an expansion in it says nothing. */
            double relative = at->null_variance[n] * (per_p / at->ratios[n] + per_q);
            double bias = bend * (relative < 1 ? relative : 1) * scale;
            estimate->bias += bias;
            squares += bias * bias; /* what matters when a few ranks hold nearly all of P */
        }
        estimate->second_order = fmax(sqrt(2 * squares), divergence->curvature * (per_p + per_q) *
                                                             weights / sqrt(2 * freedom));
        estimate->as_one_square = divergence->curvature * (per_p + per_q) * weights / sqrt(2);
    }
    fdiv_rank_histogram_influence(at->basis, work->counts, at->slopes, at->influence,
                                  work->scratch);
    return FDIV_OK;
}

/* Richardson extrapolation: 2 D^(2K) - D^(K) cancels a shortfall of a constant over K. */
static fdiv_status extrapolate(fdiv_job *job, workspace *work, const fdiv_divergence *divergence,
                               fdiv_view_estimate *estimate)
{
    fdiv_view_estimate finer = {0};
    FDIV_TRY(estimate_at(job, work, divergence, &work->at[1], &finer));
    estimate->plugin = isinf(finer.plugin) ? INFINITY : 2 * finer.plugin - estimate->plugin;
    estimate->bias = 2 * finer.bias - estimate->bias;
    /* The two errors nearly move as one. */
    estimate->second_order = 2 * finer.second_order - 0.9 * estimate->second_order;
    estimate->as_one_square = 2 * finer.as_one_square - 0.9 * estimate->as_one_square;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double *coarse = work->at[0].influence[side], *fine = work->at[1].influence[side];
        for (size_t b = 0; b < work->counts->count; b++)
            coarse[b] = 2 * fine[b] - coarse[b];
    }
    return FDIV_OK;
}

/* The taut string is straight for long stretches, so f is taken once for each. */
static fdiv_status find_bound(fdiv_job *job, const workspace *work,
                              const fdiv_divergence *divergence, double *bound)
{
    size_t terms = work->fit->settings.order + 1, count = 0;
    double *t = work->scratch, *f = t + terms;
    for (size_t n = 0; n < terms; n++)
        if (n == 0 || work->least[n] != work->least[n - 1])
            t[count++] = work->least[n];
    FDIV_TRY(fdiv_divergence_apply(job, divergence, t, count, f, NULL));
    for (size_t n = 0; count > 1 && n < terms; n++) {
        f += n > 0 && work->least[n] != work->least[n - 1];
        *bound += *f / (double)terms;
    }
    return FDIV_OK;
}

static double weighted_squares(const double *of_bin, const int32_t *bin_of,
                               const fdiv_sampled_row *rows, size_t count)
{
    double sum = 0, other = 0; /* two chains, taken in turn */
    for (size_t i = 0; i < count; i++) {
        double waiting = sum;
        sum = other + rows[i].stands_for * fdiv_square(of_bin[bin_of[i]]);
        other = waiting;
    }
    return sum + other;
}

/* Also adds the influences of the influence sample to `sums`. */
static fdiv_status estimate_view(fdiv_job *job, workspace *work, const fdiv_divergence *divergence,
                                 const fdiv_view *view, const fdiv_view_sums *sums,
                                 fdiv_view_estimate *estimate)
{
    const fdiv_rank_fit *fit = work->fit;
    FDIV_TRY(fit->basis_count ? estimate_at(job, work, divergence, work->at, estimate)
                              : fdiv_estimate_frequencies(job, fit, divergence, work->counts,
                                                          work->at->influence, estimate));
    if (fit->basis_count > 1)
        FDIV_TRY(extrapolate(job, work, divergence, estimate));
    if (fit->basis_count && fit->settings.bound_risk > 0)
        FDIV_TRY(find_bound(job, work, divergence, &estimate->lower_bound));
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_cumulative_kernels *kernels = fdiv_cumulative_kernels_for(job->isa);
        double *of_bin = work->at->influence[side];
        const int32_t *bin_of = view->bin_of[side];
        size_t sampled = fit->sample[side].rows.count;
        estimate->variance[side] =
            kernels->centre(work->counts->before[side], work->counts->count, of_bin);
        double squares = kernels->add_to_rows(of_bin, bin_of, sampled, sums->influence[side]);
        estimate->sample_squares[side] =
            fit->design ? weighted_squares(of_bin, bin_of, fit->design->rows[side], sampled)
                        : squares;
    }
    return FDIV_OK;
}

/* ---- Sums over views ----------------------------------------------------------------------- */

/* Each group of views is summed by itself, then the groups in order, whatever the threads. */
enum { GROUP_SIZE = 16 };

static fdiv_status new_sums(fdiv_job *job, fdiv_rank_fit *fit)
{
    size_t count = fit->settings.divergences.count, of_p = fit->sample[FDIV_P].rows.count;
    size_t terms = fit->settings.order + 1, rows = of_p + fit->sample[FDIV_Q].rows.count;
    fit->histogram = FDIV_NEW(job, double, terms + count * rows);
    fit->sums = FDIV_NEW(job, fdiv_view_sums, count);
    for (size_t d = 0; d < count; d++)
        for (size_t side = 0; side < FDIV_SIDES; side++)
            fit->sums[d].influence[side] = fit->histogram + terms + d * rows + side * of_p;
    return FDIV_OK;
}

fdiv_status fdiv_rank_begin(fdiv_job *job, fdiv_rank_fit *fit, bool precise, size_t views)
{
    fit->basis_count = fit->settings.order ? 1 + (size_t)fit->settings.extrapolate : 0;
    for (size_t i = 0; i < fit->basis_count; i++)
        FDIV_TRY(fdiv_basis_new(job, fit->settings.order << i, precise, &fit->bases[i]));
    for (size_t i = 0; i < fdiv_max(fit->basis_count, 1); i++) {
        fit->second[i] = (fdiv_second_order){.rows = {fit->rows[FDIV_P], fit->rows[FDIV_Q]}};
        if (fit->scores)
            FDIV_TRY(
                fdiv_second_order_at(job, fit->scores, fit->settings.order << i, &fit->second[i]));
    }
    fit->values = FDIV_NEW(job, double, views * fit->settings.divergences.count);
    return new_sums(job, fit);
}

static void add_array(double *sum, const double *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += more[i];
}

static void add_estimate(fdiv_view_estimate *sum, const fdiv_view_estimate *more)
{
    sum->plugin += more->plugin;
    sum->bias += more->bias;
    sum->second_order += more->second_order;
    sum->as_one_square += more->as_one_square;
    sum->lower_bound += more->lower_bound;
    add_array(sum->variance, more->variance, FDIV_SIDES);
    add_array(sum->sample_squares, more->sample_squares, FDIV_SIDES);
}

typedef struct {
    fdiv_rank_fit *groups; /* copies of the fit, with sums of their own but for the first */
    const fdiv_view *views;
    size_t count, most_bins;
} summing;

static fdiv_status sum_group(fdiv_job *job, void *context, size_t index)
{
    const summing *all = context;
    const fdiv_rank_fit *group = &all->groups[index];
    const fdiv_divergences *divergences = &group->settings.divergences;
    workspace work;
    FDIV_TRY(workspace_new(job, group, all->most_bins, &work));
    for (size_t v = index * GROUP_SIZE; v < fdiv_min((index + 1) * GROUP_SIZE, all->count); v++) {
        FDIV_TRY(find_histograms(job, &work, &all->views[v].histogram));
        if (group->basis_count)
            add_array(group->histogram, work.at->ratios, group->settings.order + 1);
        for (size_t d = 0; d < divergences->count; d++) {
            fdiv_view_estimate one = {0};
            FDIV_TRY(estimate_view(job, &work, &divergences->items[d], &all->views[v],
                                   &group->sums[d], &one));
            add_estimate(&group->sums[d].total, &one);
            group->values[(group->views + v) * divergences->count + d] = one.plugin - one.bias;
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_rank_add(fdiv_job *job, fdiv_rank_fit *fit, const fdiv_view *views, size_t count)
{
    fdiv_arena mark = job->arena;
    size_t groups = fdiv_pieces(count, GROUP_SIZE), terms = fit->settings.order + 1;
    size_t divergences = fit->settings.divergences.count;
    size_t rows = fit->sample[FDIV_P].rows.count + fit->sample[FDIV_Q].rows.count;
    summing all = {groups > 1 ? FDIV_NEW(job, fdiv_rank_fit, groups) : fit, views, count, 0};
    for (size_t v = 0; v < count; v++)
        all.most_bins = fdiv_max(all.most_bins, views[v].histogram.count);
    for (size_t g = 0; groups > 1 && g < groups; g++) {
        all.groups[g] = *fit;
        FDIV_TRY(g ? new_sums(job, &all.groups[g]) : FDIV_OK);
    }
    double cost = 20.0 * (double)(count * (all.most_bins + 4 * terms));
    size_t workers = fit->settings.divergences.items->own ? 1 : fdiv_workers(job, groups, cost);
    FDIV_TRY(groups > 1 ? fdiv_parallel(job, workers, groups, sum_group, &all)
                        : sum_group(job, &all, 0));
    for (size_t g = 1; g < groups; g++) { /* the influences follow the histogram in memory */
        add_array(fit->histogram, all.groups[g].histogram, terms + divergences * rows);
        for (size_t d = 0; d < divergences; d++)
            add_estimate(&fit->sums[d].total, &all.groups[g].sums[d].total);
    }
    fit->views += count;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
