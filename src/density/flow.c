#include "density/flow.h"

#include "base/algebra.h"
#include "base/numeric.h"

/* The rows as the margins take them: the independent components, or else the columns themselves. */
static fdiv_status unmix(fdiv_job *job, const fdiv_flow *flow, const fdiv_points *points,
                         fdiv_points *sources)
{
    *sources = *points;
    if (!flow->unmixing.matrix)
        return FDIV_OK;
    sources->pitch = points->count;
    sources->values = FDIV_NEW(job, double, flow->width * points->count);
    for (size_t at = 0; at < flow->width * flow->width; at++) {
        const double *x = fdiv_points_column(points, at % flow->width),
                     factor = flow->unmixing.matrix[at];
        double *source = fdiv_points_column(sources, at / flow->width);
        for (size_t i = 0; i < points->count; i++)
            source[i] += factor * x[i];
    }
    return fdiv_advance(job, 0);
}

/* Adds the logarithms of the slopes to `logs`, unless that is NULL. */
static fdiv_status map_margins(fdiv_job *job, const fdiv_flow *flow, const fdiv_points *columns,
                               fdiv_latent *rows, double *logs)
{
    double constant = 0, unused = 0;
    FDIV_TRY(fdiv_latent_new(job, columns->width, columns->count, rows));
    fdiv_arena mark = job->arena;
    fdiv_points sources, *points = &sources;
    FDIV_TRY(unmix(job, flow, columns, &sources));
    for (size_t j = 0; j < points->width; j++) {
        const fdiv_margin *margin = &flow->margins[j];
        const double *x = fdiv_points_column(points, j), scale = 1 / margin->slope[0];
        float *z = fdiv_latent_column(*rows, j);
        for (size_t i = 0; !margin->segments && i < points->count; i++)
            z[i] = fdiv_to_latent((x[i] - margin->x[0]) * scale);
        for (size_t i = 0; margin->segments && i < points->count; i++)
            z[i] = fdiv_to_latent(fdiv_margin_score(margin, x[i], logs ? &logs[i] : &unused));
        constant += margin->segments ? 0 : log(scale);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t i = 0; logs && i < points->count; i++)
        logs[i] += constant;
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

double fdiv_flow_magnification(const fdiv_flow *flow, size_t column)
{
    double factor = flow->stretching ? flow->stretching[column * flow->width + column] : 1;
    for (size_t s = 0; s < flow->shears.count; s++)
        factor *= flow->shears.items[s].target == column ? flow->shears.items[s].stretch : 1;
    return factor;
}

fdiv_status fdiv_flow_apply(fdiv_job *job, const fdiv_flow *flow, const fdiv_points *points,
                            fdiv_latent *rows, double *log_jacobians)
{
    double constant = flow->unmixing.log_determinant;
    for (size_t j = 0; j < flow->width; j++)
        constant += log(fdiv_flow_magnification(flow, j));
    for (size_t i = 0; log_jacobians && i < points->count; i++)
        log_jacobians[i] = constant;
    FDIV_TRY(map_margins(job, flow, points, rows, log_jacobians));
    for (size_t s = 0; s < flow->shears.count; s++)
        fdiv_shear_apply(&flow->shears.items[s], *rows);
    return flow->stretching ? fdiv_latent_multiply(job, flow->stretching, *rows) : FDIV_OK;
}

double fdiv_flow_parameters(const fdiv_flow *flow)
{
    size_t count = flow->unmixing.matrix ? flow->width * (flow->width - 1) / 2 : 0;
    for (size_t j = 0; j < flow->width; j++)
        count += fdiv_max(flow->margins[j].segments, 1) - 1;
    for (size_t s = 0; s < flow->shears.count; s++)
        count += flow->shears.items[s].terms;
    return (double)count;
}

/* A column that the earlier ones all but determine is replaced by its standardised residual. The
 * others stay as they are, since whitening would hide separate modes from the mixture's seeds. */
static fdiv_status stretch_thin_directions(fdiv_job *job, fdiv_latent rows, const float *weights,
                                           fdiv_flow *flow)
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
            flow->stretching = moments.covariance;
        else
            for (size_t k = 0; k <= j; k++)
                row[k] = k == j;
    }
    return FDIV_OK;
}

/* Lists a flow that has its margins, and the same with shears if any are found. */
static fdiv_status propose(fdiv_job *job, const fdiv_points *head, fdiv_flow plain,
                           fdiv_flow *flows, size_t *count)
{
    fdiv_flow sheared = plain;
    fdiv_latent rows;
    FDIV_TRY(map_margins(job, &plain, head, &rows, NULL));
    FDIV_TRY(stretch_thin_directions(job, rows, head->weights, &plain));
    flows[(*count)++] = plain;
    if (!plain.unmixing.matrix)
        FDIV_TRY(fdiv_shears_find(job, rows, head->weights, &sheared.shears));
    if (sheared.shears.count == 0)
        return FDIV_OK;
    FDIV_TRY(stretch_thin_directions(job, rows, head->weights, &sheared));
    flows[(*count)++] = sheared;
    return FDIV_OK;
}

/* Fits the margins of `flow`: with the knots that they have or, given `linear` margins to fit too,
 * with the best. */
static fdiv_status fit_margins(fdiv_job *job, const fdiv_points *points, fdiv_flow *flow,
                               fdiv_margin *linear)
{
    fdiv_arena before = job->arena;
    fdiv_points sources;
    FDIV_TRY(unmix(job, flow, points, &sources));
    fdiv_arena mark = job->arena;
    for (size_t j = 0; j < flow->width; j++) {
        fdiv_distribution column;
        if (!linear && flow->margins[j].segments == 0)
            continue;
        FDIV_TRY(fdiv_distribution_of(job, fdiv_weighted_column(&sources, j), &column));
        if (linear) {
            fdiv_margin_fit(column, &linear[j]);
            fdiv_margin_choose(column, &flow->margins[j]);
        } else {
            fdiv_margin_fit(column, &flow->margins[j]);
        }
        fdiv_arena_rewind(&job->arena, mark);
    }
    fdiv_arena_rewind(&job->arena, before);
    return FDIV_OK;
}

fdiv_status fdiv_flow_refit(fdiv_job *job, const fdiv_points *points, fdiv_flow *flow)
{
    fdiv_margin *margins = FDIV_NEW(job, fdiv_margin, flow->width);
    flow->margins = memcpy(margins, flow->margins, flow->width * sizeof *margins);
    return fit_margins(job, points, flow, NULL);
}

/* Whether any margin is a spline, and none is steeper than `least_slope` allows. */
static bool has_splines(const fdiv_flow *flow, double least_slope)
{
    bool has_any = false;
    for (const fdiv_margin *margin = flow->margins; margin < flow->margins + flow->width;
         margin++) {
        has_any |= margin->segments > 0;
        for (size_t k = 2; k + 2 <= margin->segments; k++)
            if (margin->slope[k] < least_slope * exp(-fdiv_square(fdiv_knot_score(margin, k)) / 2))
                return false;
    }
    return has_any;
}

/* A spike in a source is rounding error around an exact relation, which no spline may fit. */
static fdiv_status propose_unmixed(fdiv_job *job, const fdiv_points *points,
                                   const fdiv_points *head, const fdiv_flow *linear,
                                   fdiv_flow *flows, size_t *count)
{
    const double least_slope = 1e-3;
    const int iterations = 24;
    size_t width = linear->width;
    fdiv_flow flow = {width, .margins = FDIV_NEW(job, fdiv_margin, 2 * width)};
    fdiv_latent rows;
    FDIV_TRY(map_margins(job, linear, head, &rows, NULL));
    FDIV_TRY(fdiv_unmixing_find(job, rows, head->weights, iterations, &flow.unmixing));
    if (!flow.unmixing.matrix)
        return FDIV_OK;
    for (size_t at = 0; at < width * width; at++) /* to the columns' own scales */
        flow.unmixing.matrix[at] /= linear->margins[at % width].slope[0];
    for (size_t j = 0; j < width; j++)
        flow.unmixing.log_determinant -= log(linear->margins[j].slope[0]);
    FDIV_TRY(fit_margins(job, points, &flow, flow.margins + width));
    return has_splines(&flow, least_slope) ? propose(job, head, flow, flows, count) : FDIV_OK;
}

fdiv_status fdiv_flows_propose(fdiv_job *job, const fdiv_points *points, const fdiv_points *head,
                               fdiv_flow flows[FDIV_MOST_FLOWS], size_t *count)
{
    const size_t most_to_unmix = 64;
    size_t width = points->width;
    fdiv_flow linear = {width, .margins = FDIV_NEW(job, fdiv_margin, width)};
    fdiv_flow splines = {width, .margins = FDIV_NEW(job, fdiv_margin, width)};
    *count = 0;
    FDIV_TRY(fit_margins(job, points, &splines, linear.margins));
    FDIV_TRY(propose(job, head, linear, flows, count));
    if (has_splines(&splines, 0))
        FDIV_TRY(propose(job, head, splines, flows, count));
    return width > 1 && width <= most_to_unmix
               ? propose_unmixed(job, points, head, &linear, flows, count)
               : FDIV_OK;
}
