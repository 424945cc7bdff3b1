#include "output.h"
#include "stream.h"

enum { OUTPUT, LIKE };

/* The frame of --like, or of a stored profile among the files, or else one that suits them all. */
static fdiv_status start(cli_call *call, cli_scouts *scouts, fdiv_sample **profile)
{
    cli_table *like = &call->tables[1];
    if (call->flags[LIKE]) {
        CLI_TRY(cli_read_file(
            like, call->flags[LIKE],
            (cli_read_settings){.format = &call->format, .error = &call->error, .most_cells = 1}));
        if (!like->is_profile)
            return CLI_FAIL(&call->error, "`like` takes a profile, and %s is not one", like->label);
    }
    for (size_t file = 0; !like->sample && file < call->file_count; file++)
        CLI_TRY(cli_scout_file(call, file, scouts, &like->sample));
    CLI_TRY(like->sample ? FDIV_OK : cli_scouts_finish(scouts, &call->error));
    return fdiv_profile_start(like->sample ? like->sample : scouts->rows.sample, NULL,
                              call->options, profile, &call->error);
}

static void write_bytes(FILE *out, const void *context)
{
    const cli_buffer *stored = context;
    (void)fwrite(stored->data, 1, stored->size, out);
}

static fdiv_status save(cli_call *call, const fdiv_sample *profile, const char *path)
{
    cli_buffer stored = {0};
    CLI_TRY(fdiv_profile_store(profile, &stored.data, &stored.size, &call->error));
    fdiv_status status = cli_output_write(call, path, write_bytes, &stored);
    fdiv_text_free(stored.data);
    return status;
}

static fdiv_status run(cli_call *call)
{
    const char *path = call->flags[OUTPUT];
    fdiv_sample **profile = &call->tables[0].sample;
    CLI_TRY(path ? cli_output_check(call, path) : FDIV_OK);
    if (path && call->flags[LIKE] && cli_same_output(path, call->flags[LIKE]))
        return CLI_FAIL(&call->error, "%s is an input, so it is not written over", path);
    CLI_TRY(cli_prepare_inputs(call));
    cli_scouts scouts = {0};
    fdiv_status status = start(call, &scouts, profile);
    cli_scouts_free(&scouts);
    CLI_TRY(status);
    for (size_t file = 0; file < call->file_count; file++)
        CLI_TRY(cli_count_file(call, file, profile));
    CLI_TRY(path ? save(call, *profile, path) : FDIV_OK);
    CLI_TRY(fdiv_profile_describe(*profile, &call->result, &call->error));
    return path && strcmp(path, "-") == 0 ? FDIV_OK : cli_print(call);
}

const cli_command cli_profile_command = {
    .name = "profile",
    .usage = "FILE... -o reference.fdiv",
    .summary =
        "a small summary of tables of any length, to compare in their place; merges profiles",
    .uses = "profile",
    .least_files = 1,
    .most_files = SIZE_MAX,
    .flags = {[OUTPUT] = {"output", 'o', "FILE",
                          "where to save the profile; without it, it is only described"},
              [LIKE] = {"like", 0, "PROFILE",
                        "use this profile's frame, so that the two can be merged or compared"}},
    .run = run,
};
