#include "transport/flow.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "features/directions.h"
#include "kernels/flow.h"
#include "kernels/product.h"

enum { TILE_ROWS = 512, TILE_COLUMNS = 8 /* columns moved at a time */ };

static double nanoseconds_to_shift(const fdiv_flow *flow)
{
    double rows = (double)(flow->pitch[FDIV_P] + flow->pitch[FDIV_Q]);
    return (double)flow->slices * (rows + 2e4);
}

static double nanoseconds_to_multiply(const fdiv_flow *flow, size_t tiles)
{
    return (double)(tiles * TILE_ROWS * flow->slices) * (0.1 + 0.03 * (double)flow->width);
}

static size_t tile_count(const fdiv_flow *flow, int side)
{
    return fdiv_pieces(flow->pitch[side], TILE_ROWS);
}

fdiv_status fdiv_flow_allocate(fdiv_job *job, fdiv_flow *flow)
{
    for (int side = 0; side < FDIV_SIDES; side++) {
        size_t pitch = fdiv_odd_pitch(flow->shifting.rows[side]);
        flow->pitch[side] = pitch;
        flow->points[side] = FDIV_NEW(job, float, flow->width *pitch);
        flow->values[side] = FDIV_NEW(job, float, flow->slices *pitch);
    }
    /* Only the caller's thread may call the caller's f. */
    flow->workers = flow->shifting.reported->divergence->own
                        ? 1
                        : fdiv_workers(job, flow->slices, nanoseconds_to_shift(flow));
    flow->workspaces = FDIV_NEW(job, fdiv_shift_workspace, flow->workers);
    flow->drawn = FDIV_NEW(job, double, flow->slices * flow->width);
    flow->directions = FDIV_NEW(job, float, flow->slices * flow->width);
    flow->divergences = FDIV_NEW(job, double, flow->slices);
    for (size_t i = 0; i < flow->workers; i++)
        FDIV_TRY(fdiv_shift_workspace_new(job, &flow->shifting, &flow->workspaces[i]));
    return FDIV_OK;
}

static fdiv_status project(fdiv_job *job, void *context, size_t index)
{
    const fdiv_flow *flow = context;
    int side = index < tile_count(flow, FDIV_P) ? FDIV_P : FDIV_Q;
    size_t first = (side == FDIV_P ? index : index - tile_count(flow, FDIV_P)) * TILE_ROWS;
    size_t pitch = flow->pitch[side];
    fdiv_product_kernels_for(job->isa)->multiply(&(fdiv_product){
        flow->slices, flow->width, fdiv_min(TILE_ROWS, pitch - first), flow->directions,
        flow->width, 1, flow->points[side] + first, pitch, flow->values[side] + first, pitch});
    return FDIV_OK;
}

static fdiv_status shift(fdiv_job *job, void *context, size_t index)
{
    const fdiv_flow *flow = context;
    float *values[] = {flow->values[FDIV_P] + index * flow->pitch[FDIV_P],
                       flow->values[FDIV_Q] + index * flow->pitch[FDIV_Q]};
    return fdiv_shift(job, &flow->shifting, &flow->workspaces[job->worker], values,
                      &flow->divergences[index]);
}

fdiv_status fdiv_flow_find_moves(fdiv_job *job, fdiv_flow *flow, size_t step, double *divergence)
{
    fdiv_random random = fdiv_random_stream(job->seed, "transport", flow->step = step);
    fdiv_directions_draw(&random, true, flow->slices, flow->width, flow->drawn);
    for (size_t i = 0; i < flow->slices * flow->width; i++)
        flow->directions[i] = (float)flow->drawn[i];
    size_t tiles = tile_count(flow, FDIV_P) + tile_count(flow, FDIV_Q);
    size_t workers = fdiv_workers(job, tiles, nanoseconds_to_multiply(flow, tiles));
    FDIV_TRY(fdiv_parallel(job, workers, tiles, project, flow));
    FDIV_TRY(fdiv_parallel(job, flow->workers, flow->slices, shift, flow));
    *divergence = 0;
    for (size_t s = 0; s < flow->slices; s++)
        *divergence += flow->divergences[s] / (double)flow->slices;
    return FDIV_OK;
}

static fdiv_status move(fdiv_job *job, void *context, size_t index)
{
    const fdiv_flow *flow = context;
    size_t pitch = flow->pitch[FDIV_P], first = index * TILE_ROWS;
    size_t rows = fdiv_min(TILE_ROWS, pitch - first);
    fdiv_random random = fdiv_random_stream(job->seed, "noise", (uint64_t)flow->step << 32 | index);
    _Alignas(FDIV_ALIGNMENT) float moves[TILE_COLUMNS][TILE_ROWS];
    for (size_t column = 0; column < flow->width; column += TILE_COLUMNS) {
        size_t columns = fdiv_min(TILE_COLUMNS, flow->width - column);
        fdiv_product_kernels_for(job->isa)->multiply(
            &(fdiv_product){columns, flow->slices, rows, flow->directions + column, 1, flow->width,
                            flow->values[FDIV_P] + first, pitch, moves[0], TILE_ROWS});
        for (size_t k = 0; k < columns; k++)
            fdiv_flow_kernels_for(job->isa)->move(
                flow->points[FDIV_P] + (column + k) * pitch + first, moves[k], rows, flow->noise,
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

fdiv_status fdiv_flow_move(fdiv_job *job, fdiv_flow *flow, double noise)
{
    float weight = (float)gain(flow->width, flow->slices);
    for (size_t i = 0; i < flow->slices * flow->width; i++)
        flow->directions[i] *= weight;
    flow->noise = (float)noise;
    size_t tiles = tile_count(flow, FDIV_P);
    size_t workers = fdiv_workers(job, tiles, nanoseconds_to_multiply(flow, tiles));
    return fdiv_parallel(job, workers, tiles, move, flow);
}
