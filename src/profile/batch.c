#include "profile/batch.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/random.h"
#include "data/find_units.h"
#include "kernels/compander.h"
#include "rank/grid.h"

#include <stdlib.h>

fdiv_status fdiv_batch_read(fdiv_job *job, const fdiv_profile_frame *frame,
                            const fdiv_sample *sample, const fdiv_options *options, bool find_block,
                            fdiv_batch *batch)
{
    fdiv_schema schema = frame->schema;
    schema.width = batch->width;
    schema.columns = FDIV_NEW(job, fdiv_column, batch->width);
    batch->unseen = FDIV_NEW(job, fdiv_column, batch->width);
    if (!schema.columns || !batch->unseen)
        return FDIV_NO_MEMORY;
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

fdiv_status fdiv_visit_directions(fdiv_job *job, const fdiv_profile_frame *frame,
                                  const fdiv_table *table, fdiv_rows rows, fdiv_cell_visitor *visit,
                                  void *context)
{
    enum { band = 4 };
    size_t depth = frame->encoding.features, tile = depth < 128 ? FDIV_GRID_RUN : 256,
           pitch = tile + FDIV_MAX_LANES;
    fdiv_arena mark = job->arena;
    float *features = FDIV_NEW(job, float, (depth + band) * pitch);
    if (!features)
        return FDIV_NO_MEMORY;
    float *projected = features + depth * pitch;
    for (size_t first = 0; first < rows.count; first += tile) {
        size_t count = fdiv_min(tile, rows.count - first);
        fdiv_map_rows(&frame->encoding, table, (fdiv_rows){rows.picks, rows.first + first, count},
                      features, pitch);
        for (size_t s = 0; s < frame->slices; s++) {
            double wide[FDIV_GRID_RUN];
            int32_t cells[FDIV_GRID_RUN];
            if (s % band == 0)
                fdiv_frame_project(frame, job->isa, features, count, s,
                                   fdiv_min(band, frame->slices - s), projected, pitch);
            for (size_t i = 0; i < count; i++)
                wide[i] = projected[s % band * pitch + i];
            fdiv_ruler_locate(&frame->rulers[frame->schema.width + s], job->isa, wide, count,
                              cells);
            visit(context, s, first, cells, count);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

typedef struct {
    const fdiv_profile_frame *frame;
    const fdiv_batch *batch;
    size_t tile;
    uint64_t **cells; /* for each worker */
} counting;

typedef struct {
    const size_t *first_cell;
    uint64_t *cells;
} ledger;

static void count_cells(void *context, size_t line, size_t first, const int32_t *cells,
                        size_t count)
{
    const ledger *book = context;
    uint64_t *counts = book->cells + book->first_cell[line];
    (void)first;
    for (size_t i = 0; i < count; i++)
        counts[cells[i]]++;
}

static void count_column(const counting *work, fdiv_isa isa, size_t j, fdiv_rows rows, ledger *book)
{
    size_t line = work->batch->lines[j];
    const fdiv_column *column = &work->frame->schema.columns[line];
    for (size_t done = 0; done < rows.count; done += FDIV_GRID_RUN) {
        double buffer[FDIV_GRID_RUN];
        int32_t cells[FDIV_GRID_RUN];
        size_t count = fdiv_min(FDIV_GRID_RUN, rows.count - done);
        const double *x = fdiv_values_read(work->batch->table.values[j],
                                           (fdiv_rows){NULL, rows.first + done, count}, buffer);
        if (column->labels)
            fdiv_locate_labels(x, count, column->label_count, cells);
        else
            fdiv_ruler_locate(&work->frame->rulers[line], isa, x, count, cells);
        count_cells(book, line, done, cells, count);
    }
}

static fdiv_status count_tile(fdiv_job *job, void *context, size_t index)
{
    const counting *work = context;
    const fdiv_table *table = &work->batch->table;
    fdiv_rows rows = {NULL, index * work->tile,
                      fdiv_min(work->tile, table->rows - index * work->tile)};
    ledger book = {work->frame->first_cell, work->cells[job->worker]};
    for (size_t j = 0; j < work->batch->width; j++)
        count_column(work, job->isa, j, rows, &book);
    book.first_cell += work->frame->schema.width;
    if (work->batch->with_directions)
        FDIV_TRY(fdiv_visit_directions(job, work->frame, table, rows, count_cells, &book));
    return fdiv_advance(job, rows.count);
}

/* The table reads an unseen label as missing, so its rows move from that cell to the extras. */
static fdiv_status count_extras(fdiv_job *job, const fdiv_column *unseen, uint64_t *missing,
                                fdiv_extras *extras)
{
    if (!(extras->items = FDIV_NEW(job, fdiv_extra, unseen->label_count)))
        return FDIV_NO_MEMORY;
    for (; extras->count < unseen->label_count; extras->count++) {
        extras->items[extras->count] =
            (fdiv_extra){unseen->labels[extras->count], unseen->counts[FDIV_P][extras->count]};
        *missing -= extras->items[extras->count].rows;
    }
    qsort(extras->items, extras->count, sizeof *extras->items, fdiv_extra_order);
    return FDIV_OK;
}

fdiv_status fdiv_batch_count(fdiv_job *job, const fdiv_profile_frame *frame,
                             const fdiv_batch *batch, fdiv_counts *counts)
{
    FDIV_TRY(fdiv_counts_new(job, frame, counts));
    counts->rows = batch->table.rows;
    counts->block = batch->block;
    size_t lines = batch->width + (batch->with_directions ? frame->slices : 0),
           cells = fdiv_frame_cells(frame);
    size_t tile = fdiv_max(fdiv_min(32768 / batch->width, 8192) / 256, 1) * 256,
           tiles = fdiv_pieces(batch->table.rows, tile);
    size_t workers = fdiv_workers(job, tiles, 2.0 * (double)(lines * batch->table.rows));
    counting work = {frame, batch, tile, FDIV_NEW(job, uint64_t *, workers)};
    for (size_t worker = 0; worker < workers; worker++)
        if (!work.cells ||
            !(work.cells[worker] = worker ? FDIV_NEW(job, uint64_t, cells) : counts->cells))
            return FDIV_NO_MEMORY;
    fdiv_stage(job, "counting", batch->table.rows);
    FDIV_TRY(fdiv_parallel(job, workers, tiles, count_tile, &work));
    for (size_t worker = 1; worker < workers; worker++)
        for (size_t c = 0; c < cells; c++)
            counts->cells[c] += work.cells[worker][c];
    for (size_t j = 0; j < batch->width; j++)
        if (batch->unseen[j].label_count)
            FDIV_TRY(count_extras(job, &batch->unseen[j],
                                  &counts->cells[frame->first_cell[batch->lines[j] + 1] - 1],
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

fdiv_status fdiv_batch_keep(fdiv_job *job, const fdiv_profile_frame *frame, const fdiv_batch *batch,
                            uint64_t first_row, const fdiv_counts *earlier, fdiv_counts *counts)
{
    size_t wanted = fdiv_min(frame->kept_rows, batch->table.rows), width = batch->width, count = 0;
    uint64_t worst = earlier->kept_count && earlier->kept_count == frame->kept_rows
                         ? earlier->kept[earlier->kept_count - 1].lot
                         : UINT64_MAX;
    candidate *best = FDIV_NEW(job, candidate, 2 * wanted);
    if (!best)
        return FDIV_NO_MEMORY;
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
    if (!values || !(counts->kept = FDIV_NEW(job, fdiv_kept_row, count)))
        return FDIV_NO_MEMORY;
    for (const candidate *kept = best; kept < best + count; kept++, values += width) {
        for (size_t j = 0; j < width; j++) {
            double x = fdiv_value(batch->table.values[j], kept->row);
            values[j] = isnan(x) ? NAN : x;
        }
        counts->kept[counts->kept_count++] = (fdiv_kept_row){kept->lot, values};
    }
    return FDIV_OK;
}
