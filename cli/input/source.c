#include "input/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A small file may grow to the first; beyond that, only by the second as a factor. */
static const double free_size = 256 << 20, most_growth = 500;

static fdiv_status damaged(const cli_source *source)
{
    const char *cause = source->gzip.msg ? source->gzip.msg : archive_error_string(source->archive);
    return CLI_FAIL(source->error, "%s is cut off or damaged: %s", source->label,
                    cause ? cause : "its parts do not fit together");
}

/* How many stored bytes are at hand: none only at the file's end, and -1 if it cannot be read. */
static ssize_t refill(cli_source *source)
{
    z_stream *in = &source->gzip;
    for (ssize_t got = in->avail_in == 0; got > 0; in->avail_in += (uInt)got) {
        in->next_in = source->stored;
        got = read(source->descriptor, source->stored + in->avail_in, CLI_CHUNK - in->avail_in);
        if (got < 0)
            return -1;
        source->stored_read += (double)got;
    }
    return in->avail_in;
}

/* Gives libarchive its next bytes. Each member of a gzip file must be whole; zeros may pad it. */
static la_ssize_t supply(struct archive *archive, void *context, const void **bytes)
{
    cli_source *source = context;
    z_stream *in = &source->gzip;
    ssize_t size = refill(source);
    (void)archive;
    *bytes = in->next_out = source->is_gzip ? source->inflated : in->next_in;
    if (!source->is_gzip) {
        in->avail_in = 0;
        return size;
    }
    for (in->avail_out = CLI_CHUNK; in->avail_out > 0 && (size > 0 || source->is_within_member);
         size = refill(source)) {
        for (; !source->is_within_member && in->avail_in > 0 && !*in->next_in; in->avail_in--)
            in->next_in++;
        int status =
            in->avail_in || source->is_within_member ? inflate(in, Z_NO_FLUSH) : Z_STREAM_END;
        if (!(source->is_within_member = status == Z_OK) &&
            (status != Z_STREAM_END || inflateReset(in) != Z_OK))
            return -1;
    }
    return size < 0 ? size : CLI_CHUNK - in->avail_out;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    cli_source *source = context;
    (void)archive;
    source->gzip.avail_in = 0;
    return (la_int64_t)(source->stored_read = (double)lseek(source->descriptor, offset, whence));
}

static off_t number_at(int zip, off_t at, size_t size)
{
    uint32_t number = 0;
    return pread(zip, &number, size, at) > 0 ? number : 0;
}

/* No checksum covers a name. The directory has a second copy, which libarchive does not compare. */
static bool names_agree(int zip, off_t end)
{
    const off_t last = 0x06054b50, entry = 0x02014b50, in_zip64 = UINT32_MAX;
    while (end > 0 && number_at(zip, end, 4) != last)
        end--;
    off_t at = number_at(zip, end + 16, 4), left = at == in_zip64 ? 0 : number_at(zip, end + 10, 2);
    for (bool agree = true; left > 0 && agree && number_at(zip, at, 4) == entry; left -= agree) {
        off_t length = number_at(zip, at + 28, 2), own = number_at(zip, at + 42, 4);
        agree = own == in_zip64 || number_at(zip, own + 26, 2) == length;
        for (off_t i = 0; own != in_zip64 && i < length; i++)
            agree &= number_at(zip, own + 30 + i, 1) == number_at(zip, at + 46 + i, 1);
        at += 46 + length + number_at(zip, at + 30, 2) + number_at(zip, at + 32, 2);
    }
    return left == 0;
}

/* Only its directory, at the end, shows that no member of a zip is lost. So a pipe is copied. */
static void prepare_zip(cli_source *source)
{
    z_stream *in = &source->gzip;
    archive_read_support_format_zip_seekable(source->archive);
    archive_read_set_seek_callback(source->archive, seek);
    if (source->stored_size > 0)
        return;
    int copy = memfd_create("zip", MFD_CLOEXEC);
    while (refill(source) > 0 && write(copy, in->next_in, in->avail_in) == in->avail_in)
        in->avail_in = 0;
    close(source->descriptor);
    source->descriptor = copy;
    source->stored_size = source->stored_read;
    seek(NULL, source, 0, SEEK_SET);
}

fdiv_status cli_source_open(cli_source *source, int descriptor, const char *label,
                            fdiv_error *error)
{
    *source = (cli_source){label, error, descriptor, .archive = archive_read_new()};
    struct archive *archive = source->archive;
    struct stat about;
    if (!archive || inflateInit2(&source->gzip, 16 + MAX_WBITS) != Z_OK)
        return CLI_NO_MEMORY(error);
    if (fstat(descriptor, &about) != 0 || refill(source) < 0)
        return CLI_FAIL(error, "%s is not a file that can be read: %s", label, strerror(errno));
    source->stored_size = S_ISREG(about.st_mode) ? (double)about.st_size : 0;
    source->is_gzip = memcmp(source->stored, "\x1f\x8b", 2) == 0;
    bool is_zip = !memcmp(source->stored, "PK\3\4", 4) || !memcmp(source->stored, "PK\5\6", 4);
    if (is_zip) {
        prepare_zip(source); /* libarchive's own test would take text such as PK0001 */
    } else {
        archive_read_support_filter_bzip2(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
    bool is_open = archive_read_open(archive, source, NULL, supply, NULL) == ARCHIVE_OK &&
                   (!is_zip || names_agree(source->descriptor, (off_t)source->stored_size));
    return is_open ? FDIV_OK : damaged(source);
}

void cli_source_close(cli_source *source)
{
    archive_read_free(source->archive);
    inflateEnd(&source->gzip);
    close(source->descriptor);
}

/* Folders, and what macOS adds, are not members. A folder that has data is a damaged member. */
fdiv_status cli_source_next(cli_source *source, const char **name)
{
    struct archive_entry *entry = NULL;
    const char *path = *name = NULL;
    int status = ARCHIVE_OK;
    /* libarchive gives a name in the locale's encoding, or not at all. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    while ((status = archive_read_next_header(source->archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
        if ((archive_entry_filetype(entry) != AE_IFDIR || archive_entry_size(entry) > 0) &&
            strstr(path, "__MACOSX/") != path)
            break;
    }
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    /* Its bzip2 filter stops quietly at a damaged member, and leaves the rest unread. */
    if (status == ARCHIVE_EOF && archive_filter_code(source->archive, 0) == ARCHIVE_FILTER_BZIP2 &&
        (refill(source) != 0 ||
         (double)archive_filter_bytes(source->archive, -1) < source->stored_read))
        return damaged(source);
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) ||
        archive_entry_filetype(entry) == AE_IFDIR)
        return status == ARCHIVE_EOF ? FDIV_OK : damaged(source);
    *name = archive_format(source->archive) == ARCHIVE_FORMAT_RAW ? "" : path;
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
        if (source->delivered > free_size && source->delivered > most_growth * source->stored_read)
            return CLI_FAIL(source->error,
                            "%s decompresses to over %.0f MiB and over %.0f times its size, which "
                            "is the limit; if that is right, decompress it first",
                            source->label, free_size / (1 << 20), most_growth);
    }
    return FDIV_OK;
}
