#include "stream.h"

#include "terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_all(int from, int to)
{
    char buffer[1 << 16];
    ssize_t got = 0;
    while ((got = read(from, buffer, sizeof buffer)) > 0)
        for (ssize_t done = 0, wrote = 0; done < got; done += wrote)
            if ((wrote = write(to, buffer + done, (size_t)(got - done))) < 0)
                return false;
    return got == 0;
}

/* The copy has no name, so it is gone however the program ends. */
static fdiv_status spool(const char *path, int *copy, fdiv_error *error)
{
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/fdiv-XXXXXX", folder);
    int pipe = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    bool copied =
        pipe >= 0 && (*copy = mkstemp(name)) >= 0 && unlink(name) == 0 && copy_all(pipe, *copy);
    int cause = errno;
    close(pipe);
    return copied
               ? FDIV_OK
               : CLI_FAIL(
                     error,
                     "cannot copy %s to a temporary file in %s (set TMPDIR for another place): %s",
                     cli_label_of(path), folder, strerror(cause));
}

fdiv_status cli_read_again(cli_call *call, size_t file, cli_table *table,
                           cli_read_settings settings)
{
    const char *path = call->files[file];
    struct stat about;
    if (strcmp(path, "-") != 0 &&
        (stat(path, &about) != 0 || S_ISREG(about.st_mode) || S_ISDIR(about.st_mode)))
        return cli_read_file(table, path, settings);
    int *copy = &call->copies[file];
    CLI_TRY(*copy > 0 ? FDIV_OK : spool(path, copy, settings.error));
    table->label = cli_label_of(path);
    lseek(*copy, 0, SEEK_SET);
    return cli_read_descriptor(table, dup(*copy), NULL, settings);
}

static cli_read_settings in_batches(cli_call *call, cli_batch_handler *on_batch,
                                    void *batch_context)
{
    return (cli_read_settings){.format = &call->format,
                               .progress = call->progress,
                               .error = &call->error,
                               .on_batch = on_batch,
                               .batch_context = batch_context};
}

fdiv_status cli_scout_file(cli_call *call, size_t file, cli_scouts *scouts, fdiv_sample **stored)
{
    cli_table table = {0};
    fdiv_status status =
        cli_read_again(call, file, &table, in_batches(call, cli_scouts_take, scouts));
    if (status == FDIV_OK && table.is_profile) {
        *stored = table.sample;
        table.sample = NULL;
    }
    cli_table_free(&table);
    return status;
}

typedef struct {
    const fdiv_options *options;
    fdiv_sample **profile;
} counter;

static fdiv_status add(const counter *work, const fdiv_sample *more, fdiv_error *error)
{
    fdiv_sample *sum = NULL;
    CLI_TRY(fdiv_profile_add(*work->profile, more, work->options, &sum, error));
    fdiv_sample_free(*work->profile);
    *work->profile = sum;
    return FDIV_OK;
}

static fdiv_status count_batch(void *context, cli_table *batch, fdiv_error *error)
{
    CLI_TRY(cli_table_finish(batch, error));
    return add(context, batch->sample, error);
}

fdiv_status cli_count_file(cli_call *call, size_t file, fdiv_sample **profile)
{
    cli_table table = {0};
    counter work = {call->options, profile};
    cli_read_settings settings = in_batches(call, count_batch, &work);
    fdiv_options_set_progress(call->options, NULL, NULL); /* the reading shows it */
    fdiv_status status = call->copies[file] > 0
                             ? cli_read_again(call, file, &table, settings)
                             : cli_read_file(&table, call->files[file], settings);
    fdiv_options_set_progress(call->options, call->progress, NULL);
    if (status == FDIV_OK && table.is_profile)
        status = add(&work, table.sample, &call->error);
    cli_say_notes(call, &table);
    cli_table_free(&table);
    return status;
}

static fdiv_status start_pair(cli_call *call, cli_scouts scouts[2], fdiv_sample **empty)
{
    const fdiv_sample *p = call->tables[0].sample, *q = call->tables[1].sample;
    bool has_profile = p || q;
    for (size_t i = 0; !has_profile && i < 2; i++) {
        CLI_TRY(cli_scout_file(call, i, &scouts[i], &call->tables[i].sample));
        CLI_TRY(cli_scouts_finish(&scouts[i], &call->error));
    }
    return fdiv_profile_start_pair(has_profile ? p : scouts[0].rows.sample,
                                   has_profile ? q : scouts[1].rows.sample, call->options, empty,
                                   &call->error);
}

static fdiv_status count_pair(cli_call *call, const fdiv_sample *empty)
{
    for (size_t i = 0; i < 2; i++) {
        if (call->tables[i].sample)
            continue;
        CLI_TRY(fdiv_profile_start(empty, NULL, NULL, &call->tables[i].sample, &call->error));
        CLI_TRY(cli_count_file(call, i, &call->tables[i].sample));
    }
    return FDIV_OK;
}

fdiv_status cli_stream_pair(cli_call *call)
{
    cli_scouts scouts[2] = {0};
    fdiv_sample *empty = NULL;
    for (cli_table *table = call->tables; table < call->tables + 2; table++)
        if (!table->is_profile)
            cli_table_free(table);
    if (!call->quiet)
        cli_say(call->command, "note",
                "the input is large, so it is read in batches and compared as profiles; `hold` "
                "keeps all rows in memory instead");
    fdiv_status status = start_pair(call, scouts, &empty);
    cli_scouts_free(&scouts[0]);
    cli_scouts_free(&scouts[1]);
    if (status == FDIV_OK)
        status = count_pair(call, empty);
    fdiv_sample_free(empty);
    return status;
}
