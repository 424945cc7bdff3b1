#include "base/parallel.h"
#include "bins/count.h"
#include "rank/slicing.h"

typedef struct {
    const fdiv_pair *pair;
    const fdiv_projection *projection;
    const fdiv_watched *watched;
    fdiv_view *views;
    fdiv_tiling tiling;
    size_t total;      /* of rows */
    double *projected; /* [direction][P's rows, then Q's] */
} slicing;

static fdiv_status project_tile(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    int side = 0;
    fdiv_rows rows = fdiv_rows_of_tile(work->tiling, index, &side);
    size_t first = rows.first + (side == FDIV_Q ? work->tiling.rows[FDIV_P] : 0);
    return fdiv_project_double(job, work->projection, &work->pair->side[side], rows,
                               work->projected + first, work->total);
}

static fdiv_status sort_direction(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    const double *p = work->projected + index * work->total, *q = p + work->tiling.rows[FDIV_P];
    fdiv_values values[] = {{(const char *)p, sizeof *p, FDIV_FLOAT64},
                            {(const char *)q, sizeof *q, FDIV_FLOAT64}};
    FDIV_TRY(fdiv_view_sort(job, values, work->tiling.rows, work->watched, &work->views[index]));
    return fdiv_advance(job, work->total);
}

fdiv_status fdiv_slice_exactly(fdiv_job *job, const fdiv_pair *pair,
                               const fdiv_projection *projection,
                               const fdiv_watched watched[FDIV_SIDES], fdiv_view *views)
{
    fdiv_tiling tiling = {{pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
                          fdiv_projection_tile(projection)};
    size_t total = tiling.rows[FDIV_P] + tiling.rows[FDIV_Q], tiles = fdiv_tile_count(tiling);
    slicing work = {pair, projection, watched, views, tiling, total, NULL};
    for (size_t s = 0; s < projection->count; s++)
        FDIV_TRY(fdiv_view_new(job, total, watched, &views[s]));
    work.projected = FDIV_NEW(job, double, projection->count *total);
    double cost = 20.0 * (double)(projection->count * total);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tiles, cost), tiles, project_tile, &work));
    return fdiv_parallel(job, fdiv_workers(job, projection->count, cost), projection->count,
                         sort_direction, &work);
}
