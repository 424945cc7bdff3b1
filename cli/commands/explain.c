#include "command.h"

#include "output.h"

enum { OUTPUT };

static fdiv_status run(cli_call *call)
{
    const char *output = call->flags[OUTPUT];
    if (output && cli_has_ending(output, ".csv"))
        return CLI_FAIL(&call->error,
                        "an explanation is written as a page or as .json, not as .csv");
    CLI_TRY(cli_output_prepare(call, output, false));
    CLI_TRY(cli_load(call, "explain"));
    CLI_TRY(fdiv_explain(call->samples[0], call->samples[1], call->options, &call->result,
                         &call->error));
    return cli_output_result(call, output);
}

const cli_command cli_explain_command = {
    .name = "explain",
    .usage = "CURRENT REFERENCE",
    .summary = "which columns caused a change, in which rows, and whether it matters",
    .uses = "explain",
    .least_files = 1,
    .most_files = 2,
    .flags = {[OUTPUT] = {"output", 'o', "FILE",
                          "also write the explanation as one HTML page, or to a .json file"}},
    .run = run,
};
