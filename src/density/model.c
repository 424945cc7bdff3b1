#include "density/model.h"

#include "base/numeric.h"
#include "inference/tuning.h"

static const double least_variance = 1e-7; /* sums of floats can show no less */

static fdiv_mixture_settings precise_mixtures(size_t most_components)
{
    static const double freedoms[] = {1e4, 300, 100, 50, 30,  20,  14,  10, 8,
                                      6,   5,   4,   3,  2.4, 1.8, 1.4, 1,  0};
    return (fdiv_mixture_settings){most_components, freedoms, freedoms[0],
                                   least_variance,  1e-3,     .converges = true};
}

size_t fdiv_rows_for_search(size_t width)
{
    return fdiv_max(8192, 32 * width);
}

static double component_parameters(size_t width)
{
    return (double)((width + 1) * (width + 2)) / 2;
}

/* Beyond what the further parameters gain by chance. At the most components, the last doubling must
 * stand for the next. */
static double unresolved_gain(const double *log_likelihoods, const fdiv_mixture *mixture,
                              size_t most)
{
    size_t from = mixture->count;
    while (from < FDIV_MOST_COMPONENTS && isnan(log_likelihoods[from]))
        from++;
    if (from >= most && from > 2)
        for (from = most / 2; from > 0 && isnan(log_likelihoods[from]);)
            from--;
    double gain = 0;
    for (size_t count = from + 1; count <= most; count++)
        gain = fmax(gain, log_likelihoods[count] - log_likelihoods[from] -
                              component_parameters(mixture->width) * (double)(count - from));
    return gain;
}

fdiv_status fdiv_latent_mixture(fdiv_job *job, fdiv_latent rows, const float *weights, size_t most,
                                fdiv_mixture **mixture, double *unresolved)
{
    const size_t work = 1 << 15; /* the most numbers in all scatters, which set the time */
    double total = 0, log_likelihoods[FDIV_MOST_COMPONENTS + 1];
    for (size_t i = 0; i < rows.count; i++)
        total += weights[i];
    most = fdiv_min(most, 1 + (size_t)total / (8 * (rows.width + 1)));
    most = fdiv_min(most, 1 + work / (rows.width * rows.width));
    fdiv_mixture_settings settings = precise_mixtures(most);
    *mixture = FDIV_ALLOCATE(job, 1, fdiv_mixture_size(rows.width, most));
    FDIV_TRY(fdiv_mixture_find(job, fdiv_latent_tile(rows), weights, &settings, *mixture,
                               log_likelihoods));
    if (unresolved)
        *unresolved = unresolved_gain(log_likelihoods, *mixture, most) / total;
    return FDIV_OK;
}

void fdiv_add_mixture(const fdiv_mixture *mixture, fdiv_isa isa, fdiv_latent rows, size_t count,
                      double sign, double *terms)
{
    for (size_t first = 0; first < count; first += FDIV_TILE) {
        float logs[FDIV_TILE];
        fdiv_mixture_log_density(mixture, isa, fdiv_tile_from(fdiv_latent_tile(rows), first), logs);
        for (size_t i = first; i < fdiv_min(first + FDIV_TILE, count); i++)
            terms[i] += sign * logs[i - first];
    }
}

fdiv_status fdiv_add_log_densities(fdiv_job *job, const fdiv_density *model,
                                   const fdiv_points *points, double sign, double *terms)
{
    enum { at_once = 4 * FDIV_TILE };
    for (size_t first = 0; first < points->count; first += at_once) {
        fdiv_arena mark = job->arena;
        fdiv_points some = *points;
        fdiv_latent rows;
        double logs[at_once];
        some.values += first;
        some.count = fdiv_min(points->count - first, at_once);
        FDIV_TRY(fdiv_flow_apply(job, &model->flow, &some, &rows, logs));
        fdiv_add_mixture(model->mixture, job->isa, rows, some.count, 1, logs);
        for (size_t i = 0; i < some.count; i++)
            terms[first + i] += sign * logs[i];
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* Fits up to `most` components after the flow, and gives the penalised likelihood. */
static fdiv_status fit_components(fdiv_job *job, const fdiv_points *points, size_t most,
                                  fdiv_density *model, double *criterion)
{
    fdiv_latent rows;
    double *logs = FDIV_NEW(job, double, points->count),
           each = component_parameters(model->flow.width);
    FDIV_TRY(fdiv_flow_apply(job, &model->flow, points, &rows, logs));
    FDIV_TRY(
        fdiv_latent_mixture(job, rows, points->weights, most, &model->mixture, &model->unresolved));
    fdiv_add_mixture(model->mixture, job->isa, rows, points->count, 1, logs);
    double flexible =
        each * (double)(model->mixture->count - 1) + fdiv_flow_parameters(&model->flow);
    model->parameters = each - 1 + flexible;
    *criterion = -FDIV_TUNED(mixture_parameter_cost) * model->parameters;
    for (size_t i = 0; i < points->count; i++)
        *criterion += points->weights[i] * logs[i];
    *criterion = isnan(*criterion) ? -INFINITY : *criterion;
    return FDIV_OK;
}

static bool is_singular(const fdiv_density *model, double rows)
{
    for (size_t k = 0; k < model->mixture->count; k++) {
        fdiv_component it = fdiv_component_of(model->mixture, k);
        double floor = least_variance + precise_mixtures(0).prior_variance / (*it.share * rows + 1);
        for (size_t j = 0;
             *it.share * rows > 4 * (double)(model->flow.width + 2) && j < model->flow.width; j++) {
            double narrowing = it.whitening[j * (j + 3) / 2];
            if (!(narrowing * narrowing * floor < 0.25 &&
                  narrowing * fdiv_flow_magnification(&model->flow, j) <
                      FDIV_TUNED(model_most_narrowing)))
                return true;
        }
    }
    return false;
}

static fdiv_status refit_mixture(fdiv_job *job, const fdiv_points *points, fdiv_density *model)
{
    const fdiv_mixture *mixture = model->mixture;
    fdiv_mixture_settings settings = precise_mixtures(mixture->count);
    int iterations = mixture->count > 1 ? 20 : mixture->freedom < settings.freedoms[0] ? 3 : 1;
    fdiv_arena mark = job->arena;
    fdiv_latent rows;
    FDIV_TRY(fdiv_flow_apply(job, &model->flow, points, &rows, NULL));
    FDIV_TRY(fdiv_mixture_refit(job, fdiv_latent_tile(rows), points->weights, &settings, iterations,
                                model->mixture));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_density_fit(fdiv_job *job, const fdiv_points *points, fdiv_density *model)
{
    fdiv_points head;
    fdiv_flow flows[FDIV_MOST_FLOWS];
    fdiv_density forms[FDIV_MOST_FLOWS];
    double simple[FDIV_MOST_FLOWS] = {0}, criteria[FDIV_MOST_FLOWS] = {0};
    size_t count = 0, best = 0;
    FDIV_TRY(fdiv_points_head(job, points, fdiv_rows_for_search(points->width), &head));
    FDIV_TRY(fdiv_flows_propose(job, points, &head, flows, &count));
    for (size_t form = 0; form < count; form++) {
        forms[form] = (fdiv_density){.flow = flows[form]};
        FDIV_TRY(fit_components(job, &head, 1, &forms[form], &simple[form]));
        best = simple[form] > simple[best] ? form : best;
    }
    /* If the best flow shows no modes and has no use for a second component, no other is likely to
     * overtake it. */
    bool has_modes = false;
    for (size_t j = 0; j < points->width; j++)
        has_modes |= fdiv_margin_has_modes(&flows[best].margins[j]);
    for (size_t i = 0, first = best;
         i < count && (i == 0 || has_modes || forms[first].mixture->count > 1); i++) {
        size_t form = (first + i) % count;
        FDIV_TRY(fit_components(job, &head, FDIV_MOST_COMPONENTS, &forms[form], &criteria[form]));
        best = criteria[form] > criteria[best] ? form : best;
    }
    *model = forms[best];
    /* Where shears and components both gain much, each only approximates what is there. */
    double mixture_gain = (criteria[best] - simple[best]) / fdiv_points_rows(&head);
    const fdiv_shears *shears = &model->flow.shears;
    model->unresolved += FDIV_TUNED(model_shear_doubt) * fdiv_clamp(mixture_gain, 0, shears->gain) +
                         FDIV_TUNED(model_repeat_doubt) * shears->repeated_gain;
    model->roughness =
        (model->parameters + 1 - component_parameters(points->width)) / fdiv_points_rows(&head);
    if (model->flow.unmixing.matrix) /* an error in an angle blurs a source's sharp ends */
        model->roughness += FDIV_TUNED(model_unmixing_roughness) * (double)points->width /
                            sqrt(fdiv_points_rows(&head));
    FDIV_TRY(refit_mixture(job, points, model));
    model->is_singular = !isfinite(criteria[best]) || is_singular(model, fdiv_points_rows(points));
    return FDIV_OK;
}

fdiv_status fdiv_density_refit(fdiv_job *job, const fdiv_points *points, const fdiv_density *from,
                               fdiv_density *model)
{
    *model = *from;
    model->mixture = FDIV_ALLOCATE(job, 1, fdiv_mixture_size(points->width, from->mixture->count));
    fdiv_mixture_copy(model->mixture, from->mixture);
    FDIV_TRY(fdiv_flow_refit(job, points, &model->flow));
    return refit_mixture(job, points, model);
}
