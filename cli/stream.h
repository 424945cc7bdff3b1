/* Profiling files in bounded memory: one pass fixes the frame, and another counts. The library
 * makes the decisions (see Streaming in fdiv.h). python/fdiv/dask.py has the same two passes, and
 * stays apart because it builds a task graph for other machines, where this reads a file in order.
 */
#ifndef CLI_STREAM_H
#define CLI_STREAM_H

#include "command.h"
#include "input/file.h"
#include "input/scouts.h"

/* Reads one of the call's files, as often as is needed: a pipe is first copied to a temporary file.
 */
fdiv_status cli_read_again(cli_call *call, size_t file, cli_table *table,
                           cli_read_settings settings);

/* Adds a file's rows to the scouts. If it is a stored profile, `stored` gets it instead. */
fdiv_status cli_scout_file(cli_call *call, size_t file, cli_scouts *scouts, fdiv_sample **stored);

/* Replaces the profile with one that also has the file's rows, or its counts. */
fdiv_status cli_count_file(cli_call *call, size_t file, fdiv_sample **profile);

/* Replaces each of the two tables that is not a profile yet with its profile. */
fdiv_status cli_stream_pair(cli_call *call);

#endif
