#include "command.h"

#include "output.h"

#include <string.h>

enum { OUTPUT };

static fdiv_status run(cli_call *call)
{
    const char *output = call->flags[OUTPUT];
    bool takes_stdout = output && strcmp(output, "-") == 0;
    if (takes_stdout && call->json)
        return CLI_FAIL(&call->error, "only one of `json` and the page can go to standard output");
    if (output)
        CLI_TRY(cli_output_check(call, output));
    CLI_TRY(cli_load(call, "explain"));
    CLI_TRY(fdiv_explain(call->samples[0], call->samples[1], call->options, &call->result,
                         &call->error));
    if (output)
        CLI_TRY(cli_output_render(call, output,
                                  cli_has_ending(output, ".json") ? FDIV_AS_JSON : FDIV_AS_HTML));
    return takes_stdout ? FDIV_OK : cli_print(call);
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
