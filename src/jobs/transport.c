/* Rank-proximal transport as a job: the steps, what is seen of them, and the result. */

#include "base/numeric.h"
#include "base/random.h"
#include "ingest/ingest.h"
#include "jobs/input.h"
#include "loss/plan.h"
#include "result/run.h"
#include "transport/scaling.h"
#include "transport/schedule.h"

enum { most_drawn = 1500 /* rows of each side in an animation */ };

typedef struct {
    const fdiv_sample *source, *target;
    const fdiv_observer *observer;

    const fdiv_options *options;
    fdiv_divergence divergence;
    fdiv_pair pair;
    fdiv_units_map units;
    fdiv_levels levels[FDIV_STAGES];
    fdiv_flow flow;
    fdiv_schedule schedule;
    double *trace; /* the divergence before the first step, and after each */
    double *buffer;
    fdiv_rows drawn[FDIV_SIDES];
    fdiv_result *frames;
    size_t frame_count;
} transport;

/* ---- Setting out --------------------------------------------------------------------------- */

static fdiv_status take_input(fdiv_job *job, transport *self)
{
    const fdiv_options *options = self->options;
    FDIV_TRY(fdiv_check_descent(job, options, "transport", &self->divergence));
    if (self->source && options->given.particles)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "`particles` is for transport without a source, whose rows they would be");

    FDIV_TRY(self->source ? fdiv_pair_match(job, self->source, self->target,
                                            fdiv_ingest_settings_of(options), &self->pair)
                          : fdiv_pair_of_one(job, self->target, "target",
                                             fdiv_ingest_settings_of(options), &self->pair));
    return fdiv_units_map_fit(job, &self->pair, &self->units);
}

/* On equal continuous distributions D^(K) averages f''(1) (1/N + 1/M) (sqrt(pi K) / 2 - 1) / 2. */
static double chance(const transport *self, size_t order)
{
    const size_t *rows = self->flow.shifting.rows;
    double freedom = fmax(sqrt(M_PI * (double)order) / 2 - 1, 0.3);
    double mean = self->divergence.curvature * freedom / 2 *
                  (1 / (double)rows[FDIV_P] + 1 / (double)rows[FDIV_Q]);
    return fdiv_divergence_show(&self->divergence, mean);
}

/* Few rows cannot fill a fine grid or a long histogram, which would only cost time. */
static fdiv_status plan_shifts(fdiv_job *job, transport *self)
{
    const fdiv_options *options = self->options;
    size_t particles = options->particles ? options->particles : self->pair.side[FDIV_P].rows;
    size_t targets = self->pair.side[FDIV_Q].rows;
    double root = sqrt((double)(particles + targets));
    size_t order = options->order ? options->order : (size_t)fdiv_clamp(1.1 * root, 32, 128);
    for (size_t stage = 0; stage < FDIV_STAGES; stage++)
        FDIV_TRY(fdiv_levels_new(job, fdiv_stage_order(stage, order), &self->divergence,
                                 &self->levels[stage]));
    self->flow.shifting = (fdiv_shifting){.rows = {particles, targets},
                                          .cells = (size_t)fdiv_clamp(8 * root, 256, 16384),
                                          .mixing = options->mixing,
                                          .proximal = options->proximal,
                                          .reported = &self->levels[FDIV_STAGES - 1]};
    self->schedule = (fdiv_schedule){options, .chance = chance(self, order)};
    return FDIV_OK;
}

static fdiv_status plan(fdiv_job *job, transport *self)
{
    FDIV_TRY(plan_shifts(job, self));
    size_t width = self->flow.width = self->units.moving.width, asked = self->options->slices;
    self->flow.slices = width == 1 ? 1 : asked ? asked : fdiv_max(10, fdiv_min(width, 128));
    size_t shown = self->flow.shifting.rows[FDIV_P] * (self->observer ? self->pair.width : 1);
    self->trace = FDIV_NEW(job, double, self->options->steps + 1);
    self->buffer = FDIV_NEW(job, double, fdiv_max(shown, most_drawn));
    return self->trace && self->buffer ? fdiv_flow_equip(job, &self->flow) : FDIV_NO_MEMORY;
}

static fdiv_status place_points(fdiv_job *job, transport *self)
{
    fdiv_flow *flow = &self->flow;
    fdiv_units_enter(&self->units, FDIV_Q, flow);
    if (self->source)
        fdiv_units_enter(&self->units, FDIV_P, flow);
    for (size_t j = 0; !self->source && j < flow->width; j++) {
        fdiv_random random = fdiv_random_stream(job->seed, "source", j);
        for (size_t i = 0; i < flow->shifting.rows[FDIV_P]; i++) {
            flow->points[FDIV_P][j * flow->pitch[FDIV_P] + i] = (float)fdiv_random_normal(&random);
            FDIV_TRY(i % 65536 ? FDIV_OK : fdiv_advance(job, 0));
        }
    }
    return FDIV_OK;
}

/* ---- Watching ------------------------------------------------------------------------------ */

static fdiv_rows all_particles(const transport *self)
{
    return (fdiv_rows){.count = self->flow.shifting.rows[FDIV_P]};
}

/* The first two columns of a few rows, as `x` and `y`. */
static void put_view(fdiv_result *record, const transport *self, int side)
{
    for (size_t j = 0; j < fdiv_min(self->pair.width, 2); j++) {
        fdiv_units_leave(&self->units, &self->flow, side, j, self->drawn[side], self->buffer, 1);
        fdiv_put_array(record, j ? "y" : "x", self->buffer, self->drawn[side].count);
    }
}

static fdiv_status start_animation(fdiv_job *job, transport *self, fdiv_result *result)
{
    fdiv_random random = fdiv_random_stream(job->seed, "animation", 0);
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = self->flow.shifting.rows[side], count = fdiv_min(rows, most_drawn);
        uint32_t *picks = FDIV_NEW(job, uint32_t, count);
        if (!picks)
            return FDIV_NO_MEMORY;
        fdiv_random_stratified(&random, rows, picks, count);
        self->drawn[side] = (fdiv_rows){picks, 0, count};
    }
    fdiv_result *animation = fdiv_put_record(result, "animation");
    put_view(fdiv_put_record(animation, "target"), self, FDIV_Q);
    self->frames = fdiv_put_list(animation, "frames");
    return FDIV_OK;
}

/* Most of the motion comes early, so most of the frames do. */
static void keep_frame(transport *self, size_t step, bool is_last)
{
    const size_t frames = 28;
    double due =
        fdiv_square((double)self->frame_count / (double)frames) * (double)self->options->steps;
    if (!is_last && (self->frame_count + 1 >= frames || (double)step < due))
        return;
    fdiv_result *frame = fdiv_put_record(self->frames, NULL);
    fdiv_put_count(frame, "step", step);
    put_view(frame, self, FDIV_P);
    self->frame_count++;
}

static fdiv_status watch(fdiv_job *job, transport *self, size_t step, bool is_last)
{
    if (self->options->frames)
        keep_frame(self, step, is_last);
    const fdiv_observer *observer = self->observer;
    if (!observer || !(is_last || step % fdiv_max(observer->every, 1) == 0))
        return FDIV_OK;
    size_t width = self->pair.width;
    for (size_t j = 0; j < width; j++)
        fdiv_units_leave(&self->units, &self->flow, FDIV_P, j, all_particles(self),
                         self->buffer + j, width);
    fdiv_snapshot snapshot = {step, all_particles(self).count, width, self->buffer,
                              self->trace[step]};
    if (observer->look(&snapshot, observer->context))
        return FDIV_FAIL(job->error, FDIV_CANCELLED, "cancelled at step %zu", step);
    return FDIV_OK;
}

/* ---- The job ------------------------------------------------------------------------------- */

/* A source's first step only gives each column the target's centre and spread, however far that is.
 */
static fdiv_status take_steps(fdiv_job *job, transport *self, size_t *taken)
{
    fdiv_stage(job, "moving the points", self->options->steps);
    for (size_t step = 0;; step++) {
        double mean = 0;
        self->flow.shifting.working = &self->levels[self->schedule.stage];
        FDIV_TRY(fdiv_flow_survey(job, &self->flow, step, &mean));
        self->trace[step] = fdiv_divergence_show(&self->divergence, mean);
        bool goes_on = fdiv_schedule_continue(&self->schedule, self->trace, step);
        FDIV_TRY(watch(job, self, *taken = step, !goes_on));
        if (!goes_on)
            return FDIV_OK;
        double noise = fdiv_schedule_noise(&self->schedule);
        FDIV_TRY(step == 0 && self->source ? fdiv_units_align(job, &self->units, &self->flow)
                                           : fdiv_flow_move(job, &self->flow, noise));
        FDIV_TRY(fdiv_advance(job, 1));
    }
}

static void put_outcome(fdiv_result *result, const transport *self, size_t steps)
{
    fdiv_put_text(result, "divergence", "%s", self->divergence.name);
    fdiv_put_number(result, "value", self->trace[steps]);
    fdiv_put_count(result, "steps", steps);
    fdiv_put_flag(result, "converged", self->schedule.converged);
    fdiv_put_count(result, "order", (size_t)self->flow.shifting.reported->grid.order);
    fdiv_put_count(result, "slices", self->flow.slices);
    fdiv_pair shown = self->pair;
    shown.side[FDIV_P].rows = all_particles(self).count;
    if (!self->source)
        shown.side[FDIV_P].label = "Gaussian noise";
    fdiv_put_pair(result, &shown);
    fdiv_put_array(result, "trace", self->trace, steps + 1);
    fdiv_result *points = fdiv_put_record(result, "points");
    for (size_t j = 0; j < shown.width; j++) {
        fdiv_units_leave(&self->units, &self->flow, FDIV_P, j, all_particles(self), self->buffer,
                         1);
        fdiv_put_array(points, shown.columns[j].name, self->buffer, all_particles(self).count);
    }
}

static fdiv_status answer(fdiv_job *job, const fdiv_options *options, void *context,
                          fdiv_result *result)
{
    transport *self = context;
    self->options = options;
    size_t steps = 0;
    FDIV_TRY(take_input(job, self));
    FDIV_TRY(plan(job, self));
    FDIV_TRY(place_points(job, self));
    if (self->options->frames)
        FDIV_TRY(start_animation(job, self, result));
    FDIV_TRY(take_steps(job, self, &steps));
    put_outcome(result, self, steps);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_transport(const fdiv_sample *source, const fdiv_sample *target,
                           const fdiv_options *options, const fdiv_observer *observer,
                           fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(
        options, "transport", answer,
        &(transport){.source = source, .target = target, .observer = observer}, result, error);
}
