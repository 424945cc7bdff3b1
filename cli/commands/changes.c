#include "command.h"

#include "output.h"

enum { OUTPUT, CSV };

static fdiv_status run(cli_call *call)
{
    CLI_TRY(cli_output_prepare(call, call->flags[OUTPUT], call->flags[CSV]));
    CLI_TRY(cli_load(call, NULL));
    CLI_TRY(fdiv_change_points(call->samples[0], call->options, &call->result, &call->error));
    return cli_output_result(call, call->flags[OUTPUT]);
}

const cli_command cli_changes_command = {
    .name = "changes",
    .usage = "FILE",
    .summary = "the points at which one table's distribution changed, with no reference",
    .uses = "changes",
    .least_files = 1,
    .most_files = 1,
    .flags = {[OUTPUT] = {"output", 'o', "FILE",
                          "also write the segments as one HTML page, or to a .json or .csv file"},
              [CSV] = {"csv", 0, NULL, "print a row for each segment, as CSV"}},
    .run = run,
};
