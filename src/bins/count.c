#include "bins/count.h"

#include "base/parallel.h"

void fdiv_count_rows(const fdiv_bins *bins, fdiv_isa isa, fdiv_values values, fdiv_rows rows,
                     uint32_t *counts)
{
    for (size_t first = 0; first < rows.count; first += FDIV_BINS_RUN) {
        double buffer[FDIV_BINS_RUN];
        int32_t found[FDIV_BINS_RUN];
        fdiv_rows run = fdiv_rows_from(rows, first, FDIV_BINS_RUN);
        fdiv_bins_locate(bins, isa, fdiv_values_read(values, run, buffer), run.count, found);
        for (size_t i = 0; i < run.count; i++)
            counts[found[i]]++;
    }
}

void fdiv_count_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                       uint32_t *counts)
{
    _Alignas(FDIV_ALIGNMENT) int32_t found[FDIV_BINS_RUN];
    if (!bins->guide.octaves) {
        fdiv_compander_kernels_for(isa)->count_floats(&bins->guide, x, count, found, counts);
        return;
    }
    fdiv_bins_locate_floats(bins, isa, x, count, found);
    for (size_t i = 0; i < count; i++)
        counts[found[i]]++;
}

fdiv_rows fdiv_rows_of_tile(fdiv_tiling tiling, size_t index, int *side)
{
    size_t of_p = fdiv_pieces(tiling.rows[FDIV_P], tiling.size);
    *side = index < of_p ? FDIV_P : FDIV_Q;
    return fdiv_rows_from(fdiv_all_rows(tiling.rows[*side]),
                          (index < of_p ? index : index - of_p) * tiling.size, tiling.size);
}

typedef struct {
    fdiv_tiling tiling;
    fdiv_tile_counter *counter;
    void *context;
    size_t bins, pitch;
    uint32_t *counts; /* [worker][side][bin] */
} counting;

static fdiv_status count_tile(fdiv_job *job, void *context, size_t index)
{
    const counting *work = context;
    int side = 0;
    fdiv_rows rows = fdiv_rows_of_tile(work->tiling, index, &side);
    return work->counter(job, work->context, side, rows,
                         work->counts + job->worker * work->pitch + (size_t)side * work->bins);
}

fdiv_status fdiv_count_tiles(fdiv_job *job, fdiv_tiling tiling, size_t workers, size_t bins,
                             fdiv_tile_counter *counter, void *context,
                             uint32_t *counts[FDIV_SIDES])
{
    size_t pitch = tiling.rows[FDIV_Q] ? FDIV_SIDES * bins : bins;
    uint32_t *all = FDIV_NEW(job, uint32_t, workers * pitch);
    FDIV_TRY(fdiv_parallel(job, workers, fdiv_tile_count(tiling), count_tile,
                           &(counting){tiling, counter, context, bins, pitch, all}));
    for (size_t worker = 1; worker < workers; worker++)
        for (size_t i = 0; i < pitch; i++)
            all[i] += all[worker * pitch + i];
    counts[FDIV_P] = all;
    counts[FDIV_Q] = all + bins;
    return FDIV_OK;
}
