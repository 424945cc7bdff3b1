#include "rank/slicing.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "kernels/product.h"
#include "rank/projected.h"

enum { band = 4 }; /* directions projected at once */

/* One direction's work. */
typedef struct {
    fdiv_view *view;
    size_t index;     /* in the frame */
    float *direction; /* empty under a weave */

    float *watched[FDIV_SIDES]; /* the projections of those rows */
    fdiv_grid grid;
    size_t counts_at; /* within a worker's counts for one side */
} slice;

typedef struct {
    const fdiv_pair *pair;
    const fdiv_frame *frame;
    const fdiv_watched *watched;
    slice *slices;
    size_t count; /* the slices in hand, whose directions are consecutive in memory */
    size_t order, tile, pitch;
    size_t depth;     /* the numbers in a direction */
    size_t cells;     /* of all those slices */
    uint32_t *counts; /* [worker][side][cell] */
    float *features;  /* [worker][feature, and then a weave's projections][pitch] */
    double *scratch;  /* for sorting one direction's watched rows */
    bool is_recount;
} slicing;

size_t fdiv_tile_rows(size_t features)
{
    const size_t floats = 49152, multiple = 64;
    return fdiv_min(fdiv_round_up(floats / features + 1, multiple), 4 * FDIV_GRID_RUN);
}

/* The floats that each row of a tile needs. */
static size_t tile_depth(const fdiv_frame *frame)
{
    return frame->weave.strand
               ? fdiv_weave_width(&frame->weave) + fdiv_round_up(frame->count, FDIV_STRANDS)
               : frame->encoding->features;
}

static void project(const fdiv_job *job, const slicing *work, size_t first_slice, size_t slices,
                    const float *features, size_t rows, float *out, size_t out_pitch)
{
    size_t depth = work->depth;
    fdiv_product_kernels_for(job->isa)->multiply(&(fdiv_product){
        slices, depth, fdiv_round_up(rows, FDIV_MAX_LANES), work->slices[first_slice].direction,
        depth, 1, features, work->pitch, out, out_pitch});
}

static fdiv_status project_watched(fdiv_job *job, const slicing *work, int side)
{
    const fdiv_frame *frame = work->frame;
    const fdiv_watched *watched = &work->watched[side];
    size_t pitch = fdiv_odd_pitch(watched->sample.rows.count);
    float *projected = FDIV_NEW(job, float, fdiv_round_up(work->count, FDIV_STRANDS) * pitch);
    if (!projected)
        return FDIV_NO_MEMORY;
    for (size_t first = 0; first < watched->sample.rows.count; first += work->tile) {
        fdiv_rows rows = fdiv_rows_from(watched->sample.rows, first, work->tile);
        fdiv_map_rows(frame->encoding, &work->pair->side[side], rows, work->features, work->pitch);
        if (frame->weave.strand)
            fdiv_weave_project(&frame->weave, job->isa, frame->count, work->features, work->pitch,
                               rows.count, projected + first, pitch);
        else
            project(job, work, 0, work->count, work->features, rows.count, projected + first,
                    pitch);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t s = 0; s < work->count; s++)
        work->slices[s].watched[side] = projected + s * pitch;
    return FDIV_OK;
}

static void count_by_bands(const fdiv_job *job, const slicing *work, const float *features,
                           size_t rows, uint32_t *counts)
{
    _Alignas(FDIV_ALIGNMENT) float projected[band][FDIV_GRID_RUN + FDIV_MAX_LANES];
    for (size_t s = 0; s < work->count; s += band)
        for (size_t first = 0; first < rows; first += FDIV_GRID_RUN) {
            size_t run = fdiv_min(rows - first, FDIV_GRID_RUN),
                   height = fdiv_min(work->count - s, band);
            project(job, work, s, height, features + first, run, projected[0],
                    FDIV_COUNT(projected[0]));
            for (size_t k = 0; k < height; k++)
                fdiv_projected_count(job->isa, &work->slices[s + k].grid, projected[k], run,
                                     counts + work->slices[s + k].counts_at);
        }
}

/* So many features make a tile shorter than one run. */
static void count_by_weave(const fdiv_job *job, const slicing *work, float *features, size_t rows,
                           uint32_t *counts)
{
    const fdiv_weave *weave = &work->frame->weave;
    float *projected = features + fdiv_weave_width(weave) * work->pitch;
    fdiv_weave_project(weave, job->isa, work->frame->count, features, work->pitch, rows, projected,
                       work->pitch);
    for (const slice *s = work->slices; s < work->slices + work->count; s++)
        fdiv_projected_count(job->isa, &s->grid, projected + s->index * work->pitch, rows,
                             counts + s->counts_at);
}

static fdiv_status count_tile(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    size_t p_tiles = fdiv_pieces(work->pair->side[FDIV_P].rows, work->tile),
           side = index >= p_tiles;
    const fdiv_table *table = &work->pair->side[side];
    fdiv_rows rows = {NULL, (index - side * p_tiles) * work->tile, 0};
    rows.count = fdiv_min(work->tile, table->rows - rows.first);
    float *features = work->features + job->worker * tile_depth(work->frame) * work->pitch;
    uint32_t *counts = work->counts + (job->worker * FDIV_SIDES + side) * work->cells;
    fdiv_map_rows(work->frame->encoding, table, rows, features, work->pitch);
    if (work->frame->weave.strand)
        count_by_weave(job, work, features, rows.count, counts);
    else
        count_by_bands(job, work, features, rows.count, counts);
    return fdiv_advance(job, work->is_recount ? 0 : rows.count * work->count);
}

static size_t tiles_of(const slicing *work)
{
    return fdiv_pieces(work->pair->side[FDIV_P].rows, work->tile) +
           fdiv_pieces(work->pair->side[FDIV_Q].rows, work->tile);
}

static fdiv_status count_rows(fdiv_job *job, slicing *work, size_t workers)
{
    work->cells = 0;
    for (slice *s = work->slices; s < work->slices + work->count; s++) {
        s->counts_at = work->cells;
        work->cells += fdiv_grid_cells(&s->grid);
    }
    size_t both = FDIV_SIDES * work->cells;
    if (!(work->counts = FDIV_NEW(job, uint32_t, workers * both)))
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_parallel(job, workers, tiles_of(work), count_tile, work));
    for (size_t worker = 1; worker < workers; worker++)
        for (size_t c = 0; c < both; c++)
            work->counts[c] += work->counts[worker * both + c];
    return FDIV_OK;
}

static fdiv_status fill_view(fdiv_job *job, const slicing *work, const slice *s, double *crowding)
{
    FDIV_TRY(fdiv_view_new(job, fdiv_grid_cells(&s->grid), work->watched, s->view));
    uint32_t *counts = work->counts + s->counts_at;
    *crowding = fdiv_grid_collect(&s->grid, (uint32_t *[]){counts, counts + work->cells},
                                  work->order, &s->view->cells);
    if (s->grid.compander.octaves)
        fdiv_histogram_drop_empty(&s->view->cells, counts);
    for (int side = 0; side < FDIV_SIDES; side++) {
        int32_t *cell_of = s->view->cell_of[side];
        fdiv_projected_locate(job->isa, &s->grid, s->watched[side],
                              work->watched[side].sample.rows.count, cell_of);
        for (size_t i = 0; s->grid.compander.octaves && i < work->watched[side].sample.rows.count;
             i++)
            cell_of[i] = (int32_t)counts[cell_of[i]];
    }
    return FDIV_OK;
}

/* Gives a direction a column's kind of grid, with the watched rows as the probe. */
static fdiv_status refine(fdiv_job *job, const slicing *work, slice *s, double tolerance)
{
    double *probes[FDIV_SIDES], *scratch = work->scratch;
    size_t counts[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; scratch += counts[side++] + 1) {
        size_t step =
            fdiv_max((size_t)((double)work->watched[side].sample.rows.count * tolerance / 8), 1);
        for (size_t i = 0; i < work->watched[side].sample.rows.count; i += step)
            scratch[counts[side]++] = s->watched[side][i];
        fdiv_sort(probes[side] = scratch, counts[side], scratch + counts[side]);
        scratch[counts[side]] = NAN;
    }
    FDIV_TRY(fdiv_grid_fit(job, probes, counts, tolerance, &s->grid));
    return fdiv_advance(job, 0);
}

/* Whether the watched rows alone show a crowded bin, beyond their noise. */
static bool looks_crowded(fdiv_isa isa, const slicing *work, const slice *s, double tolerance,
                          uint32_t *counts)
{
    size_t bins = fdiv_grid_cells(&s->grid), rows[FDIV_SIDES];
    memset(counts, 0, FDIV_SIDES * bins * sizeof *counts);
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_projected_count(isa, &s->grid, s->watched[side],
                             rows[side] =
                                 fdiv_min(work->watched[side].sample.rows.count, FDIV_GRID_RUN),
                             counts + side * bins);
    double most = fmax(fdiv_square(2 * tolerance) * (double)(rows[FDIV_P] * rows[FDIV_Q]), 100);
    for (size_t bin = 0; bin < bins; bin++)
        if ((double)counts[bin] * counts[bins + bin] > most)
            return true;
    return false;
}

/* Refines before the first count what would only be counted again. It gives up after a few
 * directions that need none. */
static fdiv_status refine_early(fdiv_job *job, const slicing *work, double tolerance)
{
    const size_t patience = 4;
    uint32_t *counts = FDIV_NEW(job, uint32_t, FDIV_SIDES * fdiv_grid_cells(&work->slices->grid));
    if (!counts)
        return FDIV_NO_MEMORY;
    for (size_t i = 0, crowded = 0; i < work->count && (crowded || i < patience); i++)
        if (looks_crowded(job->isa, work, &work->slices[i], tolerance, counts)) {
            crowded++;
            FDIV_TRY(refine(job, work, &work->slices[i], tolerance));
        }
    return FDIV_OK;
}

/* Fills every view, and keeps in hand only the slices with a crowded cell, their grids refined. */
static fdiv_status keep_crowded(fdiv_job *job, slicing *work, double tolerance)
{
    size_t kept = 0;
    for (size_t i = 0; i < work->count; i++) {
        slice s = work->slices[i];
        double crowding = 0;
        FDIV_TRY(fill_view(job, work, &s, &crowding));
        if (s.grid.compander.octaves || crowding <= tolerance)
            continue;
        FDIV_TRY(refine(job, work, &s, tolerance));

        s.direction =
            memmove(work->slices[kept].direction, s.direction, work->depth * sizeof(float));
        work->slices[kept++] = s;
    }
    work->count = kept;
    return FDIV_OK;
}

fdiv_status fdiv_slice(fdiv_job *job, const fdiv_pair *pair, const fdiv_frame *frame, size_t order,
                       const fdiv_watched watched[FDIV_SIDES], fdiv_view *views)
{
    size_t rows[] = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
           depth = frame->weave.strand ? 0 : frame->encoding->features;
    size_t tile = fdiv_min(fdiv_tile_rows(tile_depth(frame)),
                           fdiv_round_up(fdiv_max(rows[FDIV_P], rows[FDIV_Q]), FDIV_MAX_LANES));
    slicing work = {.pair = pair,
                    .frame = frame,
                    .watched = watched,
                    .slices = FDIV_NEW(job, slice, frame->count),
                    .count = frame->count,
                    .order = order,
                    .tile = tile,
                    .pitch = fdiv_odd_pitch(tile),
                    .depth = depth};
    double cost = (double)((rows[FDIV_P] + rows[FDIV_Q]) * frame->count) *
                  (1 + (double)(depth ? depth : tile_depth(frame) / 4) / 32);
    size_t workers = fdiv_workers(job, tiles_of(&work), cost);
    float *directions = FDIV_NEW(job, float, frame->count *depth);
    work.features = FDIV_NEW(job, float, workers *tile_depth(frame) * work.pitch);
    work.scratch =
        FDIV_NEW(job, double,
                 2 * (watched[FDIV_P].sample.rows.count + watched[FDIV_Q].sample.rows.count + 1));
    if (!work.slices || !directions || !work.features || !work.scratch)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < frame->count * depth; i++)
        directions[i] = (float)frame->directions[i];
    for (size_t s = 0; s < frame->count; s++)
        work.slices[s] =
            (slice){.view = views + s, .index = s, .direction = directions + s * depth};
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(project_watched(job, &work, side));
    int32_t bins = fdiv_grid_bins(order, rows);
    for (slice *s = work.slices; s < work.slices + work.count; s++)
        s->grid.compander = fdiv_fit_bell(
            s->watched,
            (size_t[]){watched[FDIV_P].sample.rows.count, watched[FDIV_Q].sample.rows.count}, bins);
    double tolerance = fdiv_grid_tolerance(order, rows);
    FDIV_TRY(refine_early(job, &work, tolerance));
    for (; work.count > 0; work.is_recount = true) {
        FDIV_TRY(count_rows(job, &work, workers));
        FDIV_TRY(keep_crowded(job, &work, tolerance));
    }
    return FDIV_OK;
}
