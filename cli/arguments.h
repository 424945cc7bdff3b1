/* The options of a command: its own, those that all commands share, and the library's. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"

enum { CLI_LONGEST_NAME = 32 };

/* Fills the call from what follows the command's name, which is argv[0]. */
fdiv_status cli_parse_arguments(cli_call *call, int argc, char **argv);

void cli_print_help(const cli_command *command);

/* If there is an option of this name, writes it with hyphens, as help shows it. */
bool cli_spell_option(const cli_command *command, const char *name, size_t length,
                      char typed[CLI_LONGEST_NAME]);

#endif
