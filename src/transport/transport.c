#include "transport/transport.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "features/directions.h"
#include "kernels/flow.h"
#include "kernels/product.h"

enum { LAST_STAGE = FDIV_STAGES - 1, FIRST_ORDER = 8 };
enum { TILE_ROWS = 512, TILE_COLUMNS = 8 /* columns moved at a time */ };

/* ---- The annealing schedule ---------------------------------------------------------------- */

static size_t stage_order(size_t stage, size_t last_order)
{
    double last = (double)last_order, first = fmin(FIRST_ORDER, last);
    return (size_t)lround(first * pow(last / first, (double)stage / LAST_STAGE));
}

/* On equal continuous distributions D^(K) averages f''(1) (1/N + 1/M) (sqrt(pi K) / 2 - 1) / 2. */
static double null_mean(const fdiv_transporter *self)
{
    const size_t *rows = self->shifting.rows;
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

static fdiv_status run_tiles(fdiv_job *job, fdiv_transporter *self, size_t tiles, fdiv_task *task)
{
    double nanoseconds =
        (double)(tiles * TILE_ROWS * self->settings.slices) * (0.1 + 0.03 * (double)self->width);
    return fdiv_parallel(job, fdiv_workers(job, tiles, nanoseconds), tiles, task, self);
}

static size_t tile_count(const fdiv_transporter *self, int side)
{
    return fdiv_pieces(self->pitch[side], TILE_ROWS);
}

static fdiv_status project(fdiv_job *job, void *context, size_t index)
{
    const fdiv_transporter *self = context;
    int side = index < tile_count(self, FDIV_P) ? FDIV_P : FDIV_Q;
    size_t first = (side == FDIV_P ? index : index - tile_count(self, FDIV_P)) * TILE_ROWS;
    size_t pitch = self->pitch[side];
    fdiv_product_kernels_for(job->isa)->multiply(&(fdiv_product){
        self->settings.slices, self->width, fdiv_min(TILE_ROWS, pitch - first), self->directions,
        self->width, 1, self->points[side] + first, pitch, self->values[side] + first, pitch});
    return FDIV_OK;
}

static fdiv_status shift(fdiv_job *job, void *context, size_t index)
{
    const fdiv_transporter *self = context;
    float *values[] = {self->values[FDIV_P] + index * self->pitch[FDIV_P],
                       self->values[FDIV_Q] + index * self->pitch[FDIV_Q]};
    return fdiv_shift(job, &self->shifting, &self->workspaces[job->worker], values,
                      &self->divergences[index]);
}

/* Draws the step's directions, finds the moves along them, and records the sliced divergence. */
static fdiv_status measure_step(fdiv_job *job, fdiv_transporter *self)
{
    self->shifting.working = &self->levels[self->stage];
    fdiv_random random = fdiv_random_stream(job->seed, "transport", self->step);
    fdiv_directions_draw(&random, true, self->settings.slices, self->width, self->drawn);
    for (size_t i = 0; i < self->settings.slices * self->width; i++)
        self->directions[i] = (float)self->drawn[i];
    FDIV_TRY(run_tiles(job, self, tile_count(self, FDIV_P) + tile_count(self, FDIV_Q), project));
    FDIV_TRY(fdiv_parallel(job, self->workers, self->settings.slices, shift, self));
    double mean = 0;
    for (size_t s = 0; s < self->settings.slices; s++)
        mean += self->divergences[s] / (double)self->settings.slices;
    self->trace[self->step] = fdiv_divergence_show(self->settings.divergence, mean);
    advance_stage(self);
    return FDIV_OK;
}

static fdiv_status move(fdiv_job *job, void *context, size_t index)
{
    const fdiv_transporter *self = context;
    size_t pitch = self->pitch[FDIV_P], first = index * TILE_ROWS;
    size_t rows = fdiv_min(TILE_ROWS, pitch - first);
    fdiv_random random = fdiv_random_stream(job->seed, "noise", (uint64_t)self->step << 32 | index);
    double noise = self->settings.noise * fdiv_square(1 - (double)self->stage / LAST_STAGE);
    _Alignas(FDIV_ALIGNMENT) float moves[TILE_COLUMNS][TILE_ROWS];
    for (size_t column = 0; column < self->width; column += TILE_COLUMNS) {
        size_t columns = fdiv_min(TILE_COLUMNS, self->width - column);
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){columns, self->settings.slices, rows, self->directions + column, 1,
                            self->width, self->values[FDIV_P] + first, pitch, moves[0], TILE_ROWS});
        for (size_t k = 0; k < columns; k++)
            fdiv_flow_kernels_for(job->isa)->move(
                self->points[FDIV_P] + (column + k) * pitch + first, moves[k], rows, (float)noise,
                (uint32_t)fdiv_random_bits(&random));
    }
    return FDIV_OK;
}

/* The weight of each direction's move: width / slices makes their sum the whole move on average,
 * but fewer directions than columns, or sets that do not span them, would then overshoot. */
static double gain(size_t width, size_t slices)
{
    double overlap = (double)slices / (double)width;
    if (fdiv_directions_set_size(width) >= fdiv_min(width, slices))
        return 1 / fmax(overlap, 1);
    return fmin(1.5 / fdiv_square(1 + sqrt(overlap)), 1 / overlap);
}

/* Few rows cannot fill fine bins or a long histogram, which would only cost time. */
static fdiv_status plan_flow(fdiv_job *job, const fdiv_pair *pair, fdiv_transporter *self)
{
    fdiv_transport_settings *own = &self->settings;
    size_t width = self->width = self->standardiser.moving.width, targets = pair->side[FDIV_Q].rows;
    own->particles = own->particles ? own->particles : pair->side[FDIV_P].rows;
    double root = sqrt((double)(own->particles + targets));
    own->order = own->order ? own->order : (size_t)fdiv_clamp(1.1 * root, 32, 128);
    own->slices = width == 1 ? 1 : own->slices ? own->slices : fdiv_max(10, fdiv_min(width, 128));
    for (size_t stage = 0; stage < FDIV_STAGES; stage++)
        FDIV_TRY(fdiv_levels_new(job, stage_order(stage, own->order), own->divergence,
                                 &self->levels[stage]));
    self->shifting = (fdiv_shift_settings){.rows = {own->particles, targets},
                                           .bins = (size_t)fdiv_clamp(8 * root, 256, 16384),
                                           .mixing = own->mixing,
                                           .proximal = own->proximal,
                                           .reported = &self->levels[LAST_STAGE]};
    return FDIV_OK;
}

static fdiv_status allocate(fdiv_job *job, fdiv_transporter *self)
{
    size_t slices = self->settings.slices;
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t pitch = self->pitch[side] = fdiv_odd_pitch(self->shifting.rows[side]);
        self->points[side] = FDIV_ALLOCATE(job, self->width, pitch * sizeof(float));
        self->values[side] = FDIV_ALLOCATE(job, slices, pitch * sizeof(float));
    }
    double nanoseconds =
        (double)slices * ((double)(self->pitch[FDIV_P] + self->pitch[FDIV_Q]) + 2e4);
    /* Only the caller's thread may call the caller's f. */
    self->workers = self->settings.divergence->own ? 1 : fdiv_workers(job, slices, nanoseconds);
    self->workspaces = FDIV_NEW(job, fdiv_shift_workspace, self->workers);
    self->drawn = FDIV_NEW(job, double, slices * self->width);
    self->directions = FDIV_NEW(job, float, slices * self->width);
    self->divergences = FDIV_NEW(job, double, slices);
    self->trace = FDIV_NEW(job, double, self->settings.steps + 1);
    for (size_t i = 0; i < self->workers; i++)
        FDIV_TRY(fdiv_shift_workspace_new(job, &self->shifting, &self->workspaces[i]));
    return FDIV_OK;
}

static void place_side(const fdiv_transporter *self, const fdiv_feature_map *map, int side)
{
    const fdiv_table *table = &self->standardiser.moving.side[side];
    fdiv_map_rows(map, table, fdiv_all_rows(table->rows), self->points[side], self->pitch[side]);
}

fdiv_status fdiv_transporter_start(fdiv_job *job, const fdiv_transport_settings *settings,
                                   const fdiv_pair *pair, fdiv_transporter *self)
{
    *self = (fdiv_transporter){.settings = *settings};
    FDIV_TRY(fdiv_standardiser_fit(job, pair, &self->standardiser));
    FDIV_TRY(plan_flow(job, pair, self));
    FDIV_TRY(allocate(job, self));
    place_side(self, &self->standardiser.of_target, FDIV_Q);
    if (settings->has_source)
        place_side(self, &self->standardiser.of_target, FDIV_P);
    for (size_t j = 0; !settings->has_source && j < self->width; j++) {
        fdiv_random random = fdiv_random_stream(job->seed, "source", j);
        for (size_t i = 0; i < self->settings.particles; i++) {
            self->points[FDIV_P][j * self->pitch[FDIV_P] + i] = (float)fdiv_random_normal(&random);
            FDIV_TRY(i % 65536 ? FDIV_OK : fdiv_advance(job, 0));
        }
    }
    fdiv_stage(job, "moving the points", settings->steps);
    return measure_step(job, self);
}

static fdiv_status keep_in_range(fdiv_job *job, fdiv_transporter *self)
{
    self->supports = FDIV_NEW(job, fdiv_support, self->width);
    for (size_t j = 0; j < self->width; j++) {
        self->supports[j] = fdiv_support_of(&self->standardiser.moving.side[FDIV_Q], j);
        FDIV_TRY(fdiv_support_reflect(
            job, &self->supports[j], &self->standardiser.of_target.column[j],
            self->points[FDIV_P] + j * self->pitch[FDIV_P], self->settings.particles));
    }
    return FDIV_OK;
}

/* A source's first step only gives each column the target's centre and spread. */
fdiv_status fdiv_transporter_step(fdiv_job *job, fdiv_transporter *self)
{
    if (self->step == 0 && self->settings.has_source) {
        fdiv_feature_map of_source;
        FDIV_TRY(fdiv_fit_one_side(job, &self->standardiser.moving, FDIV_P, &of_source));
        place_side(self, &of_source, FDIV_P);
    } else {
        float weight = (float)gain(self->width, self->settings.slices);
        for (size_t i = 0; i < self->settings.slices * self->width; i++)
            self->directions[i] *= weight;
        FDIV_TRY(run_tiles(job, self, tile_count(self, FDIV_P), move));
    }
    FDIV_TRY(fdiv_advance(job, 1));
    self->step++;
    FDIV_TRY(measure_step(job, self));
    return self->has_ended ? keep_in_range(job, self) : FDIV_OK;
}

void fdiv_transporter_read(const fdiv_transporter *self, int side, size_t column, fdiv_rows rows,
                           double *out, size_t step)
{
    size_t place = self->standardiser.place[column];
    if (place == SIZE_MAX) {
        for (size_t i = 0; i < rows.count; i++)
            out[i * step] = fdiv_value(self->standardiser.pair->side[FDIV_Q].values[column], 0);
        return;
    }
    const float *standard = self->points[side] + place * self->pitch[side];
    const fdiv_column_map *fit = &self->standardiser.of_target.column[place];
    for (size_t i = 0; i < rows.count; i++)
        out[i * step] = fit->centre + standard[fdiv_row_of(rows, i)] / fit->scale;
    for (size_t i = 0; self->supports && i < rows.count; i++)
        out[i * step] = fdiv_clamp(out[i * step], self->supports[place].edges[0],
                                   self->supports[place].edges[1]);
}
