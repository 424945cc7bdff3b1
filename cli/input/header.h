/* Where a table starts in a file of text, and what its columns are called. */
#ifndef CLI_INPUT_HEADER_H
#define CLI_INPUT_HEADER_H

#include "input/format.h"
#include "input/head.h"
#include "input/table.h"

/* Gives the table its columns. The records from `*first_row` on are data. `span` is what the head
 * was read from. */
fdiv_status cli_find_header(const cli_head *head, cli_span span, const cli_format *format,
                            cli_table *table, size_t *first_row, fdiv_error *error);

/* Whether the column is mostly numbers, dates or truth values, from record `first` on. */
bool cli_holds_values(const cli_head *head, size_t first, size_t column);

#endif
