#include "input/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A small file may grow to the first; beyond that, only by the second as a factor. */
static const double free_size = 256 << 20, most_growth = 500;

static fdiv_status damaged(const cli_source *source)
{
    const char *cause = archive_error_string(source->archive);
    return CLI_FAIL(source->error, "%s is cut off or damaged: %s", source->label,
                    cause ? cause : "it cannot be decompressed");
}

fdiv_status cli_source_open(cli_source *source, int descriptor, const char *label,
                            fdiv_error *error)
{
    enum { BUFFER_SIZE = 1 << 16 };
    *source = (cli_source){
        .label = label, .error = error, .descriptor = descriptor, .archive = archive_read_new()};
    struct archive *archive = source->archive;
    struct stat about;
    if (!archive)
        return CLI_NO_MEMORY(error);
    if (fstat(descriptor, &about) != 0 || S_ISDIR(about.st_mode))
        return CLI_FAIL(error, "%s is not a file", label);
    source->stored_size = S_ISREG(about.st_mode) ? (double)about.st_size : 0;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_zip(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive_read_open_fd(archive, descriptor, BUFFER_SIZE) == ARCHIVE_OK ? FDIV_OK
                                                                                : damaged(source);
}

void cli_source_close(cli_source *source)
{
    archive_read_free(source->archive);
    close(source->descriptor);
}

/* Folders, and what macOS adds to an archive, are not members. */
static bool is_clutter(struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    return archive_entry_filetype(entry) == AE_IFDIR || (name && strstr(name, "__MACOSX/") == name);
}

fdiv_status cli_source_next(cli_source *source, const char **name)
{
    struct archive_entry *entry = NULL;
    *name = NULL;
    do {
        int status = archive_read_next_header(source->archive, &entry);
        if (status == ARCHIVE_EOF)
            return FDIV_OK;
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return damaged(source);
    } while (is_clutter(entry));
    bool is_named = archive_format(source->archive) != ARCHIVE_FORMAT_RAW;
    *name = is_named && archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
    size_t got = source->start_size = source->start_read = 0;
    memset(source->start, 0, sizeof source->start);
    CLI_TRY(cli_source_read(source, source->start, sizeof source->start, &got));
    source->start_size = got;
    return FDIV_OK;
}

fdiv_status cli_source_read(cli_source *source, void *buffer, size_t size, size_t *got)
{
    enum { MOST_AT_ONCE = 1 << 24 };
    for (*got = 0; *got < size && source->start_read < source->start_size;)
        ((char *)buffer)[(*got)++] = source->start[source->start_read++];
    for (la_ssize_t more = 1; more > 0 && *got < size; *got += (size_t)more) {
        size_t wanted = size - *got < MOST_AT_ONCE ? size - *got : MOST_AT_ONCE;
        if ((more = archive_read_data(source->archive, (char *)buffer + *got, wanted)) < 0)
            return damaged(source);
        source->delivered += (double)more;
        if (source->delivered > free_size &&
            source->delivered > most_growth * (double)archive_filter_bytes(source->archive, -1))
            return CLI_FAIL(source->error,
                            "%s decompresses to over %.0f MiB and over %.0f times its size, which "
                            "is the limit; if that is right, decompress it first",
                            source->label, free_size / (1 << 20), most_growth);
    }
    return FDIV_OK;
}

double cli_source_share_read(const cli_source *source)
{
    double read = (double)archive_filter_bytes(source->archive, -1);
    return read < source->stored_size ? read / source->stored_size : source->stored_size > 0;
}
