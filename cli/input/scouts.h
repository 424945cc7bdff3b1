/* Gathering a table's head and its scouts, a nested stratified sample by position, as its batches
 * go by. The length of a file is known only at its end, so the scouts are thinned as it grows. */
#ifndef CLI_INPUT_SCOUTS_H
#define CLI_INPUT_SCOUTS_H

#include "input/table.h"

/* Empty when zeroed. */
typedef struct {
    cli_table head, rows;
    uint64_t *positions; /* of `rows` in the whole table */
    uint64_t seen;
} cli_scouts;

/* `context` is a cli_scouts, so that this can take a file's batches. */
fdiv_status cli_scouts_take(void *context, cli_table *batch, fdiv_error *error);

/* Makes `rows.sample`, for fdiv_profile_start. */
fdiv_status cli_scouts_finish(cli_scouts *scouts, fdiv_error *error);
void cli_scouts_free(cli_scouts *scouts);

#endif
