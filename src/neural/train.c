/* Projected stochastic gradient descent on one network: Adam on mini-batches, with the weights
 * clipped to the class after every step. With validation folds, training takes the Polyak average
 * of the weights, and ends by early stopping. */
#include "neural/network.h"

#include "base/parallel.h"
#include "kernels/adam.h"

/* One side's share of every step. Its batch is cut into chunks whatever the number of threads, and
 * their gradients are summed in order. */
typedef struct {
    fdiv_cyclic_range range;
    size_t at, batch, chunk, chunks;
} batch_cursor;

/* What the calling thread writes at each step stands apart from what the others only read. */
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding)
    const fdiv_neural_plan *plan;
    fdiv_network *network;
    fdiv_shallow shape;
    const fdiv_shallow_kernels *kernels;
    fdiv_neural_workspace *workspaces; /* one for each worker */
    size_t workers, chunks;
    const float *weights;
    float *partial, *gradient;
    size_t epoch_steps, most_steps, steps_between_reports;
    _Alignas(FDIV_ALIGNMENT) batch_cursor cursors[FDIV_SIDES];
    _Alignas(FDIV_ALIGNMENT) fdiv_adam adam;
    float rate;
    fdiv_random random;
    size_t reported; /* of FDIV_TRAINING_WORK */
} trainer;

/* ---- One step ------------------------------------------------------------------------------ */

static fdiv_status chunk_gradient(fdiv_job *job, const trainer *t, size_t index)
{
    const fdiv_shallow *shape = &t->shape;
    int side = index < t->cursors[FDIV_P].chunks ? FDIV_P : FDIV_Q;
    const batch_cursor *from = &t->cursors[side];
    fdiv_neural_workspace workspace = t->workspaces[job->worker];
    float *gradient = memset(t->partial + index * shape->count, 0, shape->count * sizeof(float));
    size_t done = (side == FDIV_P ? index : index - t->cursors[FDIV_P].chunks) * from->chunk;
    size_t end = fdiv_min(done + from->chunk, from->batch);
    for (size_t tiles = 1; done < end; tiles++) {
        fdiv_shallow_tile tile = fdiv_neural_next_tile(t->plan->rows, side, from->range,
                                                       from->at + done, end - done, workspace);
        t->kernels->learn(shape, t->weights, tile, t->plan->objective.loss, side == FDIV_Q,
                          workspace.hidden, gradient);
        done += tile.end - tile.first;
        FDIV_TRY(tiles % 8 ? FDIV_OK : fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* A thread takes neighbouring chunks, which keeps its rows streaming and its gradients its own. */
static void share_gradients(fdiv_job *job, void *context, size_t share)
{
    const trainer *t = context;
    size_t cache_line = FDIV_ALIGNMENT / sizeof(float);
    for (size_t i = 0; job->worker > 0 && i < t->shape.count; i += cache_line)
        __builtin_prefetch(t->weights + i); /* from the calling thread's cache, all at once */
    for (size_t i = share * t->chunks / t->workers; i < (share + 1) * t->chunks / t->workers; i++)
        if (chunk_gradient(job, t, i) != FDIV_OK)
            return; /* it was cancelled, as the step's end will find */
}

static void sum_gradients(trainer *t)
{
    const fdiv_shallow *shape = &t->shape;
    const batch_cursor *p = &t->cursors[FDIV_P], *q = &t->cursors[FDIV_Q];
    float *on_q = t->partial + p->chunks * shape->count;
    float mean = 1; /* Donsker and Varadhan's gradient is kl's, with e^g over its mean */
    if (t->plan->objective.donsker_varadhan) {
        mean = 0;
        for (size_t i = 0; i < q->chunks; i++)
            mean += on_q[i * shape->count + shape->offset] / (float)q->batch;
    }
    memset(t->gradient, 0, shape->count * sizeof(float));
    t->kernels->add_gradients(shape, t->partial, p->chunks, 1 / (float)p->batch, t->gradient);
    t->kernels->add_gradients(shape, on_q, q->chunks, 1 / (mean * (float)q->batch), t->gradient);
    /* That objective ignores the offset, which is left to keep the mean of e^g near 1. */
    if (t->plan->objective.donsker_varadhan)
        t->gradient[shape->offset] = logf(mean);
}

/* Each epoch starts at a random row, which changes the batches and how the two sides' pair up. */
static void advance_cursors(trainer *t)
{
    bool new_epoch = t->adam.steps % t->epoch_steps == 0;
    for (batch_cursor *from = t->cursors; from < t->cursors + FDIV_SIDES; from++) {
        from->at += from->batch;
        from->at -= from->at < from->range.count ? 0 : from->range.count;
        if (new_epoch)
            from->at = fdiv_random_below(&t->random, from->range.count) & ~(size_t)3;
    }
}

static fdiv_status report_progress(fdiv_job *job, trainer *t, double share)
{
    size_t before = t->reported;
    t->reported = (size_t)(share * FDIV_TRAINING_WORK);
    return fdiv_advance(job, t->reported - before);
}

static fdiv_status end_step(fdiv_job *job, void *context)
{
    trainer *t = context;
    sum_gradients(t);
    fdiv_adam_kernels_for(job->isa)->descend(&t->adam, t->gradient, t->rate);
    advance_cursors(t);
    if (t->adam.steps % t->steps_between_reports != 0)
        return FDIV_OK;
    return report_progress(job, t, (double)t->adam.steps / (double)t->most_steps);
}

static double step_nanoseconds(const trainer *t)
{
    return (double)(t->cursors[FDIV_P].batch + t->cursors[FDIV_Q].batch) *
           fdiv_network_nanoseconds(&t->shape);
}

static fdiv_status take_steps(fdiv_job *job, trainer *t, size_t steps, double rate)
{
    t->rate = (float)rate;
    fdiv_rounds rounds = {steps, t->workers, share_gradients, end_step, t};
    return fdiv_run_rounds(job, fdiv_workers(job, t->workers, (double)steps * step_nanoseconds(t)),
                           &rounds);
}

/* ---- Starting ------------------------------------------------------------------------------ */

static batch_cursor new_cursor(const trainer *t, int side)
{
    const size_t most_chunks = 8, least_chunk = 800, most_floats = 1 << 20;
    fdiv_cyclic_range range = fdiv_neural_rows_in(t->plan->rows, side, t->network->train);
    size_t batch = fdiv_min(t->plan->batch, range.count), chunks = most_chunks;
    while (chunks > 1 && (chunks * least_chunk > batch || chunks * t->shape.count > most_floats))
        chunks /= 2;
    size_t chunk = fdiv_round_up(fdiv_pieces(batch, chunks), FDIV_MAX_LANES);
    return (batch_cursor){range, 0, batch, chunk, fdiv_pieces(batch, chunk)};
}

/* The limits are for inputs of size 1, and the features' box may be wider. */
static void set_limits(const fdiv_network_class *class, double radius, float *limits)
{
    const fdiv_shallow *shape = &class->shape;
    for (size_t i = 0; i < shape->width; i++) {
        for (size_t j = 0; j < shape->features; j++)
            limits[j * shape->pitch + i] = (float)(class->inner / radius);
        limits[shape->bias + i] = (float)class->inner;
        limits[shape->outer + i] = (float)class->outer;
    }
    for (size_t j = shape->affine; j < shape->offset; j++)
        limits[j] = (float)(class->offset / radius);
    limits[shape->offset] = (float)class->offset;
}

/* The critic starts at 0. Each neuron bends in a random direction, near the data's middle. */
static void draw_weights(trainer *t)
{
    const fdiv_shallow *shape = &t->shape;
    double middle = t->plan->rows->linear ? 0.5 : 0, spread = t->plan->rows->linear ? 0.3 : 1;
    /* Among many features a random direction is noise, so the neurons start almost linear. */
    double size = 1.5 * fmin(sqrt(16 / (double)shape->features), 1);
    if (shape->relu)
        size = fmin(size, t->network->class.inner / 2 / t->plan->rows->radius * spread);
    float *weights = t->adam.weights;
    for (size_t i = 0; i < shape->width; i++) {
        double bias = size * fdiv_random_normal(&t->random);
        for (size_t at = i; at < shape->bias; at += shape->pitch) {
            double weight =
                size / (spread * sqrt((double)shape->features)) * fdiv_random_normal(&t->random);
            weights[at] = (float)fdiv_clamp(weight, -t->adam.limits[at], t->adam.limits[at]);
            bias -= weights[at] * middle;
        }
        double limit = t->network->class.inner;
        weights[shape->bias + i] = (float)fdiv_clamp(bias, -limit, limit);
    }
}

static fdiv_status start(fdiv_job *job, trainer *t)
{
    const double worth_sharing = 8000; /* nanoseconds of a step, for each thread */
    size_t count = t->shape.count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        batch_cursor from = t->cursors[side] = new_cursor(t, side);
        t->epoch_steps = fdiv_max(t->epoch_steps, fdiv_pieces(from.range.count, from.batch));
        t->chunks += from.chunks;
    }
    t->workers = fdiv_min(fdiv_min(fdiv_threads(job), t->chunks),
                          1 + (size_t)(step_nanoseconds(t) / worth_sharing));
    t->steps_between_reports = 1 + (size_t)(1e6 / step_nanoseconds(t));
    t->workspaces = FDIV_NEW(job, fdiv_neural_workspace, t->workers);
    float *arrays = FDIV_NEW(job, float, (6 + t->chunks) * count);
    for (size_t i = 0; i < t->workers; i++)
        FDIV_TRY(fdiv_neural_workspace_new(job, &t->shape, &t->workspaces[i]));
    set_limits(&t->network->class, t->plan->rows->radius, arrays + 3 * count);
    t->adam = (fdiv_adam){.count = count,
                          .weights = arrays,
                          .first = arrays + count,
                          .second = arrays + 2 * count,
                          .limits = arrays + 3 * count,
                          .average = t->network->validation.count ? arrays + 4 * count : NULL};
    t->weights = arrays;
    t->gradient = arrays + 5 * count;
    t->partial = arrays + 6 * count;
    t->kernels = fdiv_shallow_kernels_for(job->isa);
    t->random = fdiv_random_stream(job->seed, "shallow network", t->network->stream);
    draw_weights(t);
    return FDIV_OK;
}

/* ---- The two ways to stop ------------------------------------------------------------------ */

static fdiv_status run_all_epochs(fdiv_job *job, trainer *t)
{
    size_t epochs = t->plan->epochs;
    t->most_steps = epochs * t->epoch_steps;
    FDIV_TRY(take_steps(job, t, (epochs - epochs / 2) * t->epoch_steps, t->plan->learning_rate));
    FDIV_TRY(take_steps(job, t, epochs / 2 * t->epoch_steps, t->plan->learning_rate / 10));
    memcpy(t->network->weights, t->adam.weights, t->adam.count * sizeof(float));
    t->network->epochs = (double)epochs;
    return FDIV_OK;
}

typedef struct {
    float *g;
    fdiv_cyclic_range rows; /* the first of the validation rows */
} scores;

/* The training objective of the critic times `scale`. For the logistic loss, that is js's. */
static double validation_value(const trainer *t, const scores on[FDIV_SIDES], float scale)
{
    static const fdiv_divergence js = {.name = "js", .family = FDIV_F_js};
    fdiv_objective objective = t->plan->objective;
    if (objective.loss.kind == FDIV_LOSS_LOGISTIC)
        objective = fdiv_objective_for(&js, false, 0);
    double means[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t n = 0; n < on[side].rows.count; n++)
            means[side] += fdiv_objective_term(&objective, side, scale * on[side].g[n]);
        means[side] /= (double)on[side].rows.count;
    }
    return fdiv_objective_value(&objective, means[FDIV_P], means[FDIV_Q]);
}

/* Keeps the averaged weights if they are the best so far. A critic that has begun to overfit is
 * overconfident, so it is first shrunk toward 0 for as long as that helps (temperature scaling). */
static fdiv_status validate(fdiv_job *job, const trainer *t, const scores on[FDIV_SIDES])
{
    const float shrinking = 0.8F, least_scale = 0.1F;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t done = 0, count = 0; done < on[side].rows.count; done += count) {
            fdiv_shallow_tile tile = fdiv_neural_next_tile(t->plan->rows, side, on[side].rows, done,
                                                           FDIV_TILE_ROWS, *t->workspaces);
            const float *g =
                t->kernels->score(&t->shape, t->adam.average, tile, t->workspaces->hidden);
            count = tile.end - tile.first;
            memcpy(on[side].g + done, g, count * sizeof *g);
            FDIV_TRY(fdiv_advance(job, 0));
        }
    float scale = 1;
    double value = validation_value(t, on, scale);
    while (scale > least_scale) {
        double shrunk = validation_value(t, on, scale * shrinking);
        if (!(shrunk > value))
            break;
        scale *= shrinking;
        value = shrunk;
    }
    if (!(value > t->network->validation_value))
        return FDIV_OK;
    for (size_t i = 0; i < t->adam.count; i++)
        t->network->weights[i] = t->adam.average[i] * (i < t->shape.outer ? 1 : scale);
    t->network->validation_value = value;
    t->network->epochs = (double)t->adam.steps / (double)t->epoch_steps;
    return FDIV_OK;
}

/* The critic to beat is at first 0. Validations grow rarer as training goes on, and each averages
 * over about the steps since the last. */
static fdiv_status stop_early(fdiv_job *job, trainer *t)
{
    const size_t fewest_steps = 10, patience_steps = 300, longest = 20000, most_validated = 1 << 15;
    const double least_improvement = 0.002; /* as a share of the value */
    t->most_steps = t->plan->epochs ? t->plan->epochs * t->epoch_steps : longest;
    memcpy(t->adam.average, t->adam.weights, t->adam.count * sizeof(float));
    scores on[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        on[side].rows = fdiv_neural_rows_in(t->plan->rows, side, t->network->validation);
        on[side].rows.count = fdiv_min(on[side].rows.count, most_validated);
        on[side].g = FDIV_NEW(job, float, on[side].rows.count);
    }
    double last_improvement = 0;
    for (size_t until = patience_steps; t->adam.steps < fdiv_min(until, t->most_steps);) {
        size_t steps = fdiv_min(fewest_steps + t->adam.steps / 6, t->most_steps - t->adam.steps);
        t->adam.averaging = 1 / (float)steps;
        FDIV_TRY(take_steps(job, t, steps, t->plan->learning_rate));
        FDIV_TRY(validate(job, t, on));
        if (t->network->validation_value > last_improvement * (1 + least_improvement)) {
            last_improvement = t->network->validation_value;
            until = patience_steps + t->adam.steps * 3 / 2;
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_network_train(fdiv_job *job, const fdiv_neural_plan *plan, fdiv_network *network)
{
    fdiv_arena mark = job->arena;
    trainer t = {.plan = plan, .network = network, .shape = network->class.shape};
    FDIV_TRY(start(job, &t));
    FDIV_TRY((t.adam.average ? stop_early : run_all_epochs)(job, &t));
    fdiv_arena_rewind(&job->arena, mark);
    return report_progress(job, &t, 1);
}
