#include "profile/batch.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "bins/count.h"
#include "data/find_units.h"

#include <stdlib.h>

fdiv_status fdiv_batch_read(fdiv_job *job, const fdiv_frame *frame, const fdiv_sample *sample,
                            const fdiv_options *options, bool find_block, fdiv_batch *batch)
{
    fdiv_schema schema = frame->schema;
    schema.width = batch->width;
    schema.columns = FDIV_NEW(job, fdiv_column, batch->width);
    batch->unseen = FDIV_NEW(job, fdiv_column, batch->width);
    for (size_t j = 0; j < batch->width; j++)
        schema.columns[j] = frame->schema.columns[batch->lines[j]];
    schema.missing = options->given.missing ? options->missing : schema.missing;
    schema.decimal = options->decimal ? options->decimal : schema.decimal;
    schema.dates = options->dates ? options->dates : schema.dates;
    FDIV_TRY(fdiv_schema_read(job, &schema, sample, "the batch", &batch->table, batch->unseen));
    batch->block = options->block;
    if (options->block || !find_block)
        return FDIV_OK;
    fdiv_pair pair = {.width = batch->width, .columns = schema.columns, .side = {batch->table}};
    FDIV_TRY(fdiv_find_blocks(job, 0, 1, &pair));
    batch->block = pair.units.side->block;
    return FDIV_OK;
}

typedef struct {
    const fdiv_frame *frame;
    const fdiv_batch *batch;
    fdiv_projector projector;
} counting;

typedef struct {
    const fdiv_frame *frame;
    fdiv_isa isa;
    uint32_t *counts;
} tile_counts;

static void count_direction(void *context, size_t direction, size_t first, const float *x,
                            size_t count)
{
    const tile_counts *tile = context;
    size_t line = tile->frame->schema.width + direction;
    (void)first;
    fdiv_count_floats(&tile->frame->bins[line], tile->isa, x, count,
                      tile->counts + tile->frame->first_bin[line]);
}

static fdiv_status count_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                              uint32_t *counts)
{
    const counting *work = context;
    const fdiv_frame *frame = work->frame;
    const fdiv_batch *batch = work->batch;
    (void)side;
    for (size_t j = 0; j < batch->width; j++)
        fdiv_count_rows(&frame->bins[batch->lines[j]], job->isa, batch->table.values[j], rows,
                        counts + frame->first_bin[batch->lines[j]]);
    if (batch->with_directions)
        FDIV_TRY(fdiv_project(job, &work->projector, job->worker, &batch->table, rows,
                              count_direction, &(tile_counts){frame, job->isa, counts}));
    return fdiv_advance(job, rows.count);
}

/* The table reads an unseen label as missing, so its rows move from that cell to the extras. */
static fdiv_status count_extras(fdiv_job *job, const fdiv_column *unseen, uint32_t *missing,
                                fdiv_extras *extras)
{
    extras->items = FDIV_NEW(job, fdiv_extra, unseen->label_count);
    for (; extras->count < unseen->label_count; extras->count++) {
        extras->items[extras->count] =
            (fdiv_extra){unseen->labels[extras->count], unseen->counts[FDIV_P][extras->count]};
        *missing -= (uint32_t)extras->items[extras->count].rows;
    }
    qsort(extras->items, extras->count, sizeof *extras->items, fdiv_extra_order);
    return FDIV_OK;
}

fdiv_status fdiv_batch_count(fdiv_job *job, const fdiv_frame *frame, const fdiv_batch *batch,
                             fdiv_counts *counts)
{
    size_t rows = batch->table.rows;
    size_t lines = batch->width + (batch->with_directions ? frame->projection.count : 0);
    fdiv_tiling tiling = {{rows, 0}, fdiv_max(fdiv_min(32768 / batch->width, 8192) / 256, 1) * 256};
    size_t workers = fdiv_workers(job, fdiv_tile_count(tiling), 2.0 * (double)(lines * rows));

    counting work = {.frame = frame, .batch = batch};
    if (batch->with_directions)
        FDIV_TRY(fdiv_frame_projector(job, frame, rows, workers, &work.projector));
    fdiv_stage(job, "counting", rows);
    uint32_t *found[FDIV_SIDES];
    FDIV_TRY(
        fdiv_count_tiles(job, tiling, workers, fdiv_frame_bins(frame), count_tile, &work, found));
    *counts = (fdiv_counts){.rows = rows,
                            .block = batch->block,
                            .narrow = found[FDIV_P],
                            .extras = FDIV_NEW(job, fdiv_extras, frame->schema.width)};
    for (size_t j = 0; j < batch->width; j++)
        if (batch->unseen[j].label_count)
            FDIV_TRY(count_extras(job, &batch->unseen[j],
                                  &found[FDIV_P][frame->first_bin[batch->lines[j] + 1] - 1],
                                  &counts->extras[batch->lines[j]]));
    return FDIV_OK;
}

/* From the row's place and its values: repeated rows draw apart, and so do the first rows of
 * separate parts. */
static uint64_t lot_of(const fdiv_table *table, size_t width, size_t row, uint64_t place)
{
    uint64_t lot = fdiv_mix(place + 1);
    for (size_t j = 0; j < width; j++) {
        double x = fdiv_value(table->values[j], row);
        uint64_t bits = 0;
        memcpy(&bits, &x, sizeof bits);
        lot = (lot << 27 | lot >> 37) * 5 + (isnan(x) ? 1 : bits);
    }
    return fdiv_mix(lot);
}

typedef struct {
    uint64_t lot;
    size_t row;
} candidate;

static int least_lot_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

fdiv_status fdiv_batch_keep(fdiv_job *job, const fdiv_frame *frame, const fdiv_batch *batch,
                            uint64_t first_row, const fdiv_counts *earlier, fdiv_counts *counts)
{
    size_t wanted = fdiv_min(frame->kept_rows, batch->table.rows), width = batch->width, count = 0;
    uint64_t worst = earlier->kept_count && earlier->kept_count == frame->kept_rows
                         ? earlier->kept[earlier->kept_count - 1].lot
                         : UINT64_MAX;
    candidate *best = FDIV_NEW(job, candidate, 2 * wanted);
    for (size_t row = 0; wanted && row < batch->table.rows; row++) {
        best[count] = (candidate){lot_of(&batch->table, width, row, first_row + row), row};
        count += best[count].lot <= worst;
        if (count == 2 * wanted || row + 1 == batch->table.rows) {
            qsort(best, count, sizeof *best, least_lot_first);
            count = fdiv_min(count, wanted);
            worst = count == wanted ? best[count - 1].lot : worst;
        }
        FDIV_TRY(row % 65536 ? FDIV_OK : fdiv_advance(job, 0));
    }
    double *values = FDIV_NEW(job, double, count *width);
    counts->kept = FDIV_NEW(job, fdiv_kept_row, count);
    for (const candidate *kept = best; kept < best + count; kept++, values += width) {
        for (size_t j = 0; j < width; j++) {
            double x = fdiv_value(batch->table.values[j], kept->row);
            values[j] = isnan(x) ? NAN : x;
        }
        counts->kept[counts->kept_count++] = (fdiv_kept_row){kept->lot, values};
    }
    return FDIV_OK;
}
