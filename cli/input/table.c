#include "input/table.h"

#include "input/unicode.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>

void cli_table_free(cli_table *table)
{
    for (size_t j = 0; j < table->width; j++) {
        free(table->columns[j].name);
        free(table->columns[j].words.data);
        free(table->columns[j].word_cells.data);
        free(table->columns[j].remainders.data);
    }
    free(table->columns);
    free(table->cells.data);
    free(table->lines.data);
    free(table->notes.data);
}

fdiv_status cli_table_widen(cli_table *table, size_t more)
{
    if (more > FDIV_MOST_COLUMNS - table->width)
        return CLI_FAIL(table->error, "%s has more columns than the limit of %d", table->label,
                        FDIV_MOST_COLUMNS);
    cli_column *columns = realloc(table->columns, (table->width + more + 1) * sizeof *columns);
    if (!columns)
        return CLI_NO_MEMORY(table->error);
    memset(columns + table->width, 0, more * sizeof *columns);
    table->columns = columns;
    table->width += more;
    return FDIV_OK;
}

size_t cli_batch_rows(size_t width)
{
    return (size_t)fmax(0x1p15 / (double)(width + 1), fmin(256, (double)fdiv_head_rows(width)));
}

static bool put_word(cli_table *table, size_t j, cli_fields word, double *cell)
{
    cli_column *column = &table->columns[j];
    uint32_t length = (uint32_t)(word.end - word.at), hash = (uint32_t)j;
    for (uint32_t i = 0; i < length && i < 32; i++)
        hash = (hash + (unsigned char)word.at[i]) * 0x9e3779b1U;
    struct cli_word *known = &table->recent[(uint64_t)hash * CLI_REMEMBERED >> 32];
    if (known->column != j || known->length != length ||
        memcmp(column->words.data + known->start, word.at, length) != 0) {
        *known = (struct cli_word){j, column->words.size, length, column->word_count++};
        table->text_size += length;
        if (!cli_buffer_add_word(&column->words, word.at, word.end))
            return false;
    }
    *cell = fdiv_word(known->number);
    return true;
}

/* A whole number of over 64 bits stays exact as a word. */
bool cli_table_put(cli_table *table, size_t column, cli_fields field, double *cell)
{
    uint64_t size = 0;
    *cell = NAN;
    if (field.at == field.end)
        return true;
    if (!table->columns[column].numbers_ahead ||
        !cli_parse_number(field, table->decimal == ',' ? ',' : '.', cell))
        return put_word(table, column, field, cell);
    if (fabs(*cell) < 0x1p53 || !cli_parse_whole(field, &size))
        return true;
    return size > 0 ? cli_column_keep_whole(&table->columns[column], table->rows, size, *cell < 0)
                    : put_word(table, column, field, cell);
}

static bool pad_remainders(cli_column *column, size_t rows)
{
    while (column->remainders.size < rows * sizeof(float))
        if (!cli_buffer_add(&column->remainders, &(float){0}, sizeof(float)))
            return false;
    return true;
}

bool cli_column_keep_whole(cli_column *column, size_t row, uint64_t size, bool is_negative)
{
    _Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any whole number of 64 bits");
    float remainder = (float)((long double)size - (double)size);
    if (!pad_remainders(column, row + 1))
        return false;
    ((float *)(void *)column->remainders.data)[row] = is_negative ? -remainder : remainder;
    return true;
}

fdiv_status cli_table_note(cli_table *table, const char *format, ...)
{
    char note[sizeof table->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    return CLI_CHECK_MEMORY(cli_buffer_add(&table->notes, note, strlen(note) + 1), table->error);
}

void cli_table_cut(cli_table *table, size_t rows)
{
    table->lines.size = rows * sizeof(size_t);
    for (cli_column *column = table->columns; column < table->columns + table->width; column++)
        if (column->remainders.size > rows * sizeof(float))
            column->remainders.size = rows * sizeof(float);
    table->cells.size = (table->rows = rows) * table->width * sizeof(double);
}

/* The sample takes a column with words only as consecutive cells. */
static fdiv_status add_column(cli_table *table, size_t j, fdiv_sample *sample)
{
    cli_column *column = &table->columns[j];
    bool has_words = column->word_count > 0;
    double *cells =
        has_words ? cli_buffer_room(&column->word_cells, table->rows * sizeof *cells) : NULL;
    if ((has_words && (!cells || !cli_compose(&column->words.data, &column->words.size))) ||
        (column->name && !cli_compose(&column->name, &(size_t){strlen(column->name) + 1})) ||
        (column->remainders.size > 0 && !pad_remainders(column, table->rows)))
        return CLI_NO_MEMORY(table->error);
    for (size_t row = 0; cells && row < table->rows; row++)
        cells[row] = cli_table_number(table, row, j);
    CLI_TRY(cells ? fdiv_sample_add_cells(sample, column->name, FDIV_INFERRED, cells,
                                          column->words.data, column->words.size, table->error)
                  : fdiv_sample_add_numbers(sample, column->name, column->type,
                                            table->rows ? table->cells.data + column->start : NULL,
                                            (ptrdiff_t)column->stride, table->error));
    free(column->words.data);
    column->words = (cli_buffer){0};
    column->word_count = 0;
    return column->remainders.size > 0
               ? fdiv_sample_set_remainders(sample, (void *)column->remainders.data, table->error)
               : FDIV_OK;
}

static fdiv_status describe(cli_table *table, fdiv_sample *sample)
{
    for (size_t j = 0; j < table->width; j++)
        CLI_TRY(add_column(table, j, sample));
    const size_t *lines = (const void *)table->lines.data;
    for (size_t row = 0; lines && row < table->rows; row++)
        if (row == 0 || lines[row] != lines[row - 1] + 1)
            CLI_TRY(fdiv_sample_set_line(sample, row, lines[row], table->error));
    for (size_t at = 0; at < table->notes.size; at += strlen(table->notes.data + at) + 1)
        CLI_TRY(fdiv_sample_add_note(sample, table->notes.data + at, table->error));
    fdiv_sample_set_decimal(sample, table->decimal);
    if (table->has_doubtful_names)
        fdiv_sample_allow_renaming(sample);
    return table->chains ? fdiv_sample_set_chains(sample, table->chains, table->error) : FDIV_OK;
}

fdiv_status cli_table_send(cli_table *table)
{
    fdiv_sample *sample = fdiv_sample_new(table->rows, table->label);
    fdiv_status status = sample ? describe(table, sample) : CLI_NO_MEMORY(table->error);
    if (status == FDIV_OK)
        status = table->on_batch(table, sample);
    fdiv_sample_free(sample);
    memset(table->recent, 0, table->text_size ? sizeof table->recent : 0);
    table->rows_before += table->rows;
    cli_table_cut(table, table->text_size = 0);
    return status;
}
