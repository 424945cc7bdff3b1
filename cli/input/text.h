/* Reading a table of text, one batch of rows after another. */
#ifndef CLI_INPUT_TEXT_H
#define CLI_INPUT_TEXT_H

#include "input/format.h"
#include "input/head.h"
#include "input/table.h"

/* Closed when zeroed. */
typedef struct {
    cli_lines lines;
    cli_record record;
    cli_table *table;
    struct cli_text_column *columns;
    double *tile, *row; /* the latest rows, and among them the one being read */
    size_t capacity, expected_rows;
    size_t expected_line; /* of the next row, if no line is skipped */
    cli_hash comments;
    bool has_ordinary_rows; /* with plain numbers in them */
    size_t gap;             /* empty lines since the last row */
    bool gaps_are_missing;
    size_t empty_rows;  /* skipped, or taken as missing */
    size_t total_line;  /* of the first row that starts with "Total" or the like */
    size_t rows_before; /* in earlier batches */
    bool is_done;
} cli_text;

/* Finds the file's layout, and gives the table its columns. Close it even if this fails. */
fdiv_status cli_text_open(cli_text *text, cli_source *source, const cli_format *format,
                          cli_table *table);
void cli_text_close(cli_text *text);

/* Adds the rows of up to `lines` more lines to the table, and sets `is_done` at the end. */
fdiv_status cli_text_read(cli_text *text, size_t lines);

/* Whether the table has rows, and none that may yet turn out to be the file's totals. */
bool cli_text_has_batch(const cli_text *text);

/* Empties the table for the next rows. */
void cli_text_next_batch(cli_text *text);

#endif
