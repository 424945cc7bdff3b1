#include "density/support.h"

#include "base/algebra.h"
#include "base/sort.h"
#include "density/facets.h"

fdiv_status fdiv_check_columns(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                               fdiv_support *support)
{
    support->outside.skips_heavy_tails = true;
    for (size_t j = 0; j < p->width && !support->outside.is_beyond; j++)
        FDIV_TRY(fdiv_check_range(job, fdiv_weighted_column(p, j), fdiv_weighted_column(q, j),
                                  &support->outside));
    support->outside.skips_heavy_tails = false;
    return FDIV_OK;
}

/* One side's rows after Q's flow. */
typedef struct {
    fdiv_latent rows;
    size_t count;
    const float *weights;
    double *view; /* a number for each row */
    float *part;  /* the weights within one component */
} side_rows;

typedef struct {
    side_rows p, q, draws; /* a draw's weight is the rows of Q that it stands for */
    const fdiv_mixture *of_q;
    fdiv_mixture *of_p;            /* only to name P's parts */
    double *depths, typical_depth; /* of P's rows, and one that few of Q's pass */
    fdiv_support *support;
} comparison;

static fdiv_status add_workspace(fdiv_job *job, side_rows *side)
{
    side->view = FDIV_NEW(job, double, side->rows.count);
    side->part = FDIV_NEW(job, float, side->rows.count);
    return FDIV_OK;
}

static fdiv_status map_side(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                            side_rows *side)
{
    *side = (side_rows){.count = points->count, .weights = points->weights};
    FDIV_TRY(fdiv_flow_apply(job, &model->flow, points, &side->rows, NULL));
    return add_workspace(job, side);
}

static fdiv_status check_view(fdiv_job *job, const comparison *at, const float *p_weights,
                              const float *q_weights, fdiv_outside *outside)
{
    return fdiv_check_range(job, (fdiv_weighted){at->p.view, p_weights, at->p.count},
                            (fdiv_weighted){at->q.view, q_weights, at->q.count}, outside);
}

static fdiv_status check_direction(fdiv_job *job, const comparison *at, const double *direction,
                                   fdiv_outside *outside)
{
    fdiv_latent_project(at->p.rows, direction, at->p.view);
    fdiv_latent_project(at->q.rows, direction, at->q.view);
    return check_view(job, at, at->p.weights, at->q.weights, outside);
}

/* A row's depth is the root of how far its log density lies under the highest of Q's rows. */
static fdiv_status check_depth(fdiv_job *job, comparison *at)
{
    at->depths = FDIV_NEW(job, double, at->p.count);
    memset(at->q.view, 0, at->q.count * sizeof *at->q.view);
    fdiv_add_mixture(at->of_q, job->isa, at->p.rows, at->p.count, 1, at->depths);
    fdiv_add_mixture(at->of_q, job->isa, at->q.rows, at->q.count, 1, at->q.view);
    double highest = -INFINITY;
    for (size_t i = 0; i < at->q.count; i++)
        highest = fmax(highest, at->q.view[i]);
    for (size_t i = 0; i < at->q.count; i++)
        at->q.view[i] = sqrt(highest - at->q.view[i]);
    for (size_t i = 0; i < at->p.count; i++)
        at->p.view[i] = at->depths[i] = sqrt(fmax(highest - at->depths[i], 0));
    fdiv_distribution of_q;
    FDIV_TRY(
        fdiv_distribution_of(job, (fdiv_weighted){at->q.view, at->q.weights, at->q.count}, &of_q));
    at->typical_depth = fdiv_quantile(of_q.sorted, FDIV_TUNED(range_typical_depth));
    return check_view(job, at, at->p.weights, at->q.weights, &at->support->outside);
}

/* Sets `part` to the weights that component k is responsible for. Gives their sum. */
static double take_part(const fdiv_mixture *mixture, size_t k, fdiv_isa isa, const side_rows *side)
{
    float shares[FDIV_MOST_COMPONENTS * FDIV_TILE];
    double rows = 0;
    for (size_t first = 0; first < side->rows.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(fdiv_latent_tile(side->rows), first);
        fdiv_mixture_responsibilities(mixture, isa, tile, shares);
        for (size_t i = 0; i < tile.count; i++) {
            float share = shares[k * tile.count + i];
            rows += side->part[first + i] = share > 0.01F ? share * side->weights[first + i] : 0;
        }
    }
    return rows;
}

/* The component of Q's model that holds the most of P's part. */
static size_t nearest_component(const comparison *at, fdiv_isa isa)
{
    float shares[FDIV_MOST_COMPONENTS * FDIV_TILE], totals[FDIV_MOST_COMPONENTS] = {0};
    size_t nearest = 0;
    for (size_t first = 0; first < at->p.rows.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(fdiv_latent_tile(at->p.rows), first);
        fdiv_mixture_responsibilities(at->of_q, isa, tile, shares);
        for (size_t k = 0; k < at->of_q->count; k++)
            totals[k] += fdiv_learning_kernels_for(isa)->dot(at->p.part + first,
                                                             shares + k * tile.count, tile.count);
    }
    for (size_t k = 1; k < at->of_q->count; k++)
        nearest = totals[k] > totals[nearest] ? k : nearest;
    return nearest;
}

/* P's part against the nearest component of Q, along Fisher's discriminant. With many columns, any
 * row of Q lies past all others in its own direction. So for a part that is no deeper than Q's rows
 * are, only an abrupt end counts. */
static fdiv_status check_discriminant(fdiv_job *job, const comparison *at, fdiv_component part)
{
    size_t width = at->of_q->width, k = nearest_component(at, job->isa);
    fdiv_component nearest = fdiv_component_of(at->of_q, k);
    double *direction = FDIV_NEW(job, double, width);
    const float *row = nearest.whitening;
    for (size_t i = 0; i < width; row += ++i) {
        double whitened = 0;
        for (size_t j = 0; j <= i; j++)
            whitened += row[j] * (part.mean[j] - nearest.mean[j]);
        for (size_t j = 0; j <= i; j++)
            direction[j] += row[j] * whitened;
    }
    fdiv_outside of_all = {0}, of_part = {0}, *outside = &at->support->outside;
    fdiv_distribution depths;
    FDIV_TRY(check_direction(job, at, direction, &of_all));
    outside->is_beyond |= of_all.is_beyond;
    FDIV_TRY(
        fdiv_distribution_of(job, (fdiv_weighted){at->depths, at->p.part, at->p.count}, &depths));
    if (fdiv_quantile(depths.sorted, 0.5) < at->typical_depth)
        return FDIV_OK;
    take_part(at->of_q, k, job->isa, &at->q);
    FDIV_TRY(check_view(job, at, at->p.part, at->q.part, &of_part));
    outside->is_beyond |= of_part.share > FDIV_TUNED(range_most_share);
    outside->share = fmax(outside->share, of_all.share);
    outside->nats = fmax(outside->nats, of_all.nats);
    return FDIV_OK;
}

/* An ellipsoid's centre and shape, in all columns or in two. */
typedef struct {
    const float *mean, *whitening;
    size_t first, step, width; /* its columns */
    double share;              /* of P */
    double rivals;             /* the ellipsoids that are tried with it */
} neighbourhood;

static void measure_distances(fdiv_isa isa, const neighbourhood *near, const side_rows *side)
{
    size_t count = side->rows.count;
    fdiv_tile tile = {fdiv_latent_column(side->rows, near->first), near->step * count, near->width,
                      count};
    fdiv_learning_kernels_for(isa)->distances(tile, near->mean, near->whitening, side->part);
    for (size_t i = 0; i < side->count; i++)
        side->view[i] = side->part[i];
}

/* Counts Q's rows in ellipsoids around P's part, each with twice the last one's expected rows, and
 * compares by the Poisson likelihood ratio. */
static fdiv_status count_near(fdiv_job *job, const comparison *at, neighbourhood near)
{
    const side_rows *draws = &at->draws;
    fdiv_arena mark = job->arena;
    uint32_t *order = FDIV_NEW(job, uint32_t, draws->count);
    measure_distances(job->isa, &near, &at->q);
    measure_distances(job->isa, &near, draws);
    for (uint32_t i = 0; i < draws->count; i++)
        order[i] = i;
    FDIV_TRY(fdiv_sort_by_key(job, draws->view, order, draws->count));
    double expected = 0, squares = 0, wanted = FDIV_TUNED(near_fewest_rows);
    for (size_t d = 0; d < draws->count && wanted <= FDIV_TUNED(near_most_rows); d++) {
        expected += draws->weights[order[d]];
        squares += fdiv_square(draws->weights[order[d]]);
        if (expected < wanted)
            continue;
        wanted *= 2;
        double seen = 0;
        for (size_t i = 0; i < at->q.count; i++)
            seen += at->q.view[i] <= draws->view[order[d]] ? at->q.weights[i] : 0;
        double log_ratio = log((seen + 1e-9) / expected);
        double evidence = (seen * log_ratio - seen + expected) / (1 + squares / expected) +
                          log(near.share / near.rivals);
        at->support->has_hole |=
            evidence > FDIV_TUNED(near_hole_evidence) && log_ratio < -FDIV_TUNED(near_hole);
        double discrepancy = fmin(fabs(log_ratio), 2) * sqrt(near.share);
        if (evidence > FDIV_TUNED(near_evidence))
            at->support->discrepancy = fmax(at->support->discrepancy, discrepancy);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Each pair of columns is tried too where that is cheap, and so where the rows are too few for the
 * misfit to show a hole. */
static fdiv_status count_near_part(fdiv_job *job, const comparison *at, fdiv_component part)
{
    const size_t most_work = 1 << 20;
    size_t width = at->of_q->width, pairs = width > 2 ? width * (width - 1) / 2 : 0;
    if (pairs * at->draws.count * at->of_p->count > most_work)
        pairs = 0;
    for (size_t k = 1; pairs && k < width; k++)
        for (size_t j = 0; j < k; j++) {
            double scatter[] = {part.scatter[j * width + j], 0, part.scatter[k * width + j],
                                part.scatter[k * width + k]};
            fdiv_whiten(scatter, 2);
            float mean[] = {part.mean[j], part.mean[k]};
            float whitening[] = {(float)scatter[0], (float)scatter[2], (float)scatter[3]};
            FDIV_TRY(count_near(
                job, at,
                (neighbourhood){mean, whitening, j, k - j, 2, *part.share, (double)pairs}));
        }
    return count_near(job, at,
                      (neighbourhood){part.mean, part.whitening, 0, 1, width, *part.share, 1});
}

/* The draws are weighted by the misfit, so that they stand for the corrected model. */
static fdiv_status draw_for_q(fdiv_job *job, const fdiv_misfit *misfit, double rows, comparison *at)
{
    side_rows *draws = &at->draws;
    size_t count = fdiv_min((size_t)(4 * rows), ((size_t)1 << 23) / at->of_q->width);
    FDIV_TRY(fdiv_draw_from_mixture(
        job, at->of_q, count, fdiv_random_stream(job->seed, "draws near P", 0), &draws->rows));
    draws->count = draws->rows.count;
    FDIV_TRY(add_workspace(job, draws));
    FDIV_TRY(fdiv_misfit_at(job, misfit, draws->rows, draws->count, draws->view));
    float *weights = FDIV_NEW(job, float, draws->count);
    for (size_t i = 0; i < draws->count; i++)
        weights[i] = (float)(exp(draws->view[i]) * rows / (double)draws->count);
    draws->weights = weights;
    return FDIV_OK;
}

fdiv_status fdiv_check_support(fdiv_job *job, const fdiv_points *p, const fdiv_points *q,
                               const fdiv_density *model, const fdiv_misfit *misfit,
                               fdiv_support *support)
{
    const size_t most_for_facets = 64;
    fdiv_arena mark = job->arena;
    comparison at = {.of_q = model->mixture, .support = support};
    fdiv_points head;
    FDIV_TRY(fdiv_points_head(job, p, fdiv_rows_for_search(p->width), &head));
    FDIV_TRY(map_side(job, model, &head, &at.p));
    FDIV_TRY(map_side(job, model, q, &at.q));
    for (size_t j = 0; j < p->width; j++)
        FDIV_TRY(check_direction(job, &at, misfit->whitening + j * p->width, &support->outside));
    FDIV_TRY(check_depth(job, &at));
    bool is_plain = model->mixture->count == 1 && model->flow.shears.count == 0 &&
                    !model->flow.unmixing.matrix && misfit->kl.low == 0;
    if (!support->outside.is_beyond && !is_plain && p->width <= most_for_facets)
        FDIV_TRY(fdiv_check_facets(job, &head, q, at.depths, &support->outside.is_beyond));
    if (!support->outside.is_beyond) {
        FDIV_TRY(fdiv_latent_mixture(job, at.p.rows, head.weights, FDIV_MOST_COMPONENTS, &at.of_p,
                                     NULL));
        FDIV_TRY(draw_for_q(job, misfit, fdiv_points_rows(q), &at));
    }
    for (size_t k = 0; !support->outside.is_beyond && k < at.of_p->count; k++) {
        fdiv_arena before = job->arena;
        if (take_part(at.of_p, k, job->isa, &at.p) < FDIV_TUNED(range_tail_rows))
            continue;
        FDIV_TRY(check_discriminant(job, &at, fdiv_component_of(at.of_p, k)));
        FDIV_TRY(count_near_part(job, &at, fdiv_component_of(at.of_p, k)));
        fdiv_arena_rewind(&job->arena, before);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
