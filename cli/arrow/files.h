/* Parquet and Arrow IPC files, which Apache Arrow's own library reads.
 *
 * Arrow's C++ interface changes with each release, but pyarrow's interface and Arrow's C stream
 * interface do not. So the command links nothing of Arrow. Given such a file, it starts again
 * inside Python: loader.py loads the command as a shared library, and gives it batches without
 * copying them. */
#ifndef CLI_ARROW_FILES_H
#define CLI_ARROW_FILES_H

#include "fail.h"

/* Whether the path is such a file, by its content, or a folder. For -, the standard input, it
 * waits for the first bytes, and leaves them unread. */
bool cli_is_arrow(const char *path);

/* Before any input is read: if one of the files needs pyarrow, replaces the process with a Python
 * that runs the same `argv`. `threads` is 0 for one to each processor. */
fdiv_status cli_start_arrow(char **argv, char *const *files, size_t count, size_t threads,
                            fdiv_error *error);

/* Gives the pass the columns that it needs. Two paths may be read at once. */
fdiv_status cli_read_arrow(const char *path, fdiv_pass *pass, fdiv_error *error);

/* NULL until the command runs inside Python. */
extern fdiv_normaliser *cli_python_normaliser;

#endif
