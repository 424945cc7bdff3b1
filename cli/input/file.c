#include "input/file.h"

#include "arrow/magic.h"
#include "input/npy.h"
#include "input/text.h"
#include "stored_profile.h"

#include <fcntl.h>

static fdiv_status read_profile(cli_source *source, cli_table *table)
{
    enum { CHUNK = 1 << 16 };
    for (size_t got = CHUNK; got == CHUNK; table->cells.size += got) {
        void *room = cli_buffer_room(&table->cells, CHUNK);
        CLI_TRY(room ? cli_source_read(source, room, CHUNK, &got) : CLI_NO_MEMORY(table->error));
    }
    return cli_send_profile(table);
}

/* The members of an archive. Vectors of one length make a table together; nothing else does. */
typedef struct {
    char names[200];
    size_t count;
    bool all_vectors, is_ambiguous;
} member_list;

static size_t stem_length(const char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    return length > cut && strcmp(name + length - cut, suffix) == 0 ? length - cut : length;
}

static fdiv_status read_member(cli_source *source, const char *name, member_list *members,
                               cli_table *table)
{
    bool is_first = members->count++ == 0;
    bool is_array = strncmp(source->start, CLI_NPY_MAGIC, strlen(CLI_NPY_MAGIC)) == 0;
    cli_array array = {0};
    if (!strcmp(name, "[Content_Types].xml") || !strcmp(name, "mimetype") ||
        !strncmp(name, "xl/", 3) || !strncmp(name, "docProps/", 9) || !strncmp(name, "_rels/", 6))
        return CLI_FAIL(source->error, "%s is a spreadsheet; save it as CSV", table->label);
    if (cli_starts_as_arrow(source->start))
        return CLI_FAIL(source->error,
                        "%s is Parquet or Arrow, which is read only as a sample's own file: not "
                        "from a named pipe or an archive",
                        table->label);
    if (is_array && !members->is_ambiguous)
        CLI_TRY(cli_npy_read_header(source, &array));
    members->all_vectors &= array.is_vector && (is_first || array.rows == table->rows);
    members->is_ambiguous |= !is_first && !members->all_vectors;
    if (members->is_ambiguous)
        return FDIV_OK;
    if (memcmp(source->start, FDIV_PROFILE_MAGIC, sizeof source->start) == 0 ||
        table->label[stem_length(table->label, ".fdiv")])
        return read_profile(source, table);
    if (!is_array)
        return cli_read_text(source, table);
    array.is_by_columns |= array.is_vector && *name; /* more columns may follow */
    CLI_TRY(cli_npy_read_data(source, array, table));
    if (!array.is_vector || !*name)
        return FDIV_OK;
    table->has_doubtful_names = is_first;
    table->columns[table->width - 1].name = strndup(name, stem_length(name, ".npy"));
    return CLI_CHECK_MEMORY(table->columns[table->width - 1].name, source->error);
}

static fdiv_status read_members(cli_source *source, const char *wanted, cli_table *table)
{
    member_list members = {.all_vectors = true};
    const char *name = NULL;
    CLI_TRY(cli_source_next(source, &name));
    while (name) {
        size_t used = strlen(members.names), stem = stem_length(name, ".npy");
        (void)snprintf(members.names + used, sizeof members.names - used, "%s%.*s",
                       used ? ", " : "", (int)stem, name);
        if (!wanted || strcmp(wanted, name) == 0 ||
            (strlen(wanted) == stem && strncmp(wanted, name, stem) == 0))
            CLI_TRY(read_member(source, name, &members, table));
        CLI_TRY(cli_source_next(source, &name));
    }
    if (members.is_ambiguous)
        return CLI_FAIL(source->error, "%s holds several tables (%s); name one, as in %s:NAME",
                        table->label, members.names, table->label);
    if (members.count == 0 && wanted)
        return CLI_FAIL(source->error, "%s: there is no such member%s%s", table->label,
                        *members.names ? " among " : "", members.names);
    if (table->rows + table->rows_before > 0)
        return cli_table_send(table);
    return table->is_profile ? FDIV_OK : CLI_FAIL(source->error, "%s has no rows", table->label);
}

fdiv_status cli_read_descriptor(int descriptor, const char *member, cli_table table)
{
    cli_source source;
    fdiv_status status = cli_source_open(&source, descriptor, table.label, table.error);
    if (status == FDIV_OK)
        status = read_members(&source, member, &table);
    cli_source_close(&source);
    cli_table_free(&table);
    return status;
}

fdiv_status cli_read_file(const char *path, cli_table table)
{
    char file[PATH_MAX];
    const char *member = cli_split_path(path, file);
    table.label = cli_label_of(path);
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return CLI_FAIL(table.error, "cannot read %s: %s", table.label, strerror(errno));
    return cli_read_descriptor(descriptor, member, table);
}
