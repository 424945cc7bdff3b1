#include "input/file.h"

#include "input/npy.h"
#include "input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

static fdiv_status read_text(cli_source *source, cli_table *table, cli_reading reading)
{
    enum { BATCH_CELLS = 1 << 20 };
    cli_text text;
    fdiv_status status = cli_text_open(&text, source, reading.format, table);
    while (status == FDIV_OK && !text.is_done) {
        status = cli_text_read(&text, BATCH_CELLS / table->width + 1);
        if (status == FDIV_OK && reading.progress &&
            reading.progress(reading.context, "reading", cli_source_share_read(source)))
            status = FDIV_CANCELLED;
    }
    cli_text_close(&text);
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
    if (!cli_is_npy(source))
        return read_text(source, table, reading);
    CLI_TRY(cli_npy_read_data(source, array, table));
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
    for (;;) {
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
    return status == FDIV_OK ? cli_table_finish(table, reading.error) : status;
}

fdiv_status cli_read_file(cli_table *table, const char *path, cli_reading reading)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *colon = strrchr(path, ':'), *member = NULL;
    table->label = is_stdin ? "standard input" : path;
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
