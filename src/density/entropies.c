#include "density/entropies.h"

#include "base/sort.h"

/* No increasing map of a column changes the information, so exact normal scores need no Jacobian.
 * Strong dependence would show a spline's slight errors. */
static fdiv_status take_exact_scores(fdiv_job *job, const fdiv_density *model, fdiv_points *points,
                                     bool *is_changed)
{
    uint32_t *order = FDIV_NEW(job, uint32_t, points->count);
    double *known = FDIV_NEW(job, double, 2 * points->count), rows = fdiv_points_rows(points);
    for (size_t j = 0; j < points->width; j++) {
        double *x = fdiv_points_column(points, j), below = 0;
        if (model->flow.unmixing.matrix || model->flow.margins[j].segments == 0)
            continue;
        *is_changed = true;
        for (uint32_t i = 0; i < points->count; i++)
            order[i] = i;
        FDIV_TRY(fdiv_sort_by_key(job, x, order, points->count));
        for (size_t i = 0; i < points->count; below += points->weights[order[i++]]) {
            double rank = (below + points->weights[order[i]] / 2.0) / rows;
            if (rank != known[2 * i]) /* equal weights give all columns the same ranks */
                known[2 * i + 1] =
                    fdiv_normal_quantile(fdiv_clamp(known[2 * i] = rank, 1e-9, 1 - 1e-9));
            x[order[i]] = known[2 * i + 1];
        }
    }
    return FDIV_OK;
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
    bool is_changed = false;
    double *terms = FDIV_NEW(job, double, both.count);
    FDIV_TRY(fdiv_density_fit(job, &both, &joint));
    FDIV_TRY(take_exact_scores(job, &joint, &both, &is_changed));
    if (is_changed)
        FDIV_TRY(fdiv_density_fit(job, &both, &joint));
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
    sum->is_lower = sum->failure != NULL;
    FDIV_TRY(fdiv_add_mean(job, &both, terms, sum));
    double rows = fdiv_points_rows(&both);
    if (!sum->failure && rows < FDIV_TUNED(model_rows_past_limit) &&
        fdiv_sum_up(sum).low > log(rows))
        sum->failure = FDIV_TOO_FEW;
    return FDIV_OK;
}
