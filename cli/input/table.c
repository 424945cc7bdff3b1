#include "input/table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 4096 };

static fdiv_status add_line(cli_table *table, char *line, fdiv_error *error)
{
    bool is_first = table->width == 0, is_header = false;
    if (is_first)
        table->delimiter = strchr(line, ';') ? ';' : strchr(line, '\t') ? '\t' : ',';
    for (size_t j = 0; line && j < (is_first ? MOST_COLUMNS : table->width); j++) {
        char *field = strsep(&line, (char[]){table->delimiter, '\0'}), *end = NULL;
        cli_column *column = &table->columns[j];
        double number = strtod(field, &end);
        table->width += is_first;
        is_header |= is_first && j == 0 && end == field;
        if (is_header) {
            field += *field == '"';
            column->name = strndup(field, strcspn(field, "\"\r\n"));
            continue;
        }
        double *cells = table->rows & (table->rows - 1)
                            ? column->cells
                            : realloc(column->cells, (2 * table->rows + 1) * sizeof *cells);
        if (!cells)
            return CLI_NO_MEMORY(error);
        column->cells = cells;
        cells[table->rows] = end == field ? NAN : number;
    }
    table->rows += !is_header;
    return FDIV_OK;
}

fdiv_status cli_table_read(cli_table *table, const char *path, fdiv_error *error)
{
    table->label = path;
    if (!(table->columns = calloc(MOST_COLUMNS, sizeof *table->columns)))
        return CLI_NO_MEMORY(error);
    FILE *file = fopen(path, "r");
    if (!file)
        return CLI_FAIL(error, "%s: %s", path, strerror(errno));
    fdiv_status status = FDIV_OK;
    char *line = NULL;
    for (size_t size = 0; status == FDIV_OK && getline(&line, &size, file) > 0;)
        status = add_line(table, line, error);
    free(line);
    (void)fclose(file);
    CLI_TRY(status);
    if (!(table->sample = fdiv_sample_new(table->rows, path)))
        return CLI_NO_MEMORY(error);
    for (const cli_column *c = table->columns; c < table->columns + table->width; c++)
        CLI_TRY(fdiv_sample_add_numbers(table->sample, c->name, FDIV_FLOAT64, c->cells,
                                        sizeof(double), error));
    return FDIV_OK;
}

void cli_table_free(cli_table *table)
{
    fdiv_sample_free(table->sample);
    for (size_t j = 0; j < table->width; j++) {
        free(table->columns[j].name);
        free(table->columns[j].cells);
    }
    free(table->columns);
    *table = (cli_table){0};
}
