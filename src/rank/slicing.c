#include "rank/slicing.h"

#include "base/parallel.h"
#include "bins/count.h"
#include "bins/reference.h"
#include "rank/resolution.h"

/* One direction's work. */
typedef struct {
    fdiv_view *view;
    float *watched[FDIV_SIDES]; /* the projections of those rows */
    fdiv_bins bins;
    size_t counts_at; /* within the counts of one side */
} slice;

typedef struct {
    const fdiv_pair *pair;
    const fdiv_watched *watched;
    size_t watched_rows[FDIV_SIDES];
    fdiv_tiling tiling;
    fdiv_projector projector;
    slice *slices;        /* those in hand: one for each of the projector's directions */
    uint32_t *directions; /* their numbers in the projection */
    size_t order;
    double tolerance;
    double *scratch; /* for sorting one direction's watched rows */
} slicing;

static fdiv_status project_watched(fdiv_job *job, const slicing *work, int side)
{
    size_t pitch = fdiv_odd_pitch(work->watched_rows[side]);
    float *projected = FDIV_NEW(job, float, work->projector.count *pitch);
    for (size_t s = 0; s < work->projector.count; s++)
        work->slices[s].watched[side] = projected + s * pitch;
    return fdiv_project_into(job, &work->projector, &work->pair->side[side],
                             work->watched[side].sample.rows, projected, pitch);
}

typedef struct {
    const slice *slices;
    fdiv_isa isa;
    uint32_t *counts;
} tile_counts;

static void count_run(void *context, size_t k, size_t first, const float *x, size_t count)
{
    const tile_counts *tile = context;
    (void)first;
    fdiv_count_floats(&tile->slices[k].bins, tile->isa, x, count,
                      tile->counts + tile->slices[k].counts_at);
}

static fdiv_status count_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                              uint32_t *counts)
{
    const slicing *work = context;
    FDIV_TRY(fdiv_project(job, &work->projector, job->worker, &work->pair->side[side], rows,
                          count_run, &(tile_counts){work->slices, job->isa, counts}));
    bool is_recount = work->projector.chosen;
    return fdiv_advance(job, is_recount ? 0 : rows.count * work->projector.count);
}

static fdiv_status fill_view(fdiv_job *job, const slicing *work, const slice *s,
                             uint32_t *const all_counts[FDIV_SIDES], double *crowding)
{
    uint32_t *counts[] = {all_counts[FDIV_P] + s->counts_at, all_counts[FDIV_Q] + s->counts_at};
    uint32_t *numbers = s->bins.guide.octaves ? counts[FDIV_P] : NULL; /* to drop empty bins */
    FDIV_TRY(fdiv_view_new(job, s->bins.count, work->watched, s->view));
    *crowding = fdiv_collect_counts(&s->bins, counts, work->order, &s->view->histogram);
    if (numbers)
        fdiv_histogram_drop_empty(&s->view->histogram, numbers);
    for (int side = 0; side < FDIV_SIDES; side++) {
        int32_t *bin_of = s->view->bin_of[side];
        fdiv_bins_locate_floats(&s->bins, job->isa, s->watched[side], work->watched_rows[side],
                                bin_of);
        for (size_t i = 0; numbers && i < work->watched_rows[side]; i++)
            bin_of[i] = (int32_t)numbers[bin_of[i]];
    }
    return FDIV_OK;
}

/* Gives a direction a column's kind of bins, fitted on the watched rows. */
static fdiv_status refine(fdiv_job *job, const slicing *work, slice *s)
{
    fdiv_sorted sorted[FDIV_SIDES];
    double *values = work->scratch;
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = work->watched_rows[side], count = 0;
        for (size_t i = 0, step = fdiv_max((size_t)((double)rows * work->tolerance / 8), 1);
             i < rows; i += step)
            values[count++] = s->watched[side][i];
        sorted[side] = fdiv_sort_present(values, count);
        values += count + 1;
    }
    FDIV_TRY(fdiv_bins_on_reference(job, sorted, work->tolerance, &s->bins));
    return fdiv_advance(job, 0);
}

/* Whether the watched rows alone show a crowded bin, beyond their noise. */
static bool looks_crowded(fdiv_isa isa, const slicing *work, const slice *s, uint32_t *counts)
{
    size_t bins = s->bins.count, rows[FDIV_SIDES];
    memset(counts, 0, FDIV_SIDES * bins * sizeof *counts);
    for (int side = 0; side < FDIV_SIDES; side++) {
        rows[side] = fdiv_min(work->watched_rows[side], FDIV_BINS_RUN);
        fdiv_count_floats(&s->bins, isa, s->watched[side], rows[side], counts + side * bins);
    }
    double most =
        fmax(fdiv_square(2 * work->tolerance) * (double)(rows[FDIV_P] * rows[FDIV_Q]), 100);
    for (size_t bin = 0; bin < bins; bin++)
        if ((double)counts[bin] * counts[bins + bin] > most)
            return true;
    return false;
}

/* Refines before the first count what would only be counted again. It gives up after a few
 * directions that need none. */
static fdiv_status refine_early(fdiv_job *job, const slicing *work)
{
    const size_t patience = 4;
    uint32_t *counts = FDIV_NEW(job, uint32_t, FDIV_SIDES * work->slices->bins.count);
    for (size_t i = 0, crowded = 0; i < work->projector.count && (crowded || i < patience); i++)
        if (looks_crowded(job->isa, work, &work->slices[i], counts)) {
            crowded++;
            FDIV_TRY(refine(job, work, &work->slices[i]));
        }
    return FDIV_OK;
}

/* Counts and fills every view in hand, and keeps only the slices with a crowded bin, refined. */
static fdiv_status count_slices(fdiv_job *job, slicing *work, size_t workers)
{
    size_t bins = 0, kept = 0;
    for (slice *s = work->slices; s < work->slices + work->projector.count; s++) {
        s->counts_at = bins;
        bins += s->bins.count;
    }
    uint32_t *counts[FDIV_SIDES];
    FDIV_TRY(fdiv_count_tiles(job, work->tiling, workers, bins, count_tile, work, counts));
    for (size_t i = 0; i < work->projector.count; i++) {
        slice *s = &work->slices[i];
        double crowding = 0;
        FDIV_TRY(fill_view(job, work, s, counts, &crowding));
        if (s->bins.guide.octaves || crowding <= work->tolerance)
            continue;
        FDIV_TRY(refine(job, work, s));
        work->directions[kept] = (uint32_t)i; /* only the first count finds any */
        work->slices[kept++] = *s;
    }
    work->projector.chosen = work->directions;
    work->projector.count = kept;
    return FDIV_OK;
}

fdiv_status fdiv_slice(fdiv_job *job, const fdiv_pair *pair, const fdiv_projection *projection,
                       size_t order, const fdiv_watched watched[FDIV_SIDES], fdiv_view *views)
{
    size_t rows[] = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows}, count = projection->count;
    size_t tile = fdiv_min(fdiv_projection_tile(projection),
                           fdiv_round_up(fdiv_max(rows[FDIV_P], rows[FDIV_Q]), FDIV_MAX_LANES));
    slicing work = {
        .pair = pair,
        .watched = watched,
        .watched_rows = {watched[FDIV_P].sample.rows.count, watched[FDIV_Q].sample.rows.count},
        .tiling = {{rows[FDIV_P], rows[FDIV_Q]}, tile},
        .slices = FDIV_NEW(job, slice, count),
        .directions = FDIV_NEW(job, uint32_t, count),
        .order = order,
        .tolerance = fdiv_crowding_tolerance(order, rows)};
    work.scratch =
        FDIV_NEW(job, double, 2 * (work.watched_rows[FDIV_P] + work.watched_rows[FDIV_Q] + 1));
    size_t products =
        projection->dense ? projection->map.features : (projection->map.features + count) / 4;
    double nanoseconds =
        (double)((rows[FDIV_P] + rows[FDIV_Q]) * count) * (1 + (double)products / 32);
    size_t workers = fdiv_workers(job, fdiv_tile_count(work.tiling), nanoseconds);
    FDIV_TRY(fdiv_projector_new(job, projection, tile, workers, &work.projector));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(project_watched(job, &work, side));
    int32_t steps = fdiv_bell_steps(order, rows);
    for (size_t s = 0; s < count; s++) {
        work.slices[s].view = &views[s];
        work.slices[s].bins =
            fdiv_bins_of_steps(fdiv_fit_bell(work.slices[s].watched, work.watched_rows, steps));
    }
    FDIV_TRY(refine_early(job, &work));
    while (work.projector.count > 0)
        FDIV_TRY(count_slices(job, &work, workers));
    return FDIV_OK;
}
