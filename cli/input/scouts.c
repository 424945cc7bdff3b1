#include "input/scouts.h"

#include <math.h>

static fdiv_status start_like(cli_table *table, const cli_table *like, size_t room,
                              fdiv_error *error)
{
    *table = (cli_table){.label = like->label,
                         .decimal = like->decimal,
                         .has_doubtful_names = like->has_doubtful_names};
    CLI_TRY(cli_table_widen(table, like->width, error));
    for (size_t j = 0; j < like->width; j++) {
        cli_column *column = &table->columns[j];
        const char *name = like->columns[j].name;
        column->cells = column->storage = malloc((room + 1) * sizeof(double));
        column->stride = sizeof(double);
        if (!column->storage || (name && !(column->name = strdup(name))))
            return CLI_NO_MEMORY(error);
    }
    return FDIV_OK;
}

/* Which of a column's words a cell stands for, or `word_count` if none. */
static uint32_t word_of(const cli_column *column, double cell)
{
    uint64_t bits = 0, word_bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    memcpy(&word_bits, &(double){fdiv_word((uint32_t)bits)}, sizeof word_bits);
    return bits == word_bits && (uint32_t)bits < column->word_count ? (uint32_t)bits
                                                                    : column->word_count;
}

static bool append_cells(cli_table *to, const cli_table *from, size_t j, const uint64_t *rows,
                         size_t count)
{
    const cli_column *source = &from->columns[j];
    cli_column *column = &to->columns[j];
    const char **words = malloc(((size_t)source->word_count + 1) * sizeof *words),
               *word = source->words.data;
    bool fits = words;
    for (uint32_t w = 0; fits && w < source->word_count; w++, word += strlen(word) + 1)
        words[w] = word;
    for (size_t i = 0; fits && i < count; i++) {
        double cell = cli_table_number(from, rows[i], j);
        uint32_t w = isnan(cell) ? word_of(source, cell) : source->word_count;
        if (w < source->word_count) {
            fits = cli_buffer_add(&column->words, words[w], strlen(words[w]) + 1);
            cell = fdiv_word(column->word_count++);
        }
        ((double *)column->storage)[to->rows + i] = cell;
    }
    free(words);
    return fits;
}

/* The rows rise. Each keeps its line, for messages. */
static fdiv_status append_rows(cli_table *to, const cli_table *from, const uint64_t *rows,
                               size_t count, fdiv_error *error)
{
    for (size_t j = 0; j < from->width; j++)
        if (!append_cells(to, from, j, rows, count))
            return CLI_NO_MEMORY(error);
    const cli_line_start *start = (const void *)from->line_starts.data;
    for (size_t i = 0, left = from->line_starts.size / sizeof *start; left > 0 && i < count; i++) {
        for (; left > 1 && start[1].row <= rows[i]; left--)
            start++;
        if (!cli_buffer_add(&to->line_starts,
                            &(cli_line_start){to->rows + i, start->line + rows[i] - start->row},
                            sizeof *start))
            return CLI_NO_MEMORY(error);
    }
    to->rows += count;
    return FDIV_OK;
}

/* No message is about the head, so it needs no line numbers. */
static fdiv_status take_head(cli_table *head, const cli_table *batch, fdiv_error *error)
{
    size_t most = fdiv_head_rows(batch->width), rows = batch->rows < most ? batch->rows : most;
    CLI_TRY(start_like(head, batch, rows, error));
    head->rows = rows;
    for (size_t j = 0; j < batch->width; j++) {
        const cli_column *from = &batch->columns[j];
        cli_column *to = &head->columns[j];
        for (size_t i = 0; i < rows; i++)
            ((double *)to->storage)[i] = cli_table_number(batch, i, j);
        to->word_count = from->word_count;
        if (from->word_count > 0 && !cli_buffer_add(&to->words, from->words.data, from->words.size))
            return CLI_NO_MEMORY(error);
    }
    return FDIV_OK;
}

/* The scouts of the longer table are some of the old ones, and then some of the batch. */
static fdiv_status thin_and_add(cli_scouts *scouts, const cli_table *old, const cli_table *batch,
                                fdiv_error *error)
{
    uint64_t *positions = scouts->positions, *picks = positions + FDIV_MOST_SCOUTS,
             *rows = picks + FDIV_MOST_SCOUTS;
    CLI_TRY(scouts->seen ? FDIV_OK : take_head(&scouts->head, batch, error));
    size_t count = fdiv_scout_rows(scouts->seen + batch->rows, batch->width, picks), kept = 0;
    for (size_t i = 0; i < old->rows && kept < count; i++)
        if (positions[i] == picks[kept])
            rows[kept++] = i;
    for (size_t i = kept; i < count; i++)
        rows[i] = picks[i] - scouts->seen;
    memcpy(positions, picks, count * sizeof *positions);
    scouts->seen += batch->rows;
    CLI_TRY(start_like(&scouts->rows, batch, count, error));
    CLI_TRY(append_rows(&scouts->rows, old, rows, kept, error));
    return append_rows(&scouts->rows, batch, rows + kept, count - kept, error);
}

static bool has_same_columns(const cli_table *a, const cli_table *b)
{
    for (size_t j = 0; a->width == b->width && j < a->width; j++) {
        const char *one = a->columns[j].name, *other = b->columns[j].name;
        if (one && other ? strcmp(one, other) != 0 : one != other)
            return false;
    }
    return a->width == b->width;
}

fdiv_status cli_scouts_take(void *context, cli_table *batch, fdiv_error *error)
{
    cli_scouts *scouts = context;
    if (scouts->seen && !has_same_columns(&scouts->head, batch))
        return FDIV_OK; /* another file's layout: counting will match its columns by name */
    if (!scouts->positions && !(scouts->positions = calloc(3 * FDIV_MOST_SCOUTS, sizeof(uint64_t))))
        return CLI_NO_MEMORY(error);
    cli_table old = scouts->rows;
    scouts->rows = (cli_table){0};
    fdiv_status status = thin_and_add(scouts, &old, batch, error);
    cli_table_free(&old);
    return status;
}

fdiv_status cli_scouts_finish(cli_scouts *scouts, fdiv_error *error)
{
    CLI_TRY(cli_table_finish(&scouts->head, error));
    CLI_TRY(cli_table_finish(&scouts->rows, error));
    fdiv_sample_set_head(scouts->rows.sample, scouts->head.sample);
    return FDIV_OK;
}

void cli_scouts_free(cli_scouts *scouts)
{
    cli_table_free(&scouts->head);
    cli_table_free(&scouts->rows);
    free(scouts->positions);
    *scouts = (cli_scouts){0};
}
