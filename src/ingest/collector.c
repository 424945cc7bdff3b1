#include "ingest/collector.h"

#include "base/numeric.h"
#include "ingest/collected_columns.h"

#include <stdlib.h>

void fdiv_collector_free(fdiv_collector *collector)
{
    for (size_t j = 0; j < collector->sample.width; j++)
        fdiv_collected_free(&collector->columns[j]);
    free(collector->columns);
    free(collector->sample.columns);
    fdiv_arena_free(&collector->sample.arena);
    fdiv_arena_free(&collector->words);
    *collector = (fdiv_collector){0};
}

void fdiv_collector_empty(fdiv_collector *collector)
{
    fdiv_sample *sample = &collector->sample;
    for (size_t j = 0; j < sample->width; j++) {
        collector->columns[j].words = (fdiv_word_pool){0};
        sample->columns[j].word_count = 0;
    }
    fdiv_arena_free(&collector->words);
    sample->rows = sample->line_start_count = sample->chain_length = collector->word_size = 0;
}

static void release(void *collector)
{
    fdiv_collector_free(collector);
}

fdiv_status fdiv_collector_hand_over(fdiv_collector *collector, fdiv_sample *sample,
                                     fdiv_error *error)
{
    fdiv_collector *kept = NULL;
    FDIV_TRY(fdiv_sample_own(sample, collector, sizeof *collector, release, (void **)&kept, error));
    for (size_t j = 0; j < kept->sample.width; j++)
        FDIV_TRY(fdiv_sample_add_column(sample, kept->sample.columns[j], error));
    return FDIV_OK;
}

/* ---- Copying ------------------------------------------------------------------------------- */

static void copy_cells(fdiv_values from, fdiv_rows rows, fdiv_values to, size_t first)
{
    size_t size = fdiv_size_of(to.type);
    char *out = (char *)to.data + first * size;
    if (!rows.picks && from.type == to.type && from.stride == to.stride)
        memcpy(out, from.data + rows.first * size, rows.count * size);
    else if (to.type == FDIV_FLOAT64)
        fdiv_values_copy(from, rows, (double *)out);
    else
        for (size_t i = 0; i < rows.count; i++)
            ((float *)out)[i] = (float)fdiv_value_at(from, rows, i);
}

/* Gives a column memory once it has values, and doubles once it has any. */
static bool make_room(fdiv_collector *self, size_t j, const fdiv_given_column *from, bool has_grown)
{
    fdiv_given_column *given = &self->sample.columns[j];
    fdiv_collected *column = &self->columns[j];
    size_t rows = self->sample.rows;
    if (fdiv_has_cells(from) && (!column->cells || (from->values.type == FDIV_FLOAT64 &&
                                                    given->values.type == FDIV_FLOAT32))) {
        char *cells = NULL;
        size_t size = fdiv_size_of(from->values.type);
        if (!fdiv_resize(&cells, self->room, size))
            return false;
        fdiv_values values = {cells, (ptrdiff_t)size, from->values.type};
        copy_cells(given->values, fdiv_all_rows(rows), values, 0);
        free(column->cells);
        column->cells = cells;
        given->values = values;
    } else if (column->cells && has_grown) {
        if (!fdiv_resize(&column->cells, self->room, fdiv_size_of(given->values.type)))
            return false;
        given->values.data = column->cells;
    }
    if (column->remainders ? !has_grown : !from->remainders.data)
        return true;
    size_t filled = column->remainders ? rows : 0;
    if (!fdiv_resize(&column->remainders, self->room, sizeof(float)))
        return false;
    memset(column->remainders + filled, 0, (rows - filled) * sizeof(float));
    given->remainders = (fdiv_values){(char *)column->remainders, sizeof(float), FDIV_FLOAT32};
    return true;
}

/* Renumbers the words of the cells that were just copied. */
static fdiv_status take_words(fdiv_job *job, fdiv_collector *self, size_t j,
                              const fdiv_given_column *from, size_t count)
{
    fdiv_word_pool *pool = &self->columns[j].words;
    double *cells = (double *)self->columns[j].cells + self->sample.rows;
    double *known = FDIV_NEW(job, double, from->word_count);
    fdiv_job keeper = *job;
    fdiv_status status = FDIV_OK;
    keeper.arena = self->words;
    self->word_size -= pool->size;
    for (size_t i = 0; i < count && status == FDIV_OK; i++) {
        size_t w = fdiv_word_of(cells[i]);
        if (w >= from->word_count)
            continue;
        if (known[w] == 0)
            status = fdiv_word_pool_add(&keeper, pool, from->words[w], strlen(from->words[w]),
                                        known + w);
        cells[i] = known[w];
    }
    self->words = keeper.arena;
    self->word_size += pool->size;
    self->sample.columns[j].words = pool->words;
    self->sample.columns[j].word_count = pool->count;
    return status;
}

static fdiv_status take_column(fdiv_job *job, fdiv_collector *self, size_t j,
                               const fdiv_sample *batch, fdiv_rows rows, bool has_grown)
{
    static const float zero = 0;
    const fdiv_given_column absent = {.values = fdiv_all_missing()};
    const fdiv_collected *column = &self->columns[j];
    const fdiv_given_column *from =
        column->from == FDIV_NOT_IN_BATCH ? &absent : &batch->columns[column->from];
    fdiv_given_column *given = &self->sample.columns[j];
    if (!make_room(self, j, from, has_grown))
        return fdiv_cannot_hold(job, batch);
    given->meaning = from->meaning == FDIV_INFERRED ? given->meaning : from->meaning;
    if (column->cells)
        copy_cells(from->values, rows, given->values, self->sample.rows);
    if (column->remainders)
        copy_cells(from->remainders.data ? from->remainders
                                         : (fdiv_values){(const char *)&zero, 0, FDIV_FLOAT32},
                   rows, given->remainders, self->sample.rows);
    return column->cells && from->word_count ? take_words(job, self, j, from, rows.count) : FDIV_OK;
}

/* Each row keeps its line, or its number in the table, for messages. */
static fdiv_status take_lines(fdiv_job *job, fdiv_collector *self, const fdiv_sample *batch,
                              fdiv_rows rows)
{
    fdiv_sample *sample = &self->sample;
    fdiv_line_start start = {0, 1};
    for (size_t i = 0, next = 0; i < rows.count; i++) {
        size_t row = fdiv_row_of(rows, i), count = sample->line_start_count;
        for (; next < batch->line_start_count && batch->line_starts[next].row <= row; next++)
            start = batch->line_starts[next];
        fdiv_line_start own = {sample->rows + i, start.line + (row - start.row)};
        const fdiv_line_start *last = count ? &sample->line_starts[count - 1] : NULL;
        if (!last || own.line - last->line != own.row - last->row) {
            sample->line_starts =
                fdiv_arena_grow(&self->words, sample->line_starts, count, sizeof own);
            if (!sample->line_starts)
                return fdiv_cannot_hold(job, batch);
            sample->line_starts[sample->line_start_count++] = own;
        }
        if (!rows.picks && next == batch->line_start_count)
            break;
    }
    return FDIV_OK;
}

static fdiv_status append(fdiv_job *job, fdiv_collector *self, const fdiv_sample *batch,
                          fdiv_rows rows)
{
    fdiv_sample *sample = &self->sample;
    FDIV_TRY(fdiv_collected_match(job, sample, &self->columns, batch));
    if (rows.count == 0)
        return FDIV_OK;
    bool has_grown = sample->rows + rows.count > self->room;
    if (has_grown)
        self->room = fdiv_max(sample->rows + rows.count, self->room + self->room / 4);
    for (size_t j = 0; j < sample->width; j++)
        FDIV_TRY(take_column(job, self, j, batch, rows, has_grown));
    FDIV_TRY(take_lines(job, self, batch, rows));
    sample->rows += rows.count;
    return FDIV_OK;
}

fdiv_status fdiv_collect(fdiv_job *job, fdiv_collector *collector, const fdiv_sample *batch,
                         fdiv_rows rows)
{
    fdiv_sample *sample = &collector->sample;
    sample->label = batch->label;
    sample->decimal = batch->decimal ? batch->decimal : sample->decimal;
    sample->allows_renaming |= batch->allows_renaming;
    sample->has_lines |= batch->has_lines;
    fdiv_arena mark = job->arena;
    fdiv_status status = append(job, collector, batch, rows);
    fdiv_arena_rewind(&job->arena, mark);
    return status;
}
