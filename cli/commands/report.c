#include "command.h"

#include "output.h"

#include <string.h>

enum { OUTPUT, CSV, NO_JOINT };

static int exit_status_of(const fdiv_result *gate)
{
    enum { EXIT_PASSED = 0, EXIT_FAILED = 1, EXIT_UNDECIDED = 3 };
    const char *status = fdiv_result_text(fdiv_result_get(gate, "status"));
    return !status || strcmp(status, "passed") == 0 ? EXIT_PASSED
           : strcmp(status, "failed") == 0          ? EXIT_FAILED
                                                    : EXIT_UNDECIDED;
}

static fdiv_status run(cli_call *call)
{
    const char *output = call->flags[OUTPUT];
    CLI_TRY(cli_output_prepare(call, output, call->flags[CSV]));
    if (call->flags[NO_JOINT])
        CLI_TRY(fdiv_options_set(call->options, "joint", "false", &call->error));
    CLI_TRY(cli_load(call, "report"));
    CLI_TRY(fdiv_report(call->samples[0], call->samples[1], call->options, &call->result,
                        &call->error));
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
              [NO_JOINT] = {"no-joint", 0, NULL,
                            "look at each column alone, which is much faster"}},
    .run = run,
};
