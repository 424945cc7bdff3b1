#include "command.h"

#include "output.h"

#include <string.h>

enum { OUTPUT, CSV, NO_JOINT, TRAINING };

static int exit_status_of(const fdiv_result *gate)
{
    enum { EXIT_PASSED = 0, EXIT_FAILED = 1, EXIT_UNDECIDED = 3 };
    const char *status = fdiv_result_text(fdiv_result_get(gate, "status"));
    return !status || strcmp(status, "passed") == 0 ? EXIT_PASSED
           : strcmp(status, "failed") == 0          ? EXIT_FAILED
                                                    : EXIT_UNDECIDED;
}

/* The training file counts as the last of the call's, and all rows are held. */
static fdiv_status report_with_training(cli_call *call)
{
    fdiv_sample *training[2] = {0};
    CLI_TRY(cli_prepare_inputs(call));
    const fdiv_source *last = &call->sources[call->file_count - 1];
    CLI_TRY(fdiv_read_sources(NULL, call->sources, call->file_count > 2 ? call->sources + 1 : NULL,
                              call->options, call->samples, &call->error));
    CLI_TRY(fdiv_read_sources(NULL, last, NULL, call->options, training, &call->error));
    fdiv_status status = fdiv_report_synthetic(call->samples[0], call->samples[1], training[0],
                                               call->options, &call->result, &call->error);
    fdiv_sample_free(training[0]);
    return status;
}

static fdiv_status report(cli_call *call)
{
    CLI_TRY(cli_load(call, "report"));
    return fdiv_report(call->samples[0], call->samples[1], call->options, &call->result,
                       &call->error);
}

static fdiv_status run(cli_call *call)
{
    const char *output = call->flags[OUTPUT];
    CLI_TRY(cli_output_prepare(call, output, call->flags[CSV]));
    if (call->flags[NO_JOINT])
        CLI_TRY(fdiv_options_set(call->options, "joint", "false", &call->error));
    CLI_TRY(call->flags[TRAINING] ? report_with_training(call) : report(call));
    call->exit_status = exit_status_of(fdiv_result_get(call->result, "gate"));
    return cli_output_result(call, output);
}

const cli_command cli_report_command = {
    .name = "report",
    .usage = "CURRENT REFERENCE",
    .summary = "whether the current table differs from the reference, by how much (js), and where",
    .uses = "report",
    .least_files = 1,
    .most_files = 2,
    .flags = {[OUTPUT] = {"output", 'o', "FILE",
                          "also write the report as one HTML page, or to a .json or .csv file"},
              [CSV] = {"csv", 0, NULL, "print a row for each column, as CSV"},
              [NO_JOINT] = {"no-joint", 0, NULL, "look at each column alone, which is much faster"},
              [TRAINING] = {"training", 0, "FILE",
                            "the rows that the current table's generator was trained on: look for "
                            "copies of them, against a reference that it never saw"}},
    .names_input = {[TRAINING] = true},
    .run = run,
};
