#include "transport/transport.h"

#include "base/numeric.h"
#include "base/random.h"

enum { LAST_STAGE = FDIV_STAGES - 1, FIRST_ORDER = 8 };

/* ---- The annealing schedule ---------------------------------------------------------------- */

static size_t stage_order(size_t stage, size_t last_order)
{
    double last = (double)last_order, first = fmin(FIRST_ORDER, last);
    return (size_t)lround(first * pow(last / first, (double)stage / LAST_STAGE));
}

/* On equal continuous distributions D^(K) averages f''(1) (1/N + 1/M) (sqrt(pi K) / 2 - 1) / 2. */
static double null_mean(const fdiv_transporter *self)
{
    const size_t *rows = self->flow.shifting.rows;
    double freedom = fmax(sqrt(M_PI * (double)self->settings.order) / 2 - 1, 0.3);
    double mean = self->settings.divergence->curvature * freedom / 2 *
                  (1 / (double)rows[FDIV_P] + 1 / (double)rows[FDIV_Q]);
    return fdiv_divergence_show(self->settings.divergence, mean);
}

static double moving_average(const double *last, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += *(last - i);
    return sum / (double)count;
}

/* Far below the null mean, more steps would only overfit the target's rows. */
static bool stage_has_converged(const fdiv_transporter *self)
{
    const size_t short_window = 5, taken = self->step - self->stage_start;
    const size_t window = fdiv_min(fdiv_max(self->settings.steps / 20, 10), 100);
    const double tolerance = self->settings.tolerance, *last = self->trace + self->step;
    if (tolerance == 0 || taken < short_window)
        return false;
    if (moving_average(last, short_window) <= null_mean(self) / 10)
        return true;
    return taken >= 2 * window &&
           moving_average(last, window) >= (1 - tolerance) * moving_average(last - window, window);
}

/* A stage ends when it converges, or when it has had its share of the steps that are left. */
static void advance_stage(fdiv_transporter *self)
{
    size_t steps = self->settings.steps;
    if (stage_has_converged(self)) {
        self->converged = self->stage == LAST_STAGE;
        self->stage += !self->converged;
        self->stage_start = self->step;
    }
    /* With fewer steps than stages, a share is nothing, and early stages are skipped. */
    while (self->stage < LAST_STAGE &&
           self->step - self->stage_start >=
               (steps - self->stage_start) / (FDIV_STAGES - self->stage)) {
        self->stage++;
        self->stage_start = self->step;
    }
    self->has_ended = self->step >= steps || self->converged;
}

/* ---- The steps ----------------------------------------------------------------------------- */

static fdiv_status measure_step(fdiv_job *job, fdiv_transporter *self)
{
    double mean = 0;
    self->flow.shifting.working = &self->levels[self->stage];
    FDIV_TRY(fdiv_flow_find_moves(job, &self->flow, self->step, &mean));
    self->trace[self->step] = fdiv_divergence_show(self->settings.divergence, mean);
    advance_stage(self);
    return FDIV_OK;
}

/* Few rows cannot fill fine bins or a long histogram, which would only cost time. */
static fdiv_status plan_flow(fdiv_job *job, const fdiv_pair *pair, fdiv_transporter *self)
{
    fdiv_transport_settings *own = &self->settings;
    size_t width = self->standardiser.moving.width, targets = pair->side[FDIV_Q].rows;
    own->particles = own->particles ? own->particles : pair->side[FDIV_P].rows;
    double root = sqrt((double)(own->particles + targets));
    own->order = own->order ? own->order : (size_t)fdiv_clamp(1.1 * root, 32, 128);
    own->slices = width == 1 ? 1 : own->slices ? own->slices : fdiv_max(10, fdiv_min(width, 128));
    for (size_t stage = 0; stage < FDIV_STAGES; stage++)
        FDIV_TRY(fdiv_levels_new(job, stage_order(stage, own->order), own->divergence,
                                 &self->levels[stage]));
    self->flow = (fdiv_flow){.width = width,
                             .slices = own->slices,
                             .shifting = {.rows = {own->particles, targets},
                                          .bins = (size_t)fdiv_clamp(8 * root, 256, 16384),
                                          .mixing = own->mixing,
                                          .proximal = own->proximal,
                                          .reported = &self->levels[LAST_STAGE]}};
    self->trace = FDIV_NEW(job, double, own->steps + 1);
    return fdiv_flow_allocate(job, &self->flow);
}

fdiv_status fdiv_transporter_start(fdiv_job *job, const fdiv_transport_settings *settings,
                                   const fdiv_pair *pair, fdiv_transporter *self)
{
    *self = (fdiv_transporter){.settings = *settings};
    fdiv_flow *flow = &self->flow;
    FDIV_TRY(fdiv_standardiser_fit(job, pair, &self->standardiser));
    FDIV_TRY(plan_flow(job, pair, self));
    fdiv_standardise(&self->standardiser, FDIV_Q, flow);
    if (settings->has_source)
        fdiv_standardise(&self->standardiser, FDIV_P, flow);
    for (size_t j = 0; !settings->has_source && j < flow->width; j++) {
        fdiv_random random = fdiv_random_stream(job->seed, "source", j);
        for (size_t i = 0; i < self->settings.particles; i++) {
            flow->points[FDIV_P][j * flow->pitch[FDIV_P] + i] = (float)fdiv_random_normal(&random);
            FDIV_TRY(i % 65536 ? FDIV_OK : fdiv_advance(job, 0));
        }
    }
    fdiv_stage(job, "moving the points", settings->steps);
    return measure_step(job, self);
}

/* A source's first step only gives each column the target's centre and spread. */
fdiv_status fdiv_transporter_step(fdiv_job *job, fdiv_transporter *self)
{
    double noise = self->settings.noise * fdiv_square(1 - (double)self->stage / LAST_STAGE);
    FDIV_TRY(self->step == 0 && self->settings.has_source
                 ? fdiv_align_source(job, &self->standardiser, &self->flow)
                 : fdiv_flow_move(job, &self->flow, noise));
    FDIV_TRY(fdiv_advance(job, 1));
    self->step++;
    return measure_step(job, self);
}
