#include "density/model.h"

#include "base/algebra.h"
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
        for (from = most / 2; isnan(log_likelihoods[from]);)
            from--;
    double gain = 0;
    for (size_t count = from + 1; count <= most; count++)
        gain = fmax(gain, log_likelihoods[count] - log_likelihoods[from] -
                              component_parameters(mixture->width) * (double)(count - from));
    return gain;
}

fdiv_status fdiv_latent_mixture(fdiv_job *job, fdiv_latent rows, const float *weights,
                                fdiv_mixture **mixture, double *unresolved)
{
    const size_t work = 1 << 15; /* the most numbers in all scatters, which set the time */
    double total = 0, log_likelihoods[FDIV_MOST_COMPONENTS + 1];
    for (size_t i = 0; i < rows.count; i++)
        total += weights[i];
    size_t most = fdiv_min((size_t)total / (8 * (rows.width + 1)), work / rows.width / rows.width);
    most = fdiv_min(most + 1, FDIV_MOST_COMPONENTS);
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

/* Adds the logarithms of the slopes to `logs`, unless that is NULL. */
static fdiv_status map_margins(fdiv_job *job, const fdiv_margin *margins, const fdiv_points *points,
                               fdiv_latent *rows, double *logs)
{
    const double limit = 1e6;
    double constant = 0, unused = 0;
    FDIV_TRY(fdiv_latent_new(job, points->width, points->count, rows));
    for (size_t j = 0; j < points->width; j++) {
        const fdiv_margin *margin = &margins[j];
        const double *x = fdiv_points_column(points, j), scale = 1 / margin->slope[0];
        float *z = fdiv_latent_column(*rows, j);
        for (size_t i = 0; !margin->segments && i < points->count; i++)
            z[i] = (float)fdiv_clamp((x[i] - margin->x[0]) * scale, -limit, limit);
        for (size_t i = 0; margin->segments && i < points->count; i++)
            z[i] = (float)fdiv_clamp(fdiv_margin_score(margin, x[i], logs ? &logs[i] : &unused),
                                     -limit, limit);
        constant += margin->segments ? 0 : log(scale);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t i = 0; logs && i < points->count; i++)
        logs[i] += constant;
    return FDIV_OK;
}

/* By how much the shears and the stretching magnify a column. */
static double magnification(const fdiv_density *model, size_t j)
{
    double factor = model->stretching ? model->stretching[j * model->width + j] : 1;
    for (size_t s = 0; s < model->shears.count; s++)
        factor *= model->shears.items[s].target == j ? model->shears.items[s].stretch : 1;
    return factor;
}

static double log_determinant(const fdiv_density *model)
{
    double total = 0;
    for (size_t j = 0; j < model->width; j++)
        total += log(magnification(model, j));
    return total;
}

fdiv_status fdiv_density_map(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                             fdiv_latent *rows, double *log_densities)
{
    double constant = log_determinant(model);
    for (size_t i = 0; log_densities && i < points->count; i++)
        log_densities[i] = constant;
    FDIV_TRY(map_margins(job, model->margins, points, rows, log_densities));
    for (size_t s = 0; s < model->shears.count; s++)
        fdiv_shear_apply(&model->shears.items[s], *rows);
    if (model->stretching)
        FDIV_TRY(fdiv_latent_multiply(job, model->stretching, *rows));
    if (log_densities)
        fdiv_add_mixture(model->mixture, job->isa, *rows, points->count, 1, log_densities);
    return FDIV_OK;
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
        FDIV_TRY(fdiv_density_map(job, model, &some, &rows, logs));
        for (size_t i = 0; i < some.count; i++)
            terms[first + i] += sign * logs[i];
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* A column that the earlier ones all but determine is replaced by its standardised residual. The
 * others stay as they are, since whitening would hide separate modes from the mixture's seeds. */
static fdiv_status stretch_thin_directions(fdiv_job *job, fdiv_latent rows, const float *weights,
                                           fdiv_density *model)
{
    const double thin = 0.03; /* a standard deviation */
    fdiv_latent_moments moments;
    float *robust = NULL;
    FDIV_TRY(fdiv_robust_weights(job, rows, weights, &robust));
    FDIV_TRY(fdiv_moments_of(job, rows, robust, &moments));
    fdiv_whiten(moments.covariance, rows.width);
    for (size_t j = 0; j < rows.width; j++) {
        double *row = moments.covariance + j * rows.width;
        if (row[j] * thin > 1)
            model->stretching = moments.covariance;
        else
            for (size_t k = 0; k <= j; k++)
                row[k] = k == j;
    }
    return model->stretching ? fdiv_latent_multiply(job, model->stretching, rows) : FDIV_OK;
}

/* Completes a model that has its margins. `criterion` stays as it is if shears are wanted and none
 * is found. */
static fdiv_status try_form(fdiv_job *job, const fdiv_points *points, bool with_shears,
                            fdiv_density *model, double *criterion)
{
    fdiv_latent rows;
    double *logs = FDIV_NEW(job, double, points->count);
    FDIV_TRY(map_margins(job, model->margins, points, &rows, logs));
    if (with_shears)
        FDIV_TRY(fdiv_shears_find(job, rows, points->weights, &model->shears));
    if (with_shears && model->shears.count == 0)
        return FDIV_OK;
    FDIV_TRY(stretch_thin_directions(job, rows, points->weights, model));
    FDIV_TRY(fdiv_latent_mixture(job, rows, points->weights, &model->mixture, &model->unresolved));
    fdiv_add_mixture(model->mixture, job->isa, rows, points->count, 1, logs);
    model->parameters = component_parameters(model->width) * (double)model->mixture->count - 1;
    model->flexible_parameters = 1 - component_parameters(model->width);
    for (size_t j = 0; j < model->width; j++)
        model->parameters += fmax((double)model->margins[j].segments - 1, 0);
    for (size_t s = 0; s < model->shears.count; s++)
        model->parameters += (double)model->shears.items[s].terms;
    model->flexible_parameters += model->parameters;
    *criterion = log_determinant(model) * fdiv_points_rows(points) -
                 FDIV_TUNED(mixture_parameter_cost) * model->parameters;
    for (size_t i = 0; i < points->count; i++)
        *criterion += points->weights[i] * logs[i];
    return FDIV_OK;
}

static bool is_singular(const fdiv_density *model, double rows)
{
    for (size_t k = 0; k < model->mixture->count; k++) {
        fdiv_component it = fdiv_component_of(model->mixture, k);
        double floor = least_variance + precise_mixtures(0).prior_variance / (*it.share * rows + 1);
        for (size_t j = 0; *it.share * rows > 4 * (double)(model->width + 2) && j < model->width;
             j++) {
            double narrowing = it.whitening[j * (j + 3) / 2];
            if (!(narrowing * narrowing * floor < 0.25 &&
                  narrowing * magnification(model, j) < FDIV_TUNED(model_most_narrowing)))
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
    FDIV_TRY(fdiv_density_map(job, model, points, &rows, NULL));
    FDIV_TRY(fdiv_mixture_refit(job, fdiv_latent_tile(rows), points->weights, &settings, iterations,
                                model->mixture));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Fits linear margins and, unless `splines` is NULL, the best for each column. */
static fdiv_status fit_margins(fdiv_job *job, const fdiv_points *points, fdiv_margin *linear,
                               fdiv_margin *splines, bool *has_splines)
{
    fdiv_arena mark = job->arena;
    size_t count = splines ? points->count : fdiv_min(points->count, 1024);
    for (size_t j = 0; j < points->width; j++) {
        fdiv_distribution column;
        fdiv_weighted numbers = {fdiv_points_column(points, j), points->weights, count};
        FDIV_TRY(fdiv_distribution_of(job, numbers, &column));
        fdiv_margin_fit(column, 0, &linear[j]);
        if (splines)
            fdiv_margin_fit(column, fdiv_margin_segments(column), &splines[j]);
        *has_splines |= splines && splines[j].segments;
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

fdiv_status fdiv_density_fit(fdiv_job *job, const fdiv_points *points, bool allows_splines,
                             fdiv_density *model)
{
    size_t width = points->width;
    fdiv_margin *linear = FDIV_NEW(job, fdiv_margin, 2 * width), *splines = linear + width;
    bool has_splines = false;
    fdiv_points head;
    FDIV_TRY(fit_margins(job, points, linear, allows_splines ? splines : NULL, &has_splines));
    FDIV_TRY(fdiv_points_head(job, points, fdiv_rows_for_search(width), &head));
    double best = -INFINITY;
    for (int form = 0; form < (has_splines ? 4 : 2); form++) {
        fdiv_arena mark = job->arena;
        fdiv_density candidate = {width, .margins = form < 2 ? linear : splines};
        double criterion = -INFINITY;
        FDIV_TRY(try_form(job, &head, form % 2, &candidate, &criterion));
        if (form == 0 || criterion > best) {
            best = criterion;
            *model = candidate;
        } else {
            fdiv_arena_rewind(&job->arena, mark);
        }
    }
    FDIV_TRY(refit_mixture(job, points, model));
    model->is_singular = !isfinite(best) || is_singular(model, fdiv_points_rows(points));
    return FDIV_OK;
}

fdiv_status fdiv_density_refit(fdiv_job *job, const fdiv_points *points, const fdiv_density *from,
                               fdiv_density *model)
{
    *model = *from;
    model->margins = FDIV_NEW(job, fdiv_margin, from->width);
    model->mixture = FDIV_ALLOCATE(job, 1, fdiv_mixture_size(from->width, from->mixture->count));
    fdiv_mixture_copy(model->mixture, from->mixture);
    fdiv_arena mark = job->arena;
    for (size_t j = 0; j < from->width; j++) {
        fdiv_distribution column;
        model->margins[j] = from->margins[j];
        if (from->margins[j].segments == 0)
            continue;
        FDIV_TRY(fdiv_distribution_of(job, fdiv_weighted_column(points, j), &column));
        fdiv_margin_fit(column, from->margins[j].segments, &model->margins[j]);
        fdiv_arena_rewind(&job->arena, mark);
    }
    return refit_mixture(job, points, model);
}
