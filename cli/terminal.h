/* What goes to stderr: messages, and a progress bar. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "command.h"

/* Prints "heading: message", with each `option` spelt as it is typed. `command` may be NULL. */
void cli_say(const cli_command *command, const char *heading, const char *message);

/* The function that draws the bar, or NULL if stderr is not a terminal. */
fdiv_progress *cli_progress_start(void);
void cli_progress_clear(void);

#endif
