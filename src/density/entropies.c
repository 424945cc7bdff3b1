#include "density/entropies.h"

#include "base/algebra.h"
#include "base/sort.h"

/* Replaces each value with the normal score of its mid-rank. */
static fdiv_status take_exact_scores(fdiv_job *job, fdiv_points *points)
{
    uint32_t *order = FDIV_NEW(job, uint32_t, points->count);
    double *ranks = FDIV_NEW(job, double, 2 * points->count), *scores = ranks + points->count;
    double rows = fdiv_points_rows(points);
    for (size_t j = 0; j < points->width; j++) {
        double *x = fdiv_points_column(points, j), below = 0;
        for (uint32_t i = 0; i < points->count; i++)
            order[i] = i;
        FDIV_TRY(fdiv_sort_by_key(job, x, order, points->count));
        for (size_t i = 0; i < points->count; i++) {
            double rank =
                fdiv_clamp((below + points->weights[order[i]] / 2.0) / rows, 1e-9, 1 - 1e-9);
            if (rank != ranks[i]) /* equal weights give all columns the same ranks */
                scores[i] = fdiv_normal_quantile(ranks[i] = rank);
            x[order[i]] = scores[i];
            below += points->weights[order[i]];
        }
    }
    return FDIV_OK;
}

/* Of a normal distribution with the rows' correlations: minus half their log determinant. */
static fdiv_status total_correlation(fdiv_job *job, const fdiv_points *points, double *nats)
{
    fdiv_location_scale *scales = FDIV_NEW(job, fdiv_location_scale, points->width);
    fdiv_latent rows;
    fdiv_latent_moments moments;
    fdiv_points_scales(points, scales);
    FDIV_TRY(fdiv_standardise(job, points, scales, &rows));
    FDIV_TRY(fdiv_moments_of(job, rows, points->weights, &moments));
    *nats = 0;
    for (size_t j = 0; j < points->width; j++)
        *nats += log(moments.covariance[j * points->width + j]) / 2;
    *nats += fdiv_whiten(moments.covariance, points->width);
    return FDIV_OK;
}

/* The noise of ranks blurs sharp dependence, in inverse proportion to the rows. So the loss shows
 * when some rows are ranked among themselves. */
static fdiv_status add_loss_from_ranks(fdiv_job *job, const fdiv_points *points, fdiv_terms *sum)
{
    fdiv_arena mark = job->arena;
    fdiv_points head;
    double among_all = 0, among_few = 0;
    FDIV_TRY(fdiv_points_head(
        job, points, fdiv_min(points->count / 2, fdiv_rows_for_search(points->width)), &head));
    FDIV_TRY(total_correlation(job, &head, &among_all));
    head.pitch = head.count;
    head.values = FDIV_NEW(job, double, head.width *head.pitch);
    for (size_t j = 0; j < head.width; j++)
        memcpy(fdiv_points_column(&head, j), fdiv_points_column(points, j),
               head.count * sizeof *head.values);
    FDIV_TRY(take_exact_scores(job, &head));
    FDIV_TRY(total_correlation(job, &head, &among_few));
    double loss =
        fmax(among_all - among_few, 0) * (double)head.count / (double)(points->count - head.count);
    sum->value += loss;
    fdiv_allow(sum, loss, FDIV_TUNED(model_allowance_ranks) * loss);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* No increasing map of a column changes the information. So where the model wants splines, exact
 * normal scores take their place, since sharp dependence would show a spline's slight errors. */
static fdiv_status fit_joint(fdiv_job *job, fdiv_points *both, fdiv_density *joint, fdiv_terms *sum)
{
    FDIV_TRY(fdiv_density_fit(job, both, joint));
    bool has_splines = false;
    for (size_t j = 0; !joint->flow.unmixing.matrix && j < both->width; j++)
        has_splines |= joint->flow.margins[j].segments > 0;
    if (!has_splines)
        return FDIV_OK;
    FDIV_TRY(take_exact_scores(job, both));
    FDIV_TRY(add_loss_from_ranks(job, both, sum));
    return fdiv_density_fit(job, both, joint);
}

fdiv_status fdiv_model_information(fdiv_job *job, const fdiv_pair *pair, size_t x_width,
                                   fdiv_terms *sum)
{
    fdiv_points both;
    fdiv_prepared prepared;
    FDIV_TRY(fdiv_read_points(job, pair, FDIV_P, x_width, &both, sum, &prepared));
    if (!sum->failure && (prepared.x_width == 0 || prepared.x_width == both.width))
        sum->failure = FDIV_SINGULAR;
    if (sum->failure)
        return FDIV_OK;
    fdiv_density joint;
    double *terms = FDIV_NEW(job, double, both.count);
    FDIV_TRY(fit_joint(job, &both, &joint, sum));
    for (int variable = 0; variable < 2; variable++) {
        fdiv_points one = both;
        fdiv_density model;
        one.values = fdiv_points_column(&both, variable ? prepared.x_width : 0);
        one.width = variable ? both.width - prepared.x_width : prepared.x_width;
        FDIV_TRY(fdiv_density_fit(job, &one, &model));
        FDIV_TRY(fdiv_add_negative_entropy(job, &model, &one, -1, terms, sum));
        if (sum->failure)
            return FDIV_OK;
    }
    FDIV_TRY(fdiv_add_negative_entropy(job, &joint, &both, 1, terms, sum));
    FDIV_TRY(fdiv_add_mean(job, &both, terms, sum));
    fdiv_interval_estimate found = fdiv_sum_up(sum);
    double rows = fdiv_points_rows(&both);
    sum->possible_kl = found.high;
    if (!sum->failure && rows < FDIV_TUNED(model_rows_past_limit) && found.low > log(rows))
        sum->failure = FDIV_TOO_FEW;
    return FDIV_OK;
}
