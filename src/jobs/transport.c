/* Transport as a job: the input, the snapshots for an observer or an animation, and the result. */
#include "transport/transport.h"

#include "base/numeric.h"
#include "base/random.h"
#include "ingest/ingest.h"
#include "jobs/input.h"
#include "loss/plan.h"

enum { MOST_DRAWN = 1500 }; /* rows of each side in an animation */

typedef struct {
    const fdiv_sample *source, *target;
    const fdiv_observer *observer;

    fdiv_divergence divergence;
    fdiv_pair pair;
    fdiv_transporter state;
    double *buffer;
    fdiv_rows drawn[FDIV_SIDES];
    fdiv_result *snapshots; /* the animation's list; NULL without one */
    size_t snapshot_count;
} transport;

static fdiv_status read_input(fdiv_job *job, const fdiv_options *options, transport *self)
{
    FDIV_TRY(fdiv_check_descent(job, options, "transport", &self->divergence));
    if (self->source && options->is_set.particles)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`particles` is for transport without a source, whose rows they would be");
    if ((self->source && self->source->weights.data) ||
        (self->target && self->target->weights.data))
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "transport takes no weights");
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    settings.finds_candidates = false;
    settings.keeps_origin = true;
    return self->source ? fdiv_pair_match(job, self->source, self->target, settings, &self->pair)
                        : fdiv_pair_of_one(job, self->target, "target", settings, &self->pair);
}

static void put_column(fdiv_result *record, const char *name, const transport *self, int side,
                       size_t column, fdiv_rows rows)
{
    fdiv_transporter_read(&self->state, side, column, rows, self->buffer, 1);
    fdiv_put_array(record, name, self->buffer, rows.count);
}

/* The first two columns of a few rows, as `x` and `y`. */
static void put_scatter(fdiv_result *record, const transport *self, int side)
{
    for (size_t j = 0; j < fdiv_min(self->pair.width, 2); j++)
        put_column(record, j ? "y" : "x", self, side, j, self->drawn[side]);
}

static fdiv_status start_animation(fdiv_job *job, transport *self, fdiv_result *result)
{
    fdiv_random random = fdiv_random_stream(job->seed, "animation", 0);
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = self->state.shifting.rows[side], count = fdiv_min(rows, MOST_DRAWN);
        uint32_t *picks = FDIV_NEW(job, uint32_t, count);
        fdiv_random_stratified(&random, rows, picks, count);
        self->drawn[side] = (fdiv_rows){picks, 0, count};
    }
    fdiv_result *animation = fdiv_put_record(result, "animation");
    put_scatter(fdiv_put_record(animation, "target"), self, FDIV_Q);
    self->snapshots = fdiv_put_list(animation, "frames");
    return FDIV_OK;
}

/* Most of the motion comes early, so most of the snapshots do. */
static void animate(transport *self)
{
    const size_t most = 28, step = self->state.step;
    double due = fdiv_square((double)self->snapshot_count / (double)most) *
                 (double)self->state.settings.steps;
    if (!self->state.has_ended && (self->snapshot_count + 1 >= most || (double)step < due))
        return;
    fdiv_result *snapshot = fdiv_put_record(self->snapshots, NULL);
    fdiv_put_count(snapshot, "step", step);
    put_scatter(snapshot, self, FDIV_P);
    self->snapshot_count++;
}

static fdiv_status show_step(fdiv_job *job, transport *self)
{
    if (self->snapshots)
        animate(self);
    const fdiv_transporter *state = &self->state;
    const fdiv_observer *observer = self->observer;
    if (!observer || !(state->has_ended || state->step % fdiv_max(observer->every, 1) == 0))
        return FDIV_OK;
    size_t width = self->pair.width;
    fdiv_rows all = {.count = state->settings.particles};
    for (size_t j = 0; j < width; j++)
        fdiv_transporter_read(state, FDIV_P, j, all, self->buffer + j, width);
    fdiv_snapshot snapshot = {state->step, all.count, width, self->buffer,
                              state->trace[state->step]};
    if (observer->look(&snapshot, observer->context))
        return FDIV_FAIL(job->error, FDIV_CANCELLED, "cancelled at step %zu", state->step);
    return FDIV_OK;
}

static void put_outcome(fdiv_result *result, const transport *self)
{
    const fdiv_transporter *state = &self->state;
    fdiv_rows all = {.count = state->settings.particles};
    fdiv_put_text(result, "divergence", "%s", self->divergence.name);
    fdiv_put_number(result, "value", state->trace[state->step]);
    fdiv_put_count(result, "steps", state->step);
    fdiv_put_flag(result, "converged", state->converged);
    fdiv_put_count(result, "order", state->settings.order);
    fdiv_put_count(result, "slices", state->settings.slices);
    fdiv_pair shown = self->pair;
    shown.side[FDIV_P].rows = all.count;
    if (!self->source)
        shown.side[FDIV_P].label = "Gaussian noise";
    fdiv_put_input(result, (fdiv_input){.pair = &shown});
    fdiv_put_array(result, "trace", state->trace, state->step + 1);
    fdiv_result *points = fdiv_put_record(result, "points");
    for (size_t j = 0; j < shown.width; j++)
        put_column(points, shown.columns[j].name, self, FDIV_P, j, all);
}

static fdiv_status run_transport(fdiv_job *job, const fdiv_options *options, void *context,
                                 fdiv_result *result)
{
    transport *self = context;
    FDIV_TRY(read_input(job, options, self));
    fdiv_transport_settings settings = {&self->divergence, self->source != NULL, options->particles,
                                        options->order,    options->slices,      options->steps,
                                        options->mixing,   options->proximal,    options->noise,
                                        options->tolerance};
    FDIV_TRY(fdiv_transporter_start(job, &settings, &self->pair, &self->state));
    size_t shown = self->state.settings.particles * (self->observer ? self->pair.width : 1);
    self->buffer = FDIV_NEW(job, double, fdiv_max(shown, MOST_DRAWN));
    if (options->frames)
        FDIV_TRY(start_animation(job, self, result));
    FDIV_TRY(show_step(job, self));
    while (!self->state.has_ended) {
        FDIV_TRY(fdiv_transporter_step(job, &self->state));
        FDIV_TRY(show_step(job, self));
    }
    put_outcome(result, self);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_transport(const fdiv_sample *source, const fdiv_sample *target,
                           const fdiv_options *options, const fdiv_observer *observer,
                           fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(
        options, "transport", run_transport,
        &(transport){.source = source, .target = target, .observer = observer}, result, error);
}
