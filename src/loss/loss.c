/* The loss on a processor: project a band of slices, run each slice, and pull the band back. */
#include "base/numeric.h"
#include "base/parallel.h"
#include "loss/slicer.h"

enum {
    widest_band = 64, /* slices at a time, which bounds the memory */
    task_rows = 4 * FDIV_SOFT_TILE
};

typedef struct {
    const char *points;
    char *gradient;       /* NULL if it is not wanted */
    char *values, *pulls; /* for each slice of the band, `pitch` apart */
    size_t rows, pitch;
} sample;

typedef struct {
    fdiv_loss_plan plan;
    fdiv_divergence divergence;
    const fdiv_soft_float_kernels *kernels;
    size_t size, width; /* of a number in bytes, and of a row in numbers */
    sample sides[2];
    size_t workers;
    fdiv_slicer *slicers; /* for each worker, as are the tiles */
    char *tiles;
    size_t tile_bytes;
    fdiv_soft_directions band;
    void *across;
    bool is_first_band;
    double shares[widest_band];
} loss;

static size_t task_count(const sample *side)
{
    return fdiv_pieces(side->rows, task_rows);
}

/* Projects or pulls back the rows of one task. x's tasks come before y's. */
static void multiply_rows(const fdiv_job *job, const loss *self, size_t index, bool back)
{
    bool is_y = index >= task_count(self->sides);
    const sample *side = self->sides + is_y;
    size_t first = (index - is_y * task_count(self->sides)) * task_rows;
    fdiv_soft_tile tile = {self->band, self->across, 0, side->pitch,
                           self->tiles + job->worker * self->tile_bytes};
    for (size_t end = fdiv_min(first + task_rows, side->rows); first < end; first += tile.rows) {
        size_t at = first * self->size;
        tile.rows = fdiv_min(FDIV_SOFT_TILE, end - first);
        if (!back)
            self->kernels->project(&tile, side->points + at * self->width, side->values + at);
        else if (side->gradient)
            self->kernels->pull_back(&tile, side->pulls + at, !self->is_first_band,
                                     side->gradient + at * self->width);
    }
}

static fdiv_status project(fdiv_job *job, void *context, size_t index)
{
    multiply_rows(job, context, index, false);
    return FDIV_OK;
}

static fdiv_status pull_back(fdiv_job *job, void *context, size_t index)
{
    multiply_rows(job, context, index, true);
    return FDIV_OK;
}

static fdiv_status run_slice(fdiv_job *job, void *context, size_t index)
{
    loss *self = context;
    fdiv_slicer slicer = self->slicers[job->worker];
    for (int i = FDIV_X; i <= FDIV_Y; i++) {
        const sample *side = &self->sides[i];
        size_t at = index * side->pitch * self->size;
        slicer.rows[i].values = side->values + at;
        slicer.rows[i].pulls = side->pulls ? side->pulls + at : NULL;
        slicer.rows[i].count = side->rows;
    }
    FDIV_TRY(fdiv_slicer_run(job, &slicer, &self->shares[index]));
    return fdiv_advance(job, 1);
}

static fdiv_status share_out(fdiv_job *job, loss *self, size_t count, double nanoseconds,
                             fdiv_task *task)
{
    size_t workers = fdiv_min(fdiv_workers(job, count, nanoseconds), self->workers);
    return fdiv_parallel(job, workers, count, task, self);
}

static fdiv_status run_band(fdiv_job *job, loss *self, double *value)
{
    const sample *x = &self->sides[FDIV_X], *y = &self->sides[FDIV_Y];
    size_t count = self->band.count, tasks = task_count(x) + task_count(y);
    double per_row = (double)count * (0.3 + 0.006 * (double)(self->width * self->size));
    double rows = (double)(x->rows + y->rows);
    double pulled = (double)((x->gradient ? x->rows : 0) + (y->gradient ? y->rows : 0));
    double per_slice = 1.5 * rows + 0.4 * self->plan.grid.nodes * self->plan.grid.order;

    self->kernels->transpose(&self->band, self->across);
    FDIV_TRY(share_out(job, self, tasks, rows * per_row, project));
    /* Only the caller's thread may call the caller's f. */
    FDIV_TRY(share_out(job, self, count, self->divergence.own ? 0 : (double)count * per_slice,
                       run_slice));
    for (size_t s = 0; s < count; s++)
        *value += self->shares[s];
    return share_out(job, self, tasks, pulled * per_row, pull_back);
}

static fdiv_status equip_side(fdiv_job *job, const loss *self, bool pulled, sample *side)
{
    size_t band = fdiv_min(self->plan.slices, widest_band);
    side->pitch = fdiv_odd_pitch(side->rows);
    side->values = fdiv_allocate(job, (1 + pulled) * band * side->pitch, self->size);
    if (side->values && pulled)
        side->pulls = side->values + band * side->pitch * self->size;
    return side->values ? FDIV_OK : FDIV_NO_MEMORY;
}

static fdiv_status equip(fdiv_job *job, const fdiv_batches *batches, loss *self)
{
    bool narrow = batches->type == FDIV_FLOAT32;
    self->kernels =
        narrow ? fdiv_soft_float_kernels_for(job->isa) : fdiv_soft_double_kernels_for(job->isa);
    self->size = narrow ? sizeof(float) : sizeof(double);
    self->width = batches->width;
    self->sides[FDIV_X] = (sample){batches->x, batches->grad_x, .rows = batches->x_rows};
    self->sides[FDIV_Y] = (sample){batches->y, batches->grad_y, .rows = batches->y_rows};
    FDIV_TRY(equip_side(job, self, batches->grad_x || batches->grad_y, &self->sides[FDIV_X]));
    FDIV_TRY(equip_side(job, self, batches->grad_y, &self->sides[FDIV_Y]));
    FDIV_TRY(fdiv_slicer_tables(job, &self->plan));

    size_t padded = fdiv_round_up(self->width, FDIV_MAX_LANES);
    double work = (double)(batches->x_rows + batches->y_rows + 4096) * (double)self->plan.slices *
                  (2 + 0.05 * (double)self->width);
    self->workers = fdiv_workers(job, SIZE_MAX, work);
    self->tile_bytes = FDIV_SOFT_TILE * fdiv_max(padded, widest_band) * self->size;
    self->tiles = fdiv_allocate(job, self->workers, self->tile_bytes);
    self->slicers = FDIV_NEW(job, fdiv_slicer, self->workers);
    self->across = fdiv_allocate(job, self->width * widest_band, self->size);
    self->band = (fdiv_soft_directions){fdiv_allocate(job, self->plan.slices * padded, self->size),
                                        self->plan.slices, self->width, padded, self->plan.set};
    if (!self->tiles || !self->slicers || !self->across || !self->band.values)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < self->workers; i++) {
        self->slicers[i] = (fdiv_slicer){.plan = &self->plan,
                                         .divergence = &self->divergence,
                                         .type = batches->type,
                                         .over_rows = self->kernels,
                                         .over_nodes = fdiv_soft_nodes_kernels_for(job->isa)};
        FDIV_TRY(fdiv_slicer_equip(job, &self->slicers[i]));
    }
    return FDIV_OK;
}

/* Finds what made the loss NaN or infinite. */
static fdiv_status blame(fdiv_job *job, const loss *self)
{
    for (int side = FDIV_X; side <= FDIV_Y; side++) {
        const void *points = self->sides[side].points;
        for (size_t i = 0; i < self->sides[side].rows * self->width; i++) {
            double value = self->size == sizeof(float) ? ((const float *)points)[i]
                                                       : ((const double *)points)[i];
            if (!isfinite(value))
                return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                                 "%c[%zu, %zu] is %s, and the loss needs finite numbers",
                                 "xy"[side], i / self->width, i % self->width,
                                 isnan(value) ? "NaN" : "infinite");
        }
    }
    return FDIV_FAIL(
        job->error, FDIV_BAD_INPUT,
        "the loss overflows float%zu: scale x and y down, or take a milder `divergence`",
        8 * self->size);
}

static fdiv_status compute(fdiv_job *job, const fdiv_options *options, void *context)
{
    const fdiv_batches *batches = context;
    loss self = {.is_first_band = true};
    FDIV_TRY(fdiv_loss_plan_make(job, batches, options, &self.divergence, &self.plan));
    FDIV_TRY(fdiv_batches_check_pointers(batches, job->error));
    FDIV_TRY(equip(job, batches, &self));
    fdiv_stage(job, "computing the loss", self.plan.slices);
    self.kernels->draw(&self.band, self.plan.key, self.plan.own_directions);

    double value = 0;
    char *directions = self.band.values;
    for (size_t first = 0; first < self.plan.slices; first += widest_band) {
        self.band.values = directions + first * self.band.pitch * self.size;
        self.band.count = fdiv_min(widest_band, self.plan.slices - first);
        FDIV_TRY(run_band(job, &self, &value));
        self.is_first_band = false;
    }
    if (batches->type == FDIV_FLOAT32)
        value = *(float *)batches->value = (float)value;
    else
        *(double *)batches->value = value;
    return isfinite(value) ? FDIV_OK : blame(job, &self);
}

fdiv_status fdiv_loss(const fdiv_batches *batches, const fdiv_options *options, fdiv_error *error)
{
    return fdiv_run(options, error, compute, (void *)batches);
}
