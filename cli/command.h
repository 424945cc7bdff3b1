/* What a command is, and what it can ask for. Each has a file in commands/. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "input/table.h"

enum { CLI_MOST_FLAGS = 8 };

/* An option of the command line's own, beside those of the library. */
typedef struct {
    const char *name;
    char letter;        /* its short form, or 0 */
    const char *values; /* what it takes, such as "FILE"; NULL for nothing */
    const char *help;
} cli_flag;

typedef struct cli_call cli_call;

typedef struct {
    const char *name;
    const char *usage; /* what follows the name: "CURRENT REFERENCE" */
    const char *summary;
    const char *uses; /* help lists the library's options for these jobs and methods */
    size_t least_files, most_files;
    cli_flag flags[CLI_MOST_FLAGS];
    bool names_input[CLI_MOST_FLAGS]; /* such a flag's file, if given, follows the call's others */
    fdiv_status (*run)(cli_call *call); /* on failure, it fills call->error */
} cli_command;

/* One run of a command. All that it holds is freed after the command returns. */
struct cli_call {
    const cli_command *command;
    char **files;
    char **listed_files; /* what `files` starts as, to be freed */
    size_t file_count;
    const char *flags[CLI_MOST_FLAGS]; /* as in the command: NULL if not given, or else the value */
    fdiv_options *options;
    bool json, csv, quiet, help, frontier;
    size_t threads;          /* 0 if not given */
    const char *method;      /* NULL if none is given */
    fdiv_progress *progress; /* NULL if none is shown */
    cli_format format;
    const char *directions_file;
    cli_buffer directions, direction_notes;
    struct cli_file *inputs;
    fdiv_source *sources; /* one for each file */
    fdiv_sample *samples[2];
    bool has_names; /* in a file that cli_load read */
    fdiv_result *result;
    fdiv_error error;
    int exit_status; /* of a command that ran to its end */
};

extern const cli_command cli_estimate_command, cli_test_command, cli_report_command,
    cli_explain_command, cli_monitor_command, cli_changes_command, cli_mi_command,
    cli_transport_command, cli_profile_command;

/* Makes call->sources, and reads the directions. cli_load does it too. */
fdiv_status cli_prepare_inputs(cli_call *call);

/* Reads the one or two files into call->samples, for a job as fdiv_read_sources names it. Of one
 * file, the second sample is NULL, which two-sample jobs take together with the option `by`. */
fdiv_status cli_load(cli_call *call, const char *job);

/* Prints call->result: as text, JSON or CSV to stdout, and its notes to stderr. */
fdiv_status cli_print(cli_call *call);

#endif
