/* Stands in for input/ where its libraries are lacking, as they may be under pip. The command then
 * reads Parquet and Arrow files through pyarrow, and profiles. */
#include "arrow/files.h"
#include "input/file.h"
#include "input/unicode.h"
#include "stored_profile.h"

static fdiv_status read_profile(FILE *file, cli_table *table)
{
    enum { CHUNK = 1 << 16 };
    const size_t magic = sizeof FDIV_PROFILE_MAGIC - 1;
    cli_buffer *bytes = &table->cells;
    for (size_t got = CHUNK; got == CHUNK;) {
        void *room = cli_buffer_room(bytes, CHUNK);
        CLI_TRY(CLI_CHECK_MEMORY(room, table->error));
        bytes->size += got = fread(room, 1, CHUNK, file);
        if (bytes->size < magic || memcmp(bytes->data, FDIV_PROFILE_MAGIC, magic) != 0)
            return CLI_FAIL(table->error,
                            "%.200s is not Parquet, Arrow or a profile, and this command was built "
                            "without the libraries for other files: run 'apt install " CLI_PACKAGES
                            "', and install fdiv again",
                            table->label);
    }
    return cli_send_profile(table);
}

fdiv_status cli_read_file(const char *path, cli_table table)
{
    table.label = cli_label_of(path);
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file)
        return CLI_FAIL(table.error, "cannot read %s: %s", table.label, strerror(errno));
    fdiv_status status = read_profile(file, &table);
    free(table.cells.data);
    (void)fclose(file);
    return status;
}

/* Outside Python, only profiles are read, and their text is composed already. */
bool cli_compose(char **text, size_t *size)
{
    const size_t room = 3 * *size; /* NFC at most triples UTF-8 */
    char *larger = realloc(*text, room + 1);
    *text = larger ? larger : *text;
    if (larger && cli_python_normaliser)
        *size = cli_python_normaliser(larger, *size, room);
    return larger;
}
