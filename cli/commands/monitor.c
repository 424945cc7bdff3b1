#include "command.h"

#include "output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { REFERENCE, STATE, OUTPUT, CSV };
enum { EXIT_ALARM = 1 };

/* What a run holds until it ends. */
typedef struct {
    char **files; /* the call's, and then the reference */
    fdiv_sample **samples;
    fdiv_monitored data;
    fdiv_monitor_state *state;
    cli_buffer stored;
    int lock;
} monitoring;

static fdiv_status read_tables(cli_call *call, monitoring *self)
{
    size_t count = call->file_count;
    self->files = calloc(count + 1, sizeof *self->files);
    self->samples = calloc(count + 2, sizeof(fdiv_sample *));
    if (!self->files || !self->samples)
        return CLI_NO_MEMORY(&call->error);
    call->files = memcpy(self->files, call->files, count * sizeof *call->files);
    if (call->flags[REFERENCE])
        call->files[call->file_count++] = (char *)call->flags[REFERENCE];
    CLI_TRY(cli_output_prepare(call, call->flags[OUTPUT], call->flags[CSV]));
    const char *state = call->flags[STATE];
    if (state && (cli_same_output(state, "-") ||
                  (call->flags[OUTPUT] && cli_same_output(state, call->flags[OUTPUT]))))
        return CLI_FAIL(&call->error, "`state` must name a file of its own");
    CLI_TRY(state ? cli_output_check(call, state) : FDIV_OK);
    CLI_TRY(cli_prepare_inputs(call));
    for (size_t i = 0; i < call->file_count; i++)
        CLI_TRY(fdiv_read_sources(NULL, &call->sources[i], NULL, call->options, &self->samples[i],
                                  &call->error));
    self->data = (fdiv_monitored){(const fdiv_sample *const *)self->samples, count,
                                  .reference = self->samples[count]};
    return FDIV_OK;
}

/* Leaves the state NULL if there is no such file. */
static fdiv_status load_state(cli_call *call, const char *path, monitoring *self)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno == ENOENT
                   ? FDIV_OK
                   : CLI_FAIL(&call->error, "cannot read %.400s: %s", path, strerror(errno));
    char part[65536];
    bool has_room = true;
    for (size_t size = 0; has_room && (size = fread(part, 1, sizeof part, file)) > 0;)
        has_room = cli_buffer_add(&self->stored, part, size);
    int cause = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (!has_room)
        return CLI_NO_MEMORY(&call->error);
    if (cause)
        return CLI_FAIL(&call->error, "cannot read %.400s: %s", path, strerror(cause));
    return fdiv_monitor_load(self->stored.data, self->stored.size, path, &self->state,
                             &call->error);
}

static fdiv_status save_state(cli_call *call, const char *path, const monitoring *self)
{
    char *bytes = NULL;
    size_t size = 0;
    CLI_TRY(fdiv_monitor_store(self->state, &bytes, &size, &call->error));
    int cause = fdiv_write_file(path, bytes, size);
    fdiv_text_free(bytes);
    return cause ? CLI_FAIL(&call->error, "cannot write %.400s: %s", path, strerror(cause))
                 : FDIV_OK;
}

/* The state is saved before anything is shown: a run that is killed between the two, and then
 * repeated, finds its windows there and gives their verdict. */
static fdiv_status update_state(cli_call *call, const char *path, monitoring *self)
{
    int cause = fdiv_lock_file(path, &self->lock);
    if (cause) {
        self->lock = -1;
        return CLI_FAIL(&call->error, "cannot lock %.400s: %s", path, strerror(cause));
    }
    CLI_TRY(load_state(call, path, self));
    if (!self->state && !self->data.reference)
        return CLI_FAIL(&call->error, "there is no state %.400s yet, so `reference` is needed",
                        path);
    if (!self->state)
        CLI_TRY(fdiv_monitor_start(&self->data, call->options, &self->state, &call->error));
    CLI_TRY(
        fdiv_monitor_update(self->state, &self->data, call->options, &call->result, &call->error));
    return save_state(call, path, self);
}

static fdiv_status monitor(cli_call *call, monitoring *self)
{
    const char *state = call->flags[STATE], *output = call->flags[OUTPUT];
    if (!state && !call->flags[REFERENCE])
        return CLI_FAIL(&call->error, "`reference` must name the table to compare with");
    CLI_TRY(read_tables(call, self));
    CLI_TRY(state ? update_state(call, state, self)
                  : fdiv_monitor(&self->data, call->options, &call->result, &call->error));
    call->exit_status = fdiv_result_number(fdiv_result_get(call->result, "alarm")) ? EXIT_ALARM : 0;
    if (!state || (self->data.count > 0 && !output))
        return cli_output_result(call, output);
    /* The file shows the state's latest windows, and so does a run without data. */
    if (self->data.count > 0 && strcmp(output, "-") != 0)
        CLI_TRY(cli_print(call));
    fdiv_result_free(call->result);
    CLI_TRY(fdiv_monitor_describe(self->state, &call->result, &call->error));
    return self->data.count > 0 ? cli_output_by_ending(call, output)
                                : cli_output_result(call, output);
}

static fdiv_status run(cli_call *call)
{
    monitoring self = {.lock = -1};
    fdiv_status status = monitor(call, &self);
    if (self.lock >= 0)
        fdiv_unlock_file(self.lock);
    for (size_t i = 0; self.samples && i < call->file_count; i++)
        fdiv_sample_free(self.samples[i]);
    fdiv_monitor_free(self.state);
    free(self.stored.data);
    free(self.samples);
    free(self.files);
    return status;
}

const cli_command cli_monitor_command = {
    .name = "monitor",
    .usage = "FILE... --reference REFERENCE",
    .summary =
        "drift over time: each window against the reference, with alarms that are seldom false",
    .uses = "monitor",
    .least_files = 0,
    .most_files = SIZE_MAX,
    .flags = {[REFERENCE] = {"reference", 'r', "FILE", "the table or profile to compare with"},
              [STATE] = {"state", 0, "FILE",
                         "keep the reference and the evidence in this file, from run to run"},
              [OUTPUT] = {"output", 'o', "FILE",
                          "also write the windows as one HTML page, or to a .json or .csv file"},
              [CSV] = {"csv", 0, NULL, "print a row for each window, as CSV"}},
    .run = run,
};
