#include "input/file.h"

#include "input/npy.h"
#include "input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

enum { BATCH_CELLS = 1 << 20 };

static fdiv_status show_progress(const cli_source *source, cli_reading reading)
{
    bool is_cancelled = reading.progress &&
                        reading.progress(reading.context, "reading", cli_source_share_read(source));
    return is_cancelled ? FDIV_CANCELLED : FDIV_OK;
}

/* Judges a table by the share that is read, so that one which cannot be held fails at once. */
static fdiv_status look_ahead(const cli_source *source, cli_table *table, cli_reading reading)
{
    const double margin = 1.5; /* later rows may be longer */
    double share = cli_source_share_read(source), rows = (double)table->rows;
    double expected = share > 0 ? fmax(rows / share / margin, rows) : rows;
    table->is_unread =
        reading.most_cells && expected * (double)table->width > (double)reading.most_cells;
    return table->is_unread ? FDIV_OK
                            : cli_table_check_size(table, expected, (double)table->width,
                                                   sizeof(double), source->error);
}

static fdiv_status read_text_batch(cli_text *text, cli_reading reading)
{
    cli_source *source = text->lines.source;
    CLI_TRY(cli_text_read(text, BATCH_CELLS / text->table->width + 1));
    if (!reading.take)
        CLI_TRY(text->is_done ? FDIV_OK : look_ahead(source, text->table, reading));
    else if (text->is_done && text->table->rows + text->rows_before == 0)
        return CLI_FAIL(source->error, "%s has no rows", text->table->label);
    else if (cli_text_has_batch(text)) {
        CLI_TRY(reading.take(reading.taker, text->table, source->error));
        cli_text_next_batch(text);
    }
    return show_progress(source, reading);
}

static fdiv_status read_text(cli_source *source, cli_table *table, cli_reading reading)
{
    cli_text text;
    table->is_batch = reading.take;
    fdiv_status status = cli_text_open(&text, source, reading.format, table);
    while (status == FDIV_OK && !text.is_done && !table->is_unread)
        status = read_text_batch(&text, reading);
    cli_text_close(&text);
    return status;
}

static fdiv_status read_array_batches(cli_source *source, cli_array array, cli_table *table,
                                      cli_reading reading)
{
    table->is_batch = true;
    for (size_t left = array.rows, most = BATCH_CELLS / (array.width + 1) + 1; left > 0;
         left -= array.rows) {
        cli_table batch = {.label = table->label};
        array.rows = left < most ? left : most;
        fdiv_status status = cli_npy_read_data(source, array, &batch);
        if (status == FDIV_OK)
            status = reading.take(reading.taker, &batch, source->error);
        cli_table_free(&batch);
        CLI_TRY(status);
        CLI_TRY(show_progress(source, reading));
    }
    return FDIV_OK;
}

/* An array that is stored by columns, or is one column of several, has no batches to read. */
static fdiv_status read_array(cli_source *source, cli_array array, bool is_member, cli_table *table,
                              cli_reading reading)
{
    bool has_batches = array.rows > 0 && (array.is_vector ? !is_member : !array.is_by_columns);
    if ((table->is_unread =
             has_batches && reading.most_cells && array.rows * array.width > reading.most_cells))
        return FDIV_OK;
    if (has_batches && reading.take) {
        CLI_TRY(read_array_batches(source, array, table, reading));
    } else {
        CLI_TRY(cli_table_check_size(
            table, (double)array.rows, (double)array.width,
            array.kind == 'f' && array.size <= 4 ? sizeof(float) : sizeof(double), source->error));
        CLI_TRY(cli_npy_read_data(source, array, table));
    }
    return cli_npy_read_end(source);
}

static fdiv_status read_profile(cli_source *source, cli_table *table)
{
    char block[1 << 16];
    cli_buffer stored = {0};
    fdiv_status status = FDIV_OK;
    for (size_t got = sizeof block; status == FDIV_OK && got == sizeof block;)
        if ((status = cli_source_read(source, block, sizeof block, &got)) == FDIV_OK &&
            !cli_buffer_add(&stored, block, got))
            status = CLI_NO_MEMORY(source->error);
    table->is_profile = true;
    if (status == FDIV_OK)
        status = fdiv_profile_load(stored.data, stored.size, table->label, &table->sample,
                                   source->error);
    free(stored.data);
    return status;
}

/* The members of an archive. Vectors of one length make a table together; nothing else does. */
typedef struct {
    char names[200];
    size_t count;
    bool all_vectors, is_ambiguous;
} member_list;

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    return length > 4 && strcmp(name + length - 4, ".npy") == 0 ? length - 4 : length;
}

static void list_member(member_list *members, const char *name)
{
    size_t used = strlen(members->names);
    (void)snprintf(members->names + used, sizeof members->names - used, "%s%.*s", used ? ", " : "",
                   (int)stem_length(name), name);
}

static fdiv_status read_member(cli_source *source, const char *name, member_list *members,
                               cli_table *table, cli_reading reading)
{
    bool is_first = members->count++ == 0;
    cli_array array = {0};
    if (strcmp(name, "[Content_Types].xml") == 0 || strncmp(name, "xl/", 3) == 0 ||
        strncmp(name, "docProps/", 9) == 0 || strcmp(name, "mimetype") == 0 ||
        strncmp(name, "_rels/", 6) == 0)
        return CLI_FAIL(source->error, "%s is a spreadsheet; save it as CSV", table->label);
    if (cli_is_npy(source) && !members->is_ambiguous)
        CLI_TRY(cli_npy_read_header(source, table, &array));
    members->all_vectors &= array.is_vector && (is_first || array.rows == table->rows);
    members->is_ambiguous |= !is_first && !members->all_vectors;
    if (members->is_ambiguous)
        return FDIV_OK;
    size_t size = strlen(table->label);
    if (memcmp(source->start, FDIV_PROFILE_MAGIC, sizeof source->start) == 0 ||
        (size > 5 && strcmp(table->label + size - 5, ".fdiv") == 0))
        return read_profile(source, table);
    if (!cli_is_npy(source))
        return read_text(source, table, reading);
    CLI_TRY(read_array(source, array, *name, table, reading));
    if (!array.is_vector || !*name)
        return FDIV_OK;
    table->has_doubtful_names = is_first;
    table->columns[table->width - 1].name = strndup(name, stem_length(name));
    return table->columns[table->width - 1].name ? FDIV_OK : CLI_NO_MEMORY(source->error);
}

static fdiv_status read_members(cli_source *source, const char *wanted, cli_table *table,
                                cli_reading reading)
{
    member_list members = {.all_vectors = true};
    while (!table->is_unread) {
        const char *name = NULL;
        CLI_TRY(cli_source_next(source, &name));
        if (!name)
            break;
        list_member(&members, name);
        if (!wanted || strcmp(wanted, name) == 0 ||
            (strlen(wanted) == stem_length(name) && strncmp(wanted, name, strlen(wanted)) == 0))
            CLI_TRY(read_member(source, name, &members, table, reading));
    }
    if (members.is_ambiguous)
        return CLI_FAIL(source->error, "%s holds several tables (%s); name one, as in %s:NAME",
                        table->label, members.names, table->label);
    if (members.count == 0 && wanted)
        return CLI_FAIL(source->error, "%s: there is no such member%s%s", table->label,
                        *members.names ? " among " : "", members.names);
    return members.count ? FDIV_OK : CLI_FAIL(source->error, "%s has no rows", table->label);
}

fdiv_status cli_read_descriptor(cli_table *table, int descriptor, const char *member,
                                cli_reading reading)
{
    cli_source source;
    fdiv_status status = cli_source_open(&source, descriptor, table->label, reading.error);
    if (status == FDIV_OK)
        status = read_members(&source, member, table, reading);
    cli_source_close(&source);
    if (status != FDIV_OK || table->is_profile || table->is_batch || table->is_unread)
        return status;
    return reading.take ? reading.take(reading.taker, table, reading.error)
                        : cli_table_finish(table, reading.error);
}

const char *cli_label_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

fdiv_status cli_read_file(cli_table *table, const char *path, cli_reading reading)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *colon = strrchr(path, ':'), *member = NULL;
    table->label = cli_label_of(path);
    int descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT && colon) {
        char archive[PATH_MAX];
        (void)snprintf(archive, sizeof archive, "%.*s", (int)(colon - path), path);
        descriptor = open(archive, O_RDONLY | O_CLOEXEC);
        member = colon + 1;
    }
    if (descriptor < 0)
        return CLI_FAIL(reading.error, "cannot read %s: %s", table->label, strerror(errno));
    return cli_read_descriptor(table, descriptor, member, reading);
}
