#include "output.h"

#include <string.h>

enum { OUTPUT };

static fdiv_status run(cli_call *call)
{
    const char *picture = call->flags[OUTPUT];
    CLI_TRY(picture ? cli_output_check(call, picture) : FDIV_OK);
    if (picture && !call->frontier)
        CLI_TRY(fdiv_options_set(call->options, "curve", "true", &call->error));
    /* The other methods would get only a row sample of a large file, so its rows are held. */
    bool by_ranks =
        call->method && (strcmp(call->method, "rank") == 0 || strcmp(call->method, "sliced") == 0);
    CLI_TRY(cli_load(call, by_ranks ? "estimate" : NULL));
    CLI_TRY(fdiv_estimate(call->samples[0], call->samples[1], call->options, &call->result,
                          &call->error));
    if (picture)
        CLI_TRY(cli_output_render(call, picture, FDIV_AS_SVG));
    return picture && strcmp(picture, "-") == 0 ? FDIV_OK : cli_print(call);
}

const cli_command cli_estimate_command = {
    .name = "estimate",
    .usage = "CURRENT REFERENCE",
    .summary = "how different the current sample is from the reference, with an interval",
    .uses = "auto rank sliced neural",
    .least_files = 1,
    .most_files = 2,
    .flags = {[OUTPUT] = {"output", 'o', "FILE",
                          "draw the curve, or with --frontier the frontier, as SVG"}},
    .run = run,
};
