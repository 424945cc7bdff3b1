#include "density/kl.h"

#include "base/parallel.h"
#include "density/support.h"

/* P's model is fitted after such a margin of Q's, so that what both sides' margins share cancels,
 * however hard it is to model. */
static bool is_shared(const fdiv_density *of_q, size_t column)
{
    return !of_q->flow.unmixing.matrix && of_q->flow.margins[column].segments > 0;
}

/* What Q's model takes from the estimate: its mean log density at P. P's own model undoes the fine
 * noise of a shared margin's slope, so there only the spread of P's scores counts. */
static fdiv_status mean_log_density(fdiv_job *job, const fdiv_density *model,
                                    const fdiv_points *points, double *mean)
{
    double *terms = FDIV_NEW(job, double, points->count), rows = fdiv_points_rows(points);
    FDIV_TRY(fdiv_add_log_densities(job, model, points, 1, terms));
    *mean = 0;
    for (size_t i = 0; i < points->count; i++)
        *mean += points->weights[i] / rows * terms[i];
    for (size_t j = 0; j < points->width; j++) {
        double centre = 0, variance = 0;
        for (size_t i = 0; is_shared(model, j) && i < points->count; i++) {
            double log_slope = 0, share = points->weights[i] / rows;
            terms[i] = fdiv_margin_score(&model->flow.margins[j], fdiv_points_column(points, j)[i],
                                         &log_slope);
            *mean -= share * log_slope;
            centre += share * terms[i];
        }
        for (size_t i = 0; is_shared(model, j) && i < points->count; i++)
            variance += points->weights[i] / rows * fdiv_square(terms[i] - centre);
        *mean += variance > 0 ? log(variance) / 2 : 0;
    }
    return FDIV_OK;
}

enum { PAIRS_OF_HALVES = 6 };

typedef struct {
    const fdiv_density *model;
    const fdiv_points *p, *q;
    double means[2 * PAIRS_OF_HALVES];
} half_sampling;

static fdiv_status fit_half(fdiv_job *job, void *context, size_t index)
{
    half_sampling *at = context;
    fdiv_points half;
    fdiv_density refitted;
    FDIV_TRY(fdiv_points_half(job, at->q, index, &half));
    FDIV_TRY(fdiv_density_refit(job, &half, at->model, &refitted));
    return mean_log_density(job, &refitted, at->p, &at->means[index]);
}

/* The noise of Q's model, where P lies, by half-sampling (McCarthy, 1969). Fits to two disjoint
 * halves of the units differ by twice its standard error, and have twice its bias. */
static fdiv_status add_noise_of_q(fdiv_job *job, const fdiv_density *model, const fdiv_points *p,
                                  const fdiv_points *q, fdiv_terms *sum)
{
    const size_t most_rows = 2048;
    fdiv_points head;
    half_sampling at = {model, &head, .q = q};
    size_t count = FDIV_COUNT(at.means);
    double whole = 0, bias = 0, variance = 0;
    FDIV_TRY(fdiv_points_head(job, p, most_rows, &head));
    FDIV_TRY(mean_log_density(job, model, &head, &whole));
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, count, 200 * (double)(q->count * q->width)),
                           count, fit_half, &at));
    for (const double *two = at.means; two < at.means + count; two += 2) {
        bias += ((two[0] + two[1]) / 2 - whole) / PAIRS_OF_HALVES;
        variance += fdiv_square(two[0] - two[1]) / 4 / PAIRS_OF_HALVES;
    }
    sum->value += bias;
    fdiv_add_variance(sum, variance, PAIRS_OF_HALVES);
    fdiv_allow(sum, bias / 2, bias / 2);
    return FDIV_OK;
}

/* Subtracts E_P ln(q / q'). Its error grows with the misfit's typical log ratio, sqrt(2 kl). */
static fdiv_status correct_q(fdiv_job *job, const fdiv_density *model, const fdiv_misfit *misfit,
                             const fdiv_points *p, fdiv_terms *sum)
{
    fdiv_points head;
    fdiv_latent rows;
    FDIV_TRY(fdiv_points_head(job, p, fdiv_rows_for_search(p->width), &head));
    FDIV_TRY(fdiv_flow_apply(job, &model->flow, &head, &rows, NULL));
    double *log_ratios = FDIV_NEW(job, double, head.count), mean = 0, empty = 0;
    double total = fdiv_points_rows(&head);
    FDIV_TRY(fdiv_misfit_at(job, misfit, rows, head.count, log_ratios));
    for (size_t i = 0; i < head.count; i++) {
        mean += head.weights[i] / total * log_ratios[i];
        empty += log_ratios[i] < -FDIV_TUNED(model_empty_log_ratio) ? head.weights[i] / total : 0;
    }
    if (empty > FDIV_TUNED(model_empty_share) || mean < -FDIV_TUNED(near_hole))
        sum->failure = FDIV_HOLE;
    double kl = misfit->kl.high + model->unresolved + model->roughness;
    double allowance = FDIV_TUNED(model_allowance_at_p) * sqrt(2 * kl) +
                       FDIV_TUNED(model_allowance_correction) * fabs(mean);
    sum->value -= mean;
    fdiv_allow(sum, allowance, allowance);
    return FDIV_OK;
}

static bool is_outside(fdiv_outside outside)
{
    return outside.is_beyond || outside.share > FDIV_TUNED(range_most_share) ||
           outside.nats > FDIV_TUNED(range_most_nats);
}

/* Outside Q's range the models give no estimate, but may still show a finite one to be too low. */
static bool stops_outside(const fdiv_support *support, const fdiv_terms *sum)
{
    return is_outside(support->outside) && !sum->checks_finite_kl;
}

/* Subtracts E_P ln q, and leaves P mapped by the shared margins. */
static fdiv_status add_cross_entropy(fdiv_job *job, fdiv_points *p, const fdiv_points *q,
                                     double *terms, fdiv_support *support, fdiv_terms *sum)
{
    fdiv_density model;
    fdiv_misfit misfit;
    FDIV_TRY(fdiv_density_fit(job, q, &model));
    FDIV_TRY(fdiv_check_model(job, &model, q, FDIV_TUNED(model_most_misfit_of_q), sum, &misfit));
    if (sum->failure)
        return FDIV_OK;
    FDIV_TRY(fdiv_check_support(job, p, q, &model, &misfit, support));
    sum->failure = stops_outside(support, sum) ? FDIV_OUTSIDE
                   : support->has_hole         ? FDIV_HOLE
                                               : NULL;
    if (!sum->failure)
        FDIV_TRY(correct_q(job, &model, &misfit, p, sum));
    if (sum->failure)
        return FDIV_OK;
    double allowance = FDIV_TUNED(model_allowance_outside) * support->outside.nats +
                       FDIV_TUNED(model_allowance_near) * support->discrepancy;
    fdiv_allow(sum, allowance, allowance);
    FDIV_TRY(add_noise_of_q(job, &model, p, q, sum));
    FDIV_TRY(fdiv_add_log_densities(job, &model, p, -1, terms));
    for (size_t j = 0; j < p->width; j++) {
        double *x = fdiv_points_column(p, j);
        for (size_t i = 0; is_shared(&model, j) && i < p->count; i++)
            x[i] = fdiv_margin_score(&model.flow.margins[j], x[i], &terms[i]);
    }
    return FDIV_OK;
}

fdiv_status fdiv_model_kl(fdiv_job *job, const fdiv_pair *pair, int first, fdiv_terms *sum)
{
    fdiv_points sides[2], *p = sides, *q = sides + 1;
    fdiv_prepared prepared;
    fdiv_support support = {0};
    FDIV_TRY(fdiv_read_points(job, pair, first, 0, sides, sum, &prepared));
    if (!sum->failure)
        FDIV_TRY(fdiv_check_columns(job, p, q, &support));
    if (stops_outside(&support, sum))
        sum->failure = FDIV_OUTSIDE;
    if (sum->failure)
        return FDIV_OK;
    double *terms = FDIV_NEW(job, double, p->count);
    FDIV_TRY(add_cross_entropy(job, p, q, terms, &support, sum));
    if (sum->failure)
        return FDIV_OK;
    fdiv_density model;
    FDIV_TRY(fdiv_density_fit(job, p, &model));
    FDIV_TRY(fdiv_add_negative_entropy(job, &model, p, 1, terms, sum));
    FDIV_TRY(fdiv_add_mean(job, p, terms, sum));
    fdiv_interval_estimate found = fdiv_sum_up(sum);
    /* Outside Q's range the allowances grow without bound, and would open every interval. */
    sum->possible_kl = is_outside(support.outside) ? found.value : found.high;
    /* Above ln M "at least" is true, and better than a figure that rests on Q's unseen tail, or on
     * checks with too few rows to fail. */
    bool is_past_limit = !sum->failure && found.low > log(fdiv_points_rows(q));
    if (is_past_limit &&
        fmin(fdiv_points_rows(p), fdiv_points_rows(q)) < FDIV_TUNED(model_rows_past_limit))
        sum->failure = FDIV_TOO_FEW;
    if (is_outside(support.outside) ||
        (is_past_limit && (support.outside.share > FDIV_TUNED(range_usual_share) ||
                           support.outside.nats > FDIV_TUNED(range_usual_nats))))
        sum->failure = FDIV_OUTSIDE;
    return FDIV_OK;
}
