#include "base/numeric.h"
#include "base/parallel.h"
#include "rank/slicing.h"

typedef struct {
    const fdiv_pair *pair;
    const fdiv_frame *frame;
    const fdiv_watched *watched;
    fdiv_view *views;
    size_t rows[FDIV_SIDES], tile;
    double *projected; /* [direction][P's rows, then Q's] */
} slicing;

static fdiv_status project_tile(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    size_t depth = work->frame->encoding->features, total = work->rows[FDIV_P] + work->rows[FDIV_Q];
    size_t p_tiles = fdiv_pieces(work->rows[FDIV_P], work->tile), side = index >= p_tiles;
    fdiv_rows rows = {NULL, (index - side * p_tiles) * work->tile, 0};
    rows.count = fdiv_min(work->tile, work->rows[side] - rows.first);
    double *features = FDIV_NEW(job, double, depth *rows.count);
    if (!features)
        return FDIV_NO_MEMORY;
    fdiv_map_rows_double(work->frame->encoding, &work->pair->side[side], rows, features,
                         rows.count);
    for (size_t s = 0; s < work->frame->count; s++) {
        double *out = work->projected + s * total + side * work->rows[FDIV_P] + rows.first;
        for (size_t k = 0; k < depth; k++) {
            double factor = work->frame->directions[s * depth + k];
            for (size_t i = 0; i < rows.count; i++)
                out[i] += factor * features[k * rows.count + i];
        }
    }
    return FDIV_OK;
}

static fdiv_status sort_direction(fdiv_job *job, void *context, size_t index)
{
    const slicing *work = context;
    size_t total = work->rows[FDIV_P] + work->rows[FDIV_Q];
    const double *p = work->projected + index * total, *q = p + work->rows[FDIV_P];
    fdiv_values values[] = {{(const char *)p, sizeof *p, FDIV_FLOAT64},
                            {(const char *)q, sizeof *q, FDIV_FLOAT64}};
    FDIV_TRY(fdiv_view_sort(job, values, work->rows, work->watched, &work->views[index]));
    return fdiv_advance(job, total);
}

fdiv_status fdiv_slice_exactly(fdiv_job *job, const fdiv_pair *pair, const fdiv_frame *frame,
                               const fdiv_watched watched[FDIV_SIDES], fdiv_view *views)
{
    slicing work = {pair,
                    frame,
                    watched,
                    views,
                    {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
                    fdiv_tile_rows(frame->encoding->features) / 2,
                    NULL};
    size_t total = work.rows[FDIV_P] + work.rows[FDIV_Q];
    size_t tiles =
        fdiv_pieces(work.rows[FDIV_P], work.tile) + fdiv_pieces(work.rows[FDIV_Q], work.tile);
    for (size_t s = 0; s < frame->count; s++)
        FDIV_TRY(fdiv_view_new(job, total, watched, &views[s]));
    if (!(work.projected = FDIV_NEW(job, double, frame->count *total)))
        return FDIV_NO_MEMORY;
    double cost = 20.0 * (double)(frame->count * total);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tiles, cost), tiles, project_tile, &work));
    return fdiv_parallel(job, fdiv_workers(job, frame->count, cost), frame->count, sort_direction,
                         &work);
}
