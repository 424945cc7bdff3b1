/* Writing a file whole or not at all, and never over an input. "-" is standard output. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "command.h"

/* Before long work: refuses a path that is one of the call's inputs, or that cannot be written. */
fdiv_status cli_output_check(cli_call *call, const char *path);

/* Whether two paths lead to one file, which need not exist yet. */
bool cli_same_output(const char *path, const char *other);

/* Whether the path ends in the likes of ".json", in any case. */
bool cli_has_ending(const char *path, const char *ending);

fdiv_status cli_output_write(cli_call *call, const char *path, fdiv_file_writer *writer,
                             const void *context);

/* Writes call->result in the given form. */
fdiv_status cli_output_render(cli_call *call, const char *path, fdiv_form form);

/* As JSON or CSV if the path ends so, and otherwise as a page. */
fdiv_status cli_output_by_ending(cli_call *call, const char *path);

/* For a command with `-o` and `--csv`; `output` may be NULL. The first checks them before long
 * work. The second writes the file, and prints the result unless the file is standard output. */
fdiv_status cli_output_prepare(cli_call *call, const char *output, bool csv);
fdiv_status cli_output_result(cli_call *call, const char *output);

#endif
