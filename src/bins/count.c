#include "bins/count.h"

#include "base/parallel.h"

static void add_found(const int32_t *found, size_t count, fdiv_tally tally)
{
    for (size_t i = 0; tally.rows && i < count; i++)
        tally.rows[found[i]]++;
    for (size_t i = 0; !tally.rows && i < count; i++)
        tally.sums[found[i]] += tally.weights[i];
}

void fdiv_count_rows(const fdiv_bins *bins, fdiv_isa isa, fdiv_values values, fdiv_rows rows,
                     fdiv_tally tally)
{
    for (size_t first = 0; first < rows.count; first += FDIV_BINS_RUN) {
        double buffer[FDIV_BINS_RUN];
        int32_t found[FDIV_BINS_RUN];
        fdiv_rows run = fdiv_rows_from(rows, first, FDIV_BINS_RUN);
        fdiv_bins_locate(bins, isa, fdiv_values_read(values, run, buffer), run.count, found);
        add_found(found, run.count, fdiv_tally_from(tally, 0, first));
    }
}

void fdiv_count_floats(const fdiv_bins *bins, fdiv_isa isa, const float *x, size_t count,
                       fdiv_tally tally)
{
    _Alignas(FDIV_ALIGNMENT) int32_t found[FDIV_BINS_RUN];
    const fdiv_compander_kernels *kernels = fdiv_compander_kernels_for(isa);
    if (bins->guide.octaves) {
        fdiv_bins_locate_floats(bins, isa, x, count, found);
        add_found(found, count, tally);
    } else if (tally.rows) {
        kernels->count_floats(&bins->guide, x, count, found, tally.rows);
    } else {
        kernels->weigh_floats(&bins->guide, x, count, found, tally.weights, tally.sums);
    }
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
    size_t bins;
    fdiv_tally *tallies; /* [worker][bin] for each side */
} counting;

static fdiv_status count_tile(fdiv_job *job, void *context, size_t index)
{
    const counting *work = context;
    int side = 0;
    fdiv_rows rows = fdiv_rows_of_tile(work->tiling, index, &side);
    fdiv_tally tally = fdiv_tally_from(work->tallies[side], job->worker * work->bins, 0);
    if (!tally.rows) {
        int64_t *rounded = FDIV_NEW(job, int64_t, rows.count);
        const double *weights = work->tiling.weights[side] + rows.first;
        for (size_t i = 0; i < rows.count; i++)
            rounded[i] = (int64_t)(weights[i] * FDIV_FIXED_ONE + 0.5);
        tally.weights = rounded;
    }
    return work->counter(job, work->context, side, rows, tally);
}

fdiv_status fdiv_count_tiles(fdiv_job *job, fdiv_tiling tiling, size_t workers, size_t bins,
                             fdiv_tile_counter *counter, void *context,
                             fdiv_tally totals[FDIV_SIDES])
{
    int sides = tiling.rows[FDIV_Q] ? FDIV_SIDES : 1;
    for (int side = 0; side < sides; side++)
        totals[side] = tiling.weights[side]
                           ? (fdiv_tally){.sums = FDIV_NEW(job, int64_t, workers * bins)}
                           : (fdiv_tally){.rows = FDIV_NEW(job, uint32_t, workers * bins)};
    FDIV_TRY(fdiv_parallel(job, workers, fdiv_tile_count(tiling), count_tile,
                           &(counting){tiling, counter, context, bins, totals}));
    for (const fdiv_tally *all = totals; all < totals + sides; all++)
        for (size_t first = bins; first < workers * bins; first += bins) {
            for (size_t b = 0; all->rows && b < bins; b++)
                all->rows[b] += all->rows[first + b];
            for (size_t b = 0; all->sums && b < bins; b++)
                all->sums[b] += all->sums[first + b];
        }
    return FDIV_OK;
}

fdiv_tiling fdiv_tiling_of(const fdiv_pair *pair, size_t size)
{
    const fdiv_side_units *units = pair->units.side;
    return (fdiv_tiling){{pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
                         size,
                         {units[FDIV_P].weights, units[FDIV_Q].weights}};
}

typedef struct {
    const fdiv_pair *pair;
    size_t column;
    const fdiv_bins *bins;
    bool is_progress;
} column_counting;

static fdiv_status count_column_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                                     fdiv_tally tally)
{
    const column_counting *work = context;
    fdiv_count_rows(work->bins, job->isa, work->pair->side[side].values[work->column], rows, tally);
    return fdiv_advance(job, work->is_progress ? rows.count : 0);
}

fdiv_status fdiv_count_column(fdiv_job *job, const fdiv_pair *pair, size_t column,
                              const fdiv_bins *bins, bool is_progress,
                              fdiv_tally totals[FDIV_SIDES])
{
    fdiv_tiling tiling = fdiv_tiling_of(pair, 32 * (size_t)FDIV_BINS_RUN);
    size_t workers = fdiv_workers(job, fdiv_tile_count(tiling),
                                  (double)(tiling.rows[FDIV_P] + tiling.rows[FDIV_Q]));
    return fdiv_count_tiles(job, tiling, workers, bins->count, count_column_tile,
                            &(column_counting){pair, column, bins, is_progress}, totals);
}
