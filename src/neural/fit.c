#include "neural/fit.h"

#include "base/parallel.h"
#include "base/random.h"
#include "base/rounds.h"
#include "kernels/adam.h"

/* One side's share of every step. Its batch is cut into chunks whatever the number of threads, and
 * their gradients are summed in order. */
typedef struct {
    fdiv_arc arc;
    size_t at, batch, chunk, chunks;
} feed;

/* What the leader writes at each step stands apart from what the helpers only read. */
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding)
    fdiv_shallow_lesson lesson;
    const fdiv_shallow_kernels *kernels;
    fdiv_shallow_room *rooms; /* one for each worker */
    size_t workers, chunks;
    const float *weights;
    float *partial, *gradient;
    size_t epoch_steps, most_steps, steps_between_reports;
    _Alignas(FDIV_ALIGNMENT) feed feeds[FDIV_SIDES];
    _Alignas(FDIV_ALIGNMENT) fdiv_adam adam;
    float rate;
    fdiv_random random;
    size_t reported; /* of FDIV_LESSON_WORK */
} trainer;

/* ---- One step ------------------------------------------------------------------------------ */

static fdiv_status learn_chunk(fdiv_job *job, const trainer *t, size_t index)
{
    const fdiv_shallow *shape = &t->lesson.class.shape;
    int side = index < t->feeds[FDIV_P].chunks ? FDIV_P : FDIV_Q;
    const feed *from = &t->feeds[side];
    fdiv_shallow_room room = t->rooms[job->worker];
    float *gradient = memset(t->partial + index * shape->count, 0, shape->count * sizeof(float));
    size_t done = (side == FDIV_P ? index : index - t->feeds[FDIV_P].chunks) * from->chunk;
    size_t end = fdiv_min(done + from->chunk, from->batch);
    for (size_t tiles = 1; done < end; tiles++) {
        fdiv_shallow_tile tile = fdiv_neural_next_tile(t->lesson.rows, side, from->arc,
                                                       from->at + done, end - done, room);
        t->kernels->learn(shape, t->weights, tile, t->lesson.objective->loss, side == FDIV_Q,
                          room.hidden, gradient);
        done += tile.end - tile.first;
        FDIV_TRY(tiles % 8 ? FDIV_OK : fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* A thread takes neighbouring chunks, which keeps its rows streaming and its gradients its own. */
static void learn_share(fdiv_job *job, void *context, size_t share)
{
    const trainer *t = context;
    size_t line = FDIV_ALIGNMENT / sizeof(float);
    for (size_t i = 0; job->worker > 0 && i < t->lesson.class.shape.count; i += line)
        __builtin_prefetch(t->weights + i); /* from the leader's cache, all at once */
    for (size_t i = share * t->chunks / t->workers; i < (share + 1) * t->chunks / t->workers; i++)
        if (learn_chunk(job, t, i) != FDIV_OK)
            return; /* it was cancelled, as the step's end will find */
}

static void sum_gradients(trainer *t)
{
    const fdiv_shallow *shape = &t->lesson.class.shape;
    const feed *p = &t->feeds[FDIV_P], *q = &t->feeds[FDIV_Q];
    float *on_q = t->partial + p->chunks * shape->count;
    float mean = 1; /* Donsker and Varadhan's gradient is kl's, with e^g over its mean */
    if (t->lesson.objective->donsker_varadhan) {
        mean = 0;
        for (size_t i = 0; i < q->chunks; i++)
            mean += on_q[i * shape->count + shape->offset] / (float)q->batch;
    }
    memset(t->gradient, 0, shape->count * sizeof(float));
    t->kernels->add_gradients(shape, t->partial, p->chunks, 1 / (float)p->batch, t->gradient);
    t->kernels->add_gradients(shape, on_q, q->chunks, 1 / (mean * (float)q->batch), t->gradient);
    /* That objective ignores the offset, which is left to keep the mean of e^g near 1. */
    if (t->lesson.objective->donsker_varadhan)
        t->gradient[shape->offset] = logf(mean);
}

/* Each epoch starts at a random row, which changes the batches and how the two sides' pair up. */
static void move_on(trainer *t)
{
    bool new_epoch = t->adam.steps % t->epoch_steps == 0;
    for (feed *from = t->feeds; from < t->feeds + FDIV_SIDES; from++) {
        from->at += from->batch;
        from->at -= from->at < from->arc.count ? 0 : from->arc.count;
        if (new_epoch)
            from->at = fdiv_random_below(&t->random, from->arc.count) & ~(size_t)3;
    }
}

static fdiv_status report(fdiv_job *job, trainer *t, double share)
{
    size_t before = t->reported;
    t->reported = (size_t)(share * FDIV_LESSON_WORK);
    return fdiv_advance(job, t->reported - before);
}

static fdiv_status conclude_step(fdiv_job *job, void *context)
{
    trainer *t = context;
    sum_gradients(t);
    fdiv_adam_kernels_for(job->isa)->descend(&t->adam, t->gradient, t->rate);
    move_on(t);
    if (t->adam.steps % t->steps_between_reports != 0)
        return FDIV_OK;
    return report(job, t, (double)t->adam.steps / (double)t->most_steps);
}

static double step_nanoseconds(const trainer *t)
{
    return (double)(t->feeds[FDIV_P].batch + t->feeds[FDIV_Q].batch) *
           fdiv_shallow_nanoseconds(&t->lesson.class.shape);
}

static fdiv_status take_steps(fdiv_job *job, trainer *t, size_t steps, double rate)
{
    t->rate = (float)rate;
    fdiv_rounds rounds = {steps, t->workers, learn_share, conclude_step, t};
    return fdiv_run_rounds(job, fdiv_workers(job, t->workers, (double)steps * step_nanoseconds(t)),
                           &rounds);
}

/* ---- Starting ------------------------------------------------------------------------------ */

static feed new_feed(const fdiv_shallow_lesson *lesson, int side)
{
    const size_t most_chunks = 8, least_chunk = 800, most_floats = 1 << 20;
    fdiv_arc arc = fdiv_shallow_arc(lesson->rows, side, lesson->split.training);
    size_t batch = fdiv_min(lesson->batch, arc.count), chunks = most_chunks;
    while (chunks > 1 &&
           (chunks * least_chunk > batch || chunks * lesson->class.shape.count > most_floats))
        chunks /= 2;
    size_t chunk = fdiv_round_up(fdiv_pieces(batch, chunks), FDIV_MAX_LANES);
    return (feed){arc, 0, batch, chunk, fdiv_pieces(batch, chunk)};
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

/* The critic starts at 0, with each unit bending in a random direction, near the data's middle. */
static void draw_weights(trainer *t)
{
    const fdiv_shallow *shape = &t->lesson.class.shape;
    double middle = t->lesson.rows->linear ? 0.5 : 0, spread = t->lesson.rows->linear ? 0.3 : 1;
    /* Among many features a random direction is noise, so there the units start almost straight. */
    double size = 1.5 * fmin(sqrt(16 / (double)shape->features), 1);
    if (shape->relu)
        size = fmin(size, t->lesson.class.inner / 2 / t->lesson.rows->radius * spread);
    float *weights = t->adam.weights;
    for (size_t i = 0; i < shape->width; i++) {
        double bias = size * fdiv_random_normal(&t->random);
        for (size_t at = i; at < shape->bias; at += shape->pitch) {
            double weight =
                size / (spread * sqrt((double)shape->features)) * fdiv_random_normal(&t->random);
            weights[at] = (float)fdiv_clamp(weight, -t->adam.limits[at], t->adam.limits[at]);
            bias -= weights[at] * middle;
        }
        double limit = t->lesson.class.inner;
        weights[shape->bias + i] = (float)fdiv_clamp(bias, -limit, limit);
    }
}

static fdiv_status start(fdiv_job *job, trainer *t)
{
    const double worth_sharing = 8000; /* nanoseconds of a step, for each thread */
    const fdiv_shallow_lesson *lesson = &t->lesson;
    size_t count = lesson->class.shape.count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        feed from = t->feeds[side] = new_feed(lesson, side);
        t->epoch_steps = fdiv_max(t->epoch_steps, fdiv_pieces(from.arc.count, from.batch));
        t->chunks += from.chunks;
    }
    t->workers = fdiv_min(fdiv_min(fdiv_threads(job), t->chunks),
                          1 + (size_t)(step_nanoseconds(t) / worth_sharing));
    t->steps_between_reports = 1 + (size_t)(1e6 / step_nanoseconds(t));
    t->rooms = FDIV_NEW(job, fdiv_shallow_room, t->workers);
    float *arrays = FDIV_NEW(job, float, (6 + t->chunks) * count);
    if (!t->rooms || !arrays)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < t->workers; i++)
        FDIV_TRY(fdiv_shallow_room_new(job, &lesson->class.shape, &t->rooms[i]));
    set_limits(&lesson->class, lesson->rows->radius, arrays + 3 * count);
    t->adam = (fdiv_adam){.count = count,
                          .weights = arrays,
                          .first = arrays + count,
                          .second = arrays + 2 * count,
                          .limits = arrays + 3 * count,
                          .average = lesson->split.checking.count ? arrays + 4 * count : NULL};
    t->weights = arrays;
    t->gradient = arrays + 5 * count;
    t->partial = arrays + 6 * count;
    t->kernels = fdiv_shallow_kernels_for(job->isa);
    t->random = fdiv_random_stream(job->seed, "shallow network", lesson->stream);
    draw_weights(t);
    return FDIV_OK;
}

/* ---- The two ways to stop ------------------------------------------------------------------ */

static fdiv_status run_all_epochs(fdiv_job *job, trainer *t, fdiv_shallow_fit *fit)
{
    size_t epochs = t->lesson.epochs;
    t->most_steps = epochs * t->epoch_steps;
    FDIV_TRY(take_steps(job, t, (epochs - epochs / 2) * t->epoch_steps, t->lesson.rate));
    FDIV_TRY(take_steps(job, t, epochs / 2 * t->epoch_steps, t->lesson.rate / 10));
    memcpy(fit->weights, t->adam.weights, t->adam.count * sizeof(float));
    fit->epochs = (double)epochs;
    return FDIV_OK;
}

typedef struct {
    float *g;
    size_t count;
} scores;

/* Of the averaged weights, on a side's first checking rows. */
static fdiv_status score_checking_rows(fdiv_job *job, const trainer *t, int side, scores out)
{
    const fdiv_shallow_lesson *lesson = &t->lesson;
    fdiv_arc arc = fdiv_shallow_arc(lesson->rows, side, lesson->split.checking);
    for (size_t done = 0, count = 0; done < out.count; done += count) {
        fdiv_shallow_tile tile =
            fdiv_neural_next_tile(lesson->rows, side, arc, done, out.count - done, t->rooms[0]);
        const float *g =
            t->kernels->score(&lesson->class.shape, t->adam.average, tile, t->rooms[0].hidden);
        count = tile.end - tile.first;
        memcpy(out.g + done, g, count * sizeof *g);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* The training objective of the critic times `scale`. */
static double appraise(const trainer *t, const scores on[FDIV_SIDES], float scale)
{
    fdiv_objective objective = fdiv_objective_in_training(t->lesson.objective);
    double means[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t n = 0; n < on[side].count; n++)
            means[side] += fdiv_objective_term(&objective, side, scale * on[side].g[n]);
        means[side] /= (double)on[side].count;
    }
    return fdiv_objective_value(&objective, means[FDIV_P], means[FDIV_Q]);
}

/* Keeps the averaged weights if they are the best so far. A critic that has begun to learn its rows
 * by heart is too sure of itself, so it is first shrunk for as long as that helps. */
static fdiv_status check(fdiv_job *job, const trainer *t, const scores on[FDIV_SIDES],
                         fdiv_shallow_fit *fit)
{
    const float shrinking = 0.8F, least_scale = 0.1F;
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(score_checking_rows(job, t, side, on[side]));
    float scale = 1;
    double value = appraise(t, on, scale);
    while (scale > least_scale) {
        double shrunk = appraise(t, on, scale * shrinking);
        if (!(shrunk > value))
            break;
        scale *= shrinking;
        value = shrunk;
    }
    if (!(value > fit->checked))
        return FDIV_OK;
    for (size_t i = 0; i < t->adam.count; i++)
        fit->weights[i] = t->adam.average[i] * (i < t->lesson.class.shape.outer ? 1 : scale);
    fit->checked = value;
    fit->epochs = (double)t->adam.steps / (double)t->epoch_steps;
    return FDIV_OK;
}

/* The critic to beat is at first 0. The checks thin out as training goes on, and each averages over
 * about the steps since the last. */
static fdiv_status run_while_gaining(fdiv_job *job, trainer *t, fdiv_shallow_fit *fit)
{
    const size_t fewest_steps = 10, patience_steps = 300, longest = 20000, most_checked = 1 << 15;
    const double real_gain = 0.002; /* as a share of the value */
    t->most_steps = t->lesson.epochs ? t->lesson.epochs * t->epoch_steps : longest;
    memcpy(t->adam.average, t->adam.weights, t->adam.count * sizeof(float));
    scores on[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_arc arc = fdiv_shallow_arc(t->lesson.rows, side, t->lesson.split.checking);
        on[side].count = fdiv_min(arc.count, most_checked);
        if (!(on[side].g = FDIV_NEW(job, float, on[side].count)))
            return FDIV_NO_MEMORY;
    }
    double milestone = 0;
    for (size_t until = patience_steps; t->adam.steps < fdiv_min(until, t->most_steps);) {
        size_t steps = fdiv_min(fewest_steps + t->adam.steps / 6, t->most_steps - t->adam.steps);
        t->adam.averaging = 1 / (float)steps;
        FDIV_TRY(take_steps(job, t, steps, t->lesson.rate));
        FDIV_TRY(check(job, t, on, fit));
        if (fit->checked > milestone * (1 + real_gain)) {
            milestone = fit->checked;
            until = patience_steps + t->adam.steps * 3 / 2;
        }
    }
    return FDIV_OK;
}

fdiv_status fdiv_shallow_train(fdiv_job *job, const fdiv_shallow_lesson *lesson,
                               fdiv_shallow_fit *fit)
{
    fdiv_arena mark = job->arena;
    trainer t = {.lesson = *lesson};
    FDIV_TRY(start(job, &t));
    FDIV_TRY((t.adam.average ? run_while_gaining : run_all_epochs)(job, &t, fit));
    fdiv_arena_rewind(&job->arena, mark);
    return report(job, &t, 1);
}
