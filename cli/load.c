#include "command.h"

#include "input/file.h"
#include "terminal.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

static void say_notes(const cli_call *call, const cli_table *table)
{
    for (size_t at = 0; !call->quiet && at < table->notes.size;
         at += strlen(table->notes.data + at) + 1)
        cli_say(call->command, "note", table->notes.data + at);
}

static fdiv_status take_directions(cli_call *call, const cli_table *table)
{
    if (table->rows == 0)
        return CLI_FAIL(&call->error, "%s has no directions", table->label);
    if (!(call->directions = calloc(table->rows * table->width + 1, sizeof(double))))
        return CLI_NO_MEMORY(&call->error);
    for (size_t i = 0; i < table->rows; i++)
        for (size_t j = 0; j < table->width; j++)
            if (!isfinite(call->directions[i * table->width + j] = cli_table_number(table, i, j)))
                return CLI_FAIL(&call->error, "%s, direction %zu: entry %zu is not a finite number",
                                table->label, i + 1, j + 1);
    fdiv_options_set_directions(call->options, call->directions, table->rows, table->width);
    return FDIV_OK;
}

static fdiv_status load_directions(cli_call *call)
{
    cli_table table = {0};
    cli_reading reading = {.format = &(cli_format){0}, .error = &call->error};
    fdiv_status status = cli_read_file(&table, call->directions_file, reading);
    if (status == FDIV_OK)
        status = take_directions(call, &table);
    say_notes(call, &table);
    cli_table_free(&table);
    return status;
}

/* The second file is read beside the first, and given up once that has failed. */
typedef struct {
    cli_call *call;
    atomic_bool is_given_up;
    fdiv_status status;
    fdiv_error error;
} second_file;

static int check_given_up(void *context, const char *stage, double done)
{
    (void)stage;
    (void)done;
    return ((second_file *)context)->is_given_up;
}

static void *read_second(void *context)
{
    second_file *second = context;
    cli_call *call = second->call;
    second->status =
        cli_read_file(&call->tables[1], call->files[1],
                      (cli_reading){&call->format, check_given_up, second, &second->error});
    return NULL;
}

static fdiv_status read_files(cli_call *call)
{
    cli_reading reading = {&call->format, call->progress, NULL, &call->error};
    second_file second = {.call = call};
    pthread_t thread;
    /* Standard input may wait for ever, so it never holds up an error in the first file. */
    bool is_beside = call->file_count > 1 && !call->has_one_thread &&
                     strcmp(call->files[1], "-") != 0 &&
                     pthread_create(&thread, NULL, read_second, &second) == 0;
    fdiv_status status = cli_read_file(&call->tables[0], call->files[0], reading);
    second.is_given_up = status != FDIV_OK;
    if (is_beside)
        pthread_join(thread, NULL);
    if (status != FDIV_OK || call->file_count == 1)
        return status;
    if (!is_beside)
        return cli_read_file(&call->tables[1], call->files[1], reading);
    call->error = second.error;
    return second.status;
}

fdiv_status cli_load(cli_call *call)
{
    size_t from_stdin = call->directions_file && strcmp(call->directions_file, "-") == 0;
    for (size_t i = 0; i < call->file_count; i++)
        from_stdin += strcmp(call->files[i], "-") == 0;
    if (from_stdin > 1)
        return CLI_FAIL(&call->error, "only one file can be -, the standard input");
    CLI_TRY(call->directions_file ? load_directions(call) : FDIV_OK);
    CLI_TRY(read_files(call));
    for (size_t i = 0; i < CLI_COUNT(call->tables); i++)
        say_notes(call, &call->tables[i]);
    return FDIV_OK;
}
