/* Which delimiter and which decimal mark a file of text has. */
#ifndef CLI_INPUT_DIALECT_H
#define CLI_INPUT_DIALECT_H

#include "input/format.h"
#include "input/head.h"

/* Reads the head under the delimiter that fits it best. Free the head even if this fails. */
fdiv_status cli_find_delimiter(cli_span span, const cli_format *format, cli_hash comments,
                               cli_head *head, fdiv_error *error);

/* From the records from `first` on; 0 if nothing shows it. Fails if that leaves numbers in doubt.
 */
fdiv_status cli_find_decimal(const cli_head *head, size_t first, const char *label, char *mark,
                             fdiv_error *error);

#endif
