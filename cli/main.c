#include "arguments.h"
#include "arrow/files.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_BAD_INPUT = 2 };

static const cli_command *const commands[] = {
    &cli_estimate_command, &cli_test_command,      &cli_report_command,
    &cli_explain_command,  &cli_monitor_command,   &cli_changes_command,
    &cli_mi_command,       &cli_transport_command, &cli_profile_command,
};

static void print_overview(FILE *out)
{
    (void)fprintf(out, "usage: fdiv COMMAND FILE... [options]\n\n");
    for (size_t i = 0; i < CLI_COUNT(commands); i++)
        (void)fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    (void)fprintf(out,
                  "\nA file is a table of text (CSV, TSV), .npy, .npz or a profile, and may be "
                  "compressed; - is standard input.\n"
                  "It may also be Parquet or Arrow IPC, or a folder of such files.\n"
                  "'fdiv COMMAND --help' lists a command's options.\n");
}

static fdiv_status run(cli_call *call, int argc, char **argv)
{
    for (size_t i = 0; i < CLI_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            call->command = commands[i];
    if (!call->command)
        return CLI_FAIL(&call->error, "there is no command '%s'; 'fdiv --help' lists them",
                        argv[1]);
    if (!(call->options = fdiv_options_new()))
        return CLI_NO_MEMORY(&call->error);
    CLI_TRY(cli_parse_arguments(call, argc - 1, argv + 1));
    if (call->help) {
        cli_print_help(call->command);
        return FDIV_OK;
    }
    CLI_TRY(cli_start_arrow(argv, call->files, call->file_count, call->threads, &call->error));
    call->progress = call->quiet ? NULL : cli_progress_start();
    fdiv_options_set_progress(call->options, call->progress, NULL);
    return call->command->run(call);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("fdiv %s\n", fdiv_version());
        return EXIT_SUCCESS;
    }
    cli_call call = {0};
    fdiv_status status = run(&call, argc, argv);
    cli_progress_clear();
    if (status != FDIV_OK)
        cli_say(call.command, "fdiv", call.error.message);
    fdiv_result_free(call.result);
    for (size_t i = 0; i < CLI_COUNT(call.samples); i++)
        fdiv_sample_free(call.samples[i]);
    free(call.format.missing.data);
    free(call.format.labels.data);
    free(call.directions.data);
    free(call.direction_notes.data);
    free(call.listed_files);
    free(call.inputs);
    free(call.sources);
    fdiv_options_free(call.options);
    return status != FDIV_OK ? EXIT_BAD_INPUT : call.exit_status;
}
