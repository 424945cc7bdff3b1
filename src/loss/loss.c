/* The loss on a processor: project onto a chunk of slices, run each, and pull the adjoints back. */
#include "base/numeric.h"
#include "base/parallel.h"
#include "kernels/soft.h"
#include "loss/plan.h"

#include <string.h>

enum {
    MOST_CHUNK_SLICES = 64, /* slices at a time, which bounds the memory */
    TASK_ROWS = 4 * FDIV_SOFT_TILE
};

typedef struct {
    const char *points;
    char *gradient;          /* NULL if it is not wanted */
    char *values, *adjoints; /* for each slice of the chunk, `pitch` apart */
    size_t rows, pitch;
} sample;

typedef struct {
    void *tile;
    double *slice, *scratch;
} thread_workspace;

typedef struct {
    fdiv_loss_plan plan;
    fdiv_divergence divergence;
    const fdiv_soft_float_kernels *over_rows;
    const fdiv_soft_nodes_kernels *over_nodes;
    size_t size, width; /* of a number in bytes, and of a row in numbers */
    sample sides[2];
    size_t workers;
    thread_workspace *workspaces; /* one for each worker */
    fdiv_soft_directions chunk;
    void *transposed;
    bool is_first_chunk;
    double shares[MOST_CHUNK_SLICES];
} loss_state;

/* ---- One slice, on one thread -------------------------------------------------------------- */

typedef struct {
    const loss_state *all;
    fdiv_job *job;
    fdiv_soft_rows rows[2];
    double *scratch;
    int first, end; /* the nodes near any row, once the rows are binned */
    fdiv_status status;
} thread_group;

#define PARALLEL_FOR(i, count) for (int(i) = 0; (i) < (count); (i)++)

#include "loss/slice.h"

static inline void barrier(thread_group *self)
{
    (void)self;
}

static inline fdiv_sums group_sum(thread_group *self, fdiv_sums own)
{
    (void)self;
    return own;
}

static inline double first_of_y(thread_group *self)
{
    const void *values = self->rows[FDIV_Y].values;
    return self->all->size == sizeof(float) ? *(const float *)values : *(const double *)values;
}

static inline fdiv_sums weigh_y(thread_group *self, fdiv_centre_scale standard)
{
    return self->all->over_rows->weigh(&self->rows[FDIV_Y], standard);
}

static inline void bin_rows(thread_group *self, int side, fdiv_centre_scale standard,
                            double *counts)
{
    const int nodes = self->all->plan.grid.nodes;
    self->all->over_rows->bin(&self->rows[side], standard, nodes, counts);
    for (int g = 0; g < nodes && g < self->first + FDIV_MARGIN; g++)
        if (counts[g] != 0)
            self->first = g > FDIV_MARGIN ? g - FDIV_MARGIN : 0;
    for (int g = nodes - 1; g >= 0 && g >= self->end - FDIV_MARGIN; g--)
        if (counts[g] != 0)
            self->end = g + FDIV_MARGIN < nodes ? g + FDIV_MARGIN + 1 : nodes;
}

static inline fdiv_sums set_adjoints(thread_group *self, int side, fdiv_centre_scale standard,
                                     const double *potential)
{
    return self->all->over_rows->set_adjoints(&self->rows[side], standard,
                                              self->all->plan.grid.nodes, potential);
}

static inline fdiv_sums refit_y(thread_group *self, const fdiv_refit *refit)
{
    return self->all->over_rows->refit(&self->rows[FDIV_Y], refit);
}

/* The ends of the grid are usually empty. Gives the whole runs that are not, from node *first. */
static inline fdiv_grid occupied_grid(const thread_group *self, int *first)
{
    fdiv_grid grid = self->all->plan.grid;
    int count = (int)fdiv_round_up((size_t)(self->end - self->first), FDIV_NODE_RUN);
    *first = self->first + count <= grid.nodes ? self->first : grid.nodes - count;
    grid.sigmoids += grid.nodes - count;
    grid.nodes = count;
    return grid;
}

static inline void convolve(thread_group *self, const double *masses, double *ranks)
{
    int first;
    const fdiv_grid grid = occupied_grid(self, &first);
    memset(ranks, 0, (size_t)self->all->plan.grid.nodes * sizeof *ranks);
    self->all->over_nodes->convolve(&grid, masses + first, ranks + first);
}

static inline void fill_histograms(thread_group *self, const double *ranks, double *const masses[2],
                                   double *const histograms[2])
{
    int first;
    const fdiv_grid grid = occupied_grid(self, &first);
    self->all->over_nodes->histograms(&grid, ranks + first,
                                      (double *[]){masses[FDIV_X] + first, masses[FDIV_Y] + first},
                                      histograms, self->scratch);
}

static inline void evaluate(thread_group *self, const double *ranks, const double *coefficients,
                            double *values)
{
    int first;
    const fdiv_grid grid = occupied_grid(self, &first);
    memset(values, 0, (size_t)self->all->plan.grid.nodes * sizeof *values);
    self->all->over_nodes->polynomial(&grid, ranks + first, coefficients, values + first);
}

/* One value that is not finite makes every ratio NaN. That must reach the loss, and not f. */
static inline void apply_f(thread_group *self, const double *ratios, double *f, double *slopes)
{
    size_t bins = (size_t)self->all->plan.grid.order + 1;
    if (isnan(ratios[0]))
        f[0] = NAN;
    else
        self->status =
            fdiv_divergence_apply(self->job, &self->all->divergence, ratios, bins, f, slopes);
}

/* ---- All slices ---------------------------------------------------------------------------- */

static size_t task_count(const sample *side)
{
    return fdiv_pieces(side->rows, TASK_ROWS);
}

/* Projects or pulls back the rows of one task. x's tasks come before y's. */
static void multiply_rows(const fdiv_job *job, const loss_state *self, size_t index, bool back)
{
    bool is_y = index >= task_count(self->sides);
    const sample *side = self->sides + is_y;
    size_t first = (index - is_y * task_count(self->sides)) * TASK_ROWS;
    fdiv_soft_tile tile = {self->chunk, self->transposed, 0, side->pitch,
                           self->workspaces[job->worker].tile};
    for (size_t end = fdiv_min(first + TASK_ROWS, side->rows); first < end; first += tile.rows) {
        size_t at = first * self->size;
        tile.rows = fdiv_min(FDIV_SOFT_TILE, end - first);
        if (!back)
            self->over_rows->project(&tile, side->points + at * self->width, side->values + at);
        else if (side->gradient)
            self->over_rows->pull_back(&tile, side->adjoints + at, !self->is_first_chunk,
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
    loss_state *self = context;
    thread_workspace own = self->workspaces[job->worker];
    thread_group group = {self, job, .scratch = own.scratch, .first = self->plan.grid.nodes};
    for (int i = FDIV_X; i <= FDIV_Y; i++) {
        const sample *side = &self->sides[i];
        size_t at = index * side->pitch * self->size;
        group.rows[i] =
            (fdiv_soft_rows){side->values + at, side->adjoints ? side->adjoints + at : NULL,
                             side->rows, group.scratch};
    }
    const fdiv_soft_rows *x = &group.rows[FDIV_X], *y = &group.rows[FDIV_Y];
    const slice s = slice_in(own.slice, &self->plan, x->count, y->count);
    self->shares[index] = slice_loss(&group, &s, (x->adjoints != NULL) + (y->adjoints != NULL));
    FDIV_TRY(group.status);
    return fdiv_advance(job, 1);
}

static fdiv_status run_tasks(fdiv_job *job, loss_state *self, size_t count, double nanoseconds,
                             fdiv_task *task)
{
    size_t workers = fdiv_min(fdiv_workers(job, count, nanoseconds), self->workers);
    return fdiv_parallel(job, workers, count, task, self);
}

static fdiv_status run_chunk(fdiv_job *job, loss_state *self, double *value)
{
    const sample *x = &self->sides[FDIV_X], *y = &self->sides[FDIV_Y];
    size_t count = self->chunk.count, tasks = task_count(x) + task_count(y);
    double per_row = (double)count * (0.3 + 0.006 * (double)(self->width * self->size));
    double rows = (double)(x->rows + y->rows);
    double pulled = (double)((x->gradient ? x->rows : 0) + (y->gradient ? y->rows : 0));
    double per_slice = 1.5 * rows + 0.4 * self->plan.grid.nodes * self->plan.grid.order;

    self->over_rows->transpose(&self->chunk, self->transposed);
    FDIV_TRY(run_tasks(job, self, tasks, rows * per_row, project));
    /* Only the caller's thread may call the caller's f. */
    FDIV_TRY(run_tasks(job, self, count, self->divergence.own ? 0 : (double)count * per_slice,
                       run_slice));
    for (size_t s = 0; s < count; s++)
        *value += self->shares[s];
    return run_tasks(job, self, tasks, pulled * per_row, pull_back);
}

static fdiv_status allocate_side(fdiv_job *job, const loss_state *self, bool has_adjoints,
                                 sample *side)
{
    size_t chunk = fdiv_min(self->plan.slices, MOST_CHUNK_SLICES);
    side->pitch = fdiv_odd_pitch(side->rows);
    side->values = FDIV_ALLOCATE(job, (1 + has_adjoints) * chunk * side->pitch, self->size);
    if (has_adjoints)
        side->adjoints = side->values + chunk * side->pitch * self->size;
    return FDIV_OK;
}

static fdiv_status allocate(fdiv_job *job, const fdiv_batches *batches, loss_state *self)
{
    bool narrow = batches->type == FDIV_FLOAT32;
    self->over_rows =
        narrow ? fdiv_soft_float_kernels_for(job->isa) : fdiv_soft_double_kernels_for(job->isa);
    self->over_nodes = fdiv_soft_nodes_kernels_for(job->isa);
    self->size = narrow ? sizeof(float) : sizeof(double);
    self->width = batches->width;
    self->sides[FDIV_X] = (sample){batches->x, batches->grad_x, .rows = batches->x_rows};
    self->sides[FDIV_Y] = (sample){batches->y, batches->grad_y, .rows = batches->y_rows};
    FDIV_TRY(allocate_side(job, self, batches->grad_x || batches->grad_y, &self->sides[FDIV_X]));
    FDIV_TRY(allocate_side(job, self, batches->grad_y, &self->sides[FDIV_Y]));
    fdiv_grid *grid = &self->plan.grid;
    double *tables = FDIV_NEW(job, double, TABLE_DOUBLES(*grid));
    fill_tables(&self->plan, tables);
    fdiv_grid_use_tables(grid, tables);

    size_t padded = fdiv_round_up(self->width, FDIV_MAX_LANES);
    double work = (double)(batches->x_rows + batches->y_rows + 4096) * (double)self->plan.slices *
                  (2 + 0.05 * (double)self->width);
    self->workers = fdiv_workers(job, SIZE_MAX, work);
    self->workspaces = FDIV_NEW(job, thread_workspace, self->workers);
    self->transposed = FDIV_ALLOCATE(job, self->width * MOST_CHUNK_SLICES, self->size);
    self->chunk = (fdiv_soft_directions){FDIV_ALLOCATE(job, self->plan.slices * padded, self->size),
                                         self->plan.slices, self->width, padded, self->plan.set};
    size_t tile = FDIV_SOFT_TILE * fdiv_max(padded, MOST_CHUNK_SLICES);
    size_t scratch = fdiv_max(4 * (size_t)grid->nodes, FDIV_MAX_LANES * ((size_t)grid->order + 1));
    for (size_t i = 0; i < self->workers; i++)
        self->workspaces[i] = (thread_workspace){FDIV_ALLOCATE(job, tile, self->size),
                                                 FDIV_NEW(job, double, SLICE_DOUBLES(*grid)),
                                                 FDIV_NEW(job, double, scratch)};
    return FDIV_OK;
}

/* Finds what made the loss NaN or infinite. */
static fdiv_status report_not_finite(fdiv_job *job, const loss_state *self)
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
    loss_state self = {.is_first_chunk = true};
    FDIV_TRY(fdiv_loss_plan_make(job, batches, options, &self.divergence, &self.plan));
    FDIV_TRY(fdiv_batches_check_pointers(batches, job->error));
    FDIV_TRY(allocate(job, batches, &self));
    fdiv_stage(job, "computing the loss", self.plan.slices);
    self.over_rows->draw(&self.chunk, self.plan.key, self.plan.own_directions);

    double value = 0;
    char *directions = self.chunk.values;
    for (size_t first = 0; first < self.plan.slices; first += MOST_CHUNK_SLICES) {
        self.chunk.values = directions + first * self.chunk.pitch * self.size;
        self.chunk.count = fdiv_min(MOST_CHUNK_SLICES, self.plan.slices - first);
        FDIV_TRY(run_chunk(job, &self, &value));
        self.is_first_chunk = false;
    }
    if (batches->type == FDIV_FLOAT32)
        value = *(float *)batches->value = (float)value;
    else
        *(double *)batches->value = value;
    return isfinite(value) ? FDIV_OK : report_not_finite(job, &self);
}

fdiv_status fdiv_loss(const fdiv_batches *batches, const fdiv_options *options, fdiv_error *error)
{
    return fdiv_run(options, error, compute, (void *)batches);
}
