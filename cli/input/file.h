/* Reading an input file of any kind, in batches. */
#ifndef CLI_INPUT_FILE_H
#define CLI_INPUT_FILE_H

#include "input/table.h"
#include "paths.h"

fdiv_status cli_read_file(const char *path, cli_table table);

/* The same for a file that is open, which it closes. `member` may be NULL. Set `label` too. */
fdiv_status cli_read_descriptor(int descriptor, const char *member, cli_table table);

#endif
