#include "command.h"

static fdiv_status run(cli_call *call)
{
    CLI_TRY(cli_load(call));
    CLI_TRY(fdiv_estimate(call->tables[0].sample, call->tables[1].sample, call->options,
                          &call->result, &call->error));
    return cli_print(call);
}

const cli_command cli_estimate_command = {
    .name = "estimate",
    .usage = "P Q",
    .summary = "how different the sample P is from the reference Q, with an interval",
    .uses = "auto rank sliced neural",
    .least_files = 1,
    .most_files = 2,
    .run = run,
};
