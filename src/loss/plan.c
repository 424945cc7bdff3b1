#include "loss/plan.h"

#include "base/numeric.h"
#include "base/random.h"
#include "inference/tuning.h"

enum { default_order = 64, highest_order = 1024, default_slices = 32, default_reach = 4 };

fdiv_status fdiv_check_descent(fdiv_job *job, const fdiv_options *options, const char *use,
                               fdiv_divergence *divergence)
{
    FDIV_TRY(fdiv_options_check(options, use, job->error));
    if (options->order > highest_order)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "%s takes an `order` up to %d, not %zu", use,
                         highest_order, options->order);
    fdiv_divergences chosen;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    if (chosen.count > 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "%s takes one `divergence`, not %zu", use,
                         chosen.count);
    *divergence = chosen.items[0];
    if (isnan(divergence->curvature))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%s needs a smooth `divergence`, and %s has a kink at 1: try js", use,
                         divergence->name);
    return FDIV_OK;
}

static fdiv_status check_batches(const fdiv_batches *batches, fdiv_error *error)
{
    if (batches->type != FDIV_FLOAT32 && batches->type != FDIV_FLOAT64)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "the type must be float32 or float64");
    if (!batches->x_rows || !batches->y_rows)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "%s has no rows", batches->x_rows ? "y" : "x");
    if (!batches->width)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "x and y have no columns");
    if (fdiv_max(batches->width, fdiv_max(batches->x_rows, batches->y_rows)) > (size_t)1 << 30)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "the loss takes at most 2^30 rows and columns");
    return FDIV_OK;
}

fdiv_status fdiv_batches_check_pointers(const fdiv_batches *batches, fdiv_error *error)
{
    if (!batches->x || !batches->y || !batches->value)
        return FDIV_FAIL(error, FDIV_BAD_INPUT, "x, y and a place for the value are all needed");
    return FDIV_OK;
}

static fdiv_status check_directions(const fdiv_options *options, size_t width, fdiv_error *error)
{
    size_t count = options->own_directions.count;
    if (!count || options->own_directions.width != width)
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`directions` must have rows of %zu numbers, not %zu rows of %zu", width,
                         count, options->own_directions.width);
    if (options->is_set.slices && options->slices != count)
        return FDIV_FAIL(error, FDIV_BAD_OPTION, "`slices` is %zu, but `directions` has %zu rows",
                         options->slices, count);
    for (size_t s = 0; s < count; s++) {
        double length = 0;
        for (size_t k = 0; k < width; k++)
            length += fabs(options->own_directions.values[s * width + k]);
        if (!isnormal(length))
            return FDIV_FAIL(error, FDIV_BAD_OPTION,
                             "row %zu of `directions` must be finite and not zero", s);
    }
    return FDIV_OK;
}

static fdiv_status plan_directions(const fdiv_options *options, const fdiv_batches *batches,
                                   fdiv_loss_plan *plan, fdiv_error *error)
{
    size_t width = batches->width;
    plan->set = 1;
    if (options->own_directions.values) {
        plan->own_directions = options->own_directions.values;
        plan->slices = options->own_directions.count;
        return check_directions(options, width, error);
    }
    plan->key = fdiv_random_stream(options->seed, "loss", batches->draw).state;
    plan->slices = width == 1 ? 1 : options->slices ? options->slices : default_slices;
    if (options->directions[0] == 'o' && width <= FDIV_WIDEST_SET)
        plan->set = width;
    return FDIV_OK;
}

/* A basis polynomial of the soft rank is at least 2 tau / sqrt(K) wide, which two spans resolve. */
static void plan_grid(const fdiv_options *options, fdiv_loss_plan *plan)
{
    int order = options->order ? (int)options->order : default_order;
    double tau = options->temperature / FDIV_KNEE;
    double spans = 1.9 * fmax(sqrt(order), 6) / fmin(tau, 0.2);
    int nodes = (int)fdiv_round_up((size_t)spans + 2 * FDIV_MARGIN + 1, FDIV_NODE_RUN);
    plan->grid = (fdiv_grid){.order = order, .nodes = nodes};
    plan->softness = 2 / (fdiv_grid_spans(nodes) * tau);
}

/* What loss/slice.h adds to the divergence has the divergence's scale, and fades as `reach` grows.
 */
static void plan_terms(const fdiv_batches *batches, fdiv_loss_plan *plan)
{
    double strength = fdiv_square(default_reach / plan->reach), scale = fmax(plan->curvature, 1e-3);
    double variance = 1 / (double)batches->x_rows + 1 / (double)batches->y_rows;
    /* A higher order has a narrower basis, so the divergence rises more steeply out of a mode. */
    double steepness = sqrt(fmax((double)plan->grid.order / default_order, 1));
    int nodes = plan->grid.nodes;
    plan->cumulative = (fdiv_loss_term){
        FDIV_TUNED(loss_cumulative_weight) * steepness * strength * scale,
        FDIV_TUNED(loss_cumulative_noise) * variance, FDIV_TUNED(loss_cumulative_floor)};
    plan->detail =
        (fdiv_loss_term){FDIV_TUNED(loss_detail_weight) * strength * scale,
                         FDIV_TUNED(loss_detail_noise) * variance * fdiv_grid_spans(nodes),
                         FDIV_TUNED(loss_detail_floor) / nodes};
    plan->damping = FDIV_TUNED(loss_damping) * strength / scale;
}

fdiv_status fdiv_loss_plan_make(fdiv_job *job, const fdiv_batches *batches,
                                const fdiv_options *options, fdiv_divergence *divergence,
                                fdiv_loss_plan *plan)
{
    FDIV_TRY(fdiv_check_descent(job, options, "loss", divergence));
    if (options->is_set.columns || options->is_set.ignore)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "loss takes whole matrices, with no `columns` or `ignore`");
    FDIV_TRY(check_batches(batches, job->error));
    *plan = (fdiv_loss_plan){.reach = options->reach,
                             .family = (int)divergence->family,
                             .is_renyi = divergence->is_renyi,
                             .parameter = divergence->parameter,
                             .curvature = divergence->curvature};
    plan_grid(options, plan);
    plan_terms(batches, plan);
    return plan_directions(options, batches, plan, job->error);
}

typedef struct {
    const fdiv_batches *batches;
    fdiv_loss_plan *plan;
} request;

static fdiv_status plan_built_in(fdiv_job *job, const fdiv_options *options, void *context)
{
    const request *call = context;
    if (options->function)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "a GPU cannot call the caller's own f");
    fdiv_divergence divergence;
    return fdiv_loss_plan_make(job, call->batches, options, &divergence, call->plan);
}

fdiv_status fdiv_loss_plan_built_in(const fdiv_batches *batches, const fdiv_options *options,
                                    fdiv_loss_plan *plan, fdiv_error *error)
{
    return fdiv_run(options, error, plan_built_in, &(request){batches, plan});
}
