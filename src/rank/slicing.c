/* The views of a table along directions. Projections are float32, and are counted in the steps of a
 * compander that suits a bell shape. A direction with a crowded bin is counted again in a column's
 * kind of bins. Exact views are projected in float64 and sorted. */
#include "base/parallel.h"
#include "bins/count.h"
#include "rank/internal.h"

/* One direction's work. */
typedef struct {
    fdiv_view *view;
    float *sample[FDIV_SIDES]; /* the projections of the influence sample */
    fdiv_bins bins;
    size_t counts_at; /* within the counts of one side */
} slice;

typedef struct {
    const fdiv_pair *pair;
    const fdiv_projection *projection;
    const fdiv_views *views;
    size_t order, total, sample_rows[FDIV_SIDES]; /* the total is of both sides' rows */
    double tolerance;
    fdiv_tiling tiling;
    fdiv_projector projector;
    slice *slices;        /* those in hand: one for each of the projector's directions */
    uint32_t *directions; /* their numbers in the projection */
    double *
        doubles; /* for sorting one direction's sample; if exact, [direction][P's rows, then Q's] */
} slicing;

static fdiv_status project_tile(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    int side = 0;
    fdiv_rows rows = fdiv_rows_of_tile(work->tiling, index, &side);
    size_t first = rows.first + (side == FDIV_Q ? work->tiling.rows[FDIV_P] : 0);
    return fdiv_project_double(job, work->projection, &work->pair->side[side], rows,
                               work->doubles + first, work->total);
}

static fdiv_status sort_direction(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    const double *p = work->doubles + index * work->total, *q = p + work->tiling.rows[FDIV_P];
    fdiv_values values[] = {{(const char *)p, sizeof *p, FDIV_FLOAT64},
                            {(const char *)q, sizeof *q, FDIV_FLOAT64}};
    FDIV_TRY(fdiv_view_sort(job, values, &work->pair->units, work->views->sample,
                            &work->views->views[index]));
    return fdiv_advance(job, work->total);
}

static fdiv_status slice_exactly(fdiv_job *job, slicing *work)
{
    size_t count = work->views->count, tiles = fdiv_tile_count(work->tiling);
    for (size_t s = 0; s < count; s++)
        FDIV_TRY(fdiv_view_new(job, work->total, work->views->sample, &work->views->views[s]));
    work->doubles = FDIV_NEW(job, double, count * work->total);
    double cost = 20.0 * (double)(count * work->total);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tiles, cost), tiles, project_tile, work));
    return fdiv_parallel(job, fdiv_workers(job, count, cost), count, sort_direction, work);
}

/* Order matters where both sides have rows, so the steps follow the product of two bell shapes.
 * fdiv_robust_scale would need a sort, which on small samples costs more than the counting.
 *
 * Heavy tails come with a sharp peak, and indicators with clumps. More steps then cost far less
 * than refining the direction and counting it again. */
static fdiv_bins fit_bell(fdiv_isa isa, const slicing *work, const slice *s, int32_t steps)
{
    const float heavy_tail = 12; /* in typical distances: 6 standard deviations of a normal */
    const fdiv_feature_map *map = &work->projection->map;
    bool is_rough = map->features > map->columns;
    double weighted = 0, total = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        float x[FDIV_BELL_VALUES] = {0};
        size_t count = work->sample_rows[side], taken = 0;
        for (size_t i = 0, step = fdiv_pieces(count, FDIV_BELL_VALUES); i < count; i += step)
            x[taken++] = s->sample[side][i];
        fdiv_bell bell = fdiv_compander_kernels_for(isa)->fit_bell(x, taken);
        double precision = 1 / fdiv_square(bell.typical);
        weighted += bell.centre * precision;
        total += precision;
        is_rough |= bell.farthest > heavy_tail * bell.typical;
    }
    return fdiv_bins_of_steps(
        (fdiv_compander){weighted / total, 0.4 * sqrt(total / 2), is_rough ? 4 * steps : steps, 0});
}

typedef struct {
    const slice *slices;
    fdiv_isa isa;
    fdiv_tally counts;
} tile_counts;

static void count_run(void *context, size_t k, size_t first, const float *x, size_t count)
{
    const tile_counts *tile = context;
    fdiv_count_floats(&tile->slices[k].bins, tile->isa, x, count,
                      fdiv_tally_from(tile->counts, tile->slices[k].counts_at, first));
}

static fdiv_status count_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                              fdiv_tally counts)
{
    const slicing *work = context;
    FDIV_TRY(fdiv_project(job, &work->projector, job->worker, &work->pair->side[side], rows,
                          count_run, &(tile_counts){work->slices, job->isa, counts}));
    bool is_recount = work->projector.chosen;
    return fdiv_advance(job, is_recount ? 0 : rows.count * work->projector.count);
}

/* Gives a direction a column's kind of bins, fitted on the influence sample. */
static fdiv_status refine(fdiv_job *job, const slicing *work, slice *s)
{
    fdiv_sorted sorted[FDIV_SIDES];
    double *values = work->doubles;
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t rows = work->sample_rows[side], count = 0;
        for (size_t i = 0, step = fdiv_max((size_t)((double)rows * work->tolerance / 8), 1);
             i < rows; i += step)
            values[count++] = s->sample[side][i];
        sorted[side] = fdiv_sort_present(values, count);
        values += count + 1;
    }
    FDIV_TRY(fdiv_bins_on_reference(job, sorted, work->tolerance, &s->bins));
    return fdiv_advance(job, 0);
}

/* Whether the influence sample alone shows a crowded bin, beyond its noise. */
static bool looks_crowded(fdiv_isa isa, const slicing *work, const slice *s, uint32_t *counts)
{
    size_t bins = s->bins.count, rows[FDIV_SIDES];
    memset(counts, 0, FDIV_SIDES * bins * sizeof *counts);
    for (int side = 0; side < FDIV_SIDES; side++) {
        rows[side] = fdiv_min(work->sample_rows[side], FDIV_BINS_RUN);
        fdiv_count_floats(&s->bins, isa, s->sample[side], rows[side],
                          (fdiv_tally){.rows = counts + side * bins});
    }
    double most =
        fmax(fdiv_square(2 * work->tolerance) * (double)(rows[FDIV_P] * rows[FDIV_Q]), 100);
    for (size_t bin = 0; bin < bins; bin++)
        if ((double)counts[bin] * counts[bins + bin] > most)
            return true;
    return false;
}

static size_t most_bins(const slicing *work)
{
    size_t most = 0;
    for (size_t i = 0; i < work->projector.count; i++)
        most = fdiv_max(most, work->slices[i].bins.count);
    return most;
}

/* Refines before the first count what would only be counted again. It gives up after a few
 * directions that need none. */
static fdiv_status refine_early(fdiv_job *job, const slicing *work)
{
    const size_t patience = 4;
    uint32_t *counts = FDIV_NEW(job, uint32_t, FDIV_SIDES * most_bins(work));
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
    uint32_t *numbers = FDIV_NEW(job, uint32_t, most_bins(work));
    fdiv_tally counts[FDIV_SIDES];
    FDIV_TRY(fdiv_count_tiles(job, work->tiling, workers, bins, count_tile, work, counts));
    for (size_t i = 0; i < work->projector.count; i++) {
        slice *s = &work->slices[i];
        fdiv_tally own[] = {fdiv_tally_from(counts[FDIV_P], s->counts_at, 0),
                            fdiv_tally_from(counts[FDIV_Q], s->counts_at, 0)};
        FDIV_TRY(fdiv_view_new(job, s->bins.count, work->views->sample, s->view));
        for (int side = 0; side < FDIV_SIDES; side++)
            fdiv_bins_locate_floats(&s->bins, job->isa, s->sample[side], work->sample_rows[side],
                                    s->view->bin_of[side]);
        double crowding = fdiv_view_fill(job->isa, &s->bins, own, work->order, work->views->sample,
                                         numbers, s->view);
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

fdiv_status fdiv_view_slices(fdiv_job *job, const fdiv_pair *pair,
                             const fdiv_projection *projection, size_t order, bool exact,
                             const fdiv_views *views)
{
    size_t rows[] = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows}, count = projection->count;
    size_t tile = fdiv_min(fdiv_projection_tile(projection),
                           fdiv_round_up(fdiv_max(rows[FDIV_P], rows[FDIV_Q]), FDIV_MAX_LANES));
    slicing work = {
        .pair = pair,
        .projection = projection,
        .views = views,
        .order = order,
        .total = rows[FDIV_P] + rows[FDIV_Q],
        .sample_rows = {views->sample[FDIV_P].rows.count, views->sample[FDIV_Q].rows.count},
        .tolerance = fdiv_crowding_tolerance(order, &pair->units),
        .tiling = fdiv_tiling_of(pair, tile)};
    if (exact)
        return slice_exactly(job, &work);
    work.slices = FDIV_NEW(job, slice, count);
    work.directions = FDIV_NEW(job, uint32_t, count);
    work.doubles =
        FDIV_NEW(job, double, 2 * (work.sample_rows[FDIV_P] + work.sample_rows[FDIV_Q] + 1));
    size_t products =
        projection->dense ? projection->map.features : (projection->map.features + count) / 4;
    double nanoseconds = (double)(work.total * count) * (1 + (double)products / 32);
    size_t workers = fdiv_workers(job, fdiv_tile_count(work.tiling), nanoseconds);
    FDIV_TRY(fdiv_projector_new(job, projection, tile, workers, &work.projector));
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t pitch = fdiv_odd_pitch(work.sample_rows[side]);
        float *projected = FDIV_NEW(job, float, count *pitch);
        for (size_t s = 0; s < count; s++)
            work.slices[s].sample[side] = projected + s * pitch;
        FDIV_TRY(fdiv_project_into(job, &work.projector, &pair->side[side],
                                   views->sample[side].rows, projected, pitch));
    }
    /* Enough steps that a smooth distribution crowds none. */
    double steps = fmax(fmax(32 * sqrt((double)order), 4.5 / work.tolerance), 64);
    for (size_t s = 0; s < count; s++) {
        work.slices[s].view = &views->views[s];
        work.slices[s].bins =
            fit_bell(job->isa, &work, &work.slices[s], (int32_t)fdiv_round_up((size_t)steps, 16));
    }
    FDIV_TRY(refine_early(job, &work));
    while (work.projector.count > 0)
        FDIV_TRY(count_slices(job, &work, workers));
    return FDIV_OK;
}
