/* Writing a file whole or not at all: a temporary file beside it is filled, and then renamed. The
 * functions give 0, or the errno of the failure. */
#include "base/system.h"
#include "fdiv.h"

#include <errno.h>

typedef struct {
    const char *path;
    fdiv_file_writer *writer;
    const void *context;
} request;

static int fill_and_close(FILE *out, bool is_regular, const request *asked)
{
    errno = 0;
    asked->writer(out, asked->context);
    int cause = fflush(out) == 0 && !ferror(out) ? 0 : errno ? errno : EIO;
    if (!cause && is_regular)
        cause = fdiv_sync_file(out);
    return fclose(out) != 0 && !cause ? errno : cause;
}

static int replace(const void *context)
{
    const request *asked = context;
    char file[FDIV_PATH_SIZE], temporary[FDIV_PATH_SIZE + 64];
    FILE *out = NULL;
    int cause = fdiv_follow_links(asked->path, file);
    if (cause)
        return cause;
    do {
        fdiv_format(temporary, sizeof temporary, "%.*s.fdiv-%.9f", (int)fdiv_folder_length(file),
                    file, fdiv_now());
    } while ((cause = fdiv_create_file(temporary, file, &out)) == EEXIST);
    cause = cause ? cause : fill_and_close(out, true, asked);
    cause = cause ? cause : fdiv_rename_file(temporary, file);
    if (cause)
        fdiv_remove_file(temporary);
    return cause;
}

int fdiv_write_file_with(const char *path, fdiv_file_writer *writer, const void *context)
{
    request asked = {path, writer, context};
    FILE *special = NULL;
    int cause = fdiv_open_special(path, &special);
    if (cause || special)
        return cause ? cause : fill_and_close(special, false, &asked);
    return fdiv_hold_signals(replace, &asked); /* so that none leaves the temporary file behind */
}

typedef struct {
    const void *bytes;
    size_t size;
} contents;

static void write_contents(FILE *out, const void *context)
{
    const contents *all = context;
    (void)fwrite(all->bytes, 1, all->size, out);
}

int fdiv_write_file(const char *path, const void *bytes, size_t size)
{
    return fdiv_write_file_with(path, write_contents, &(contents){bytes, size});
}

/* The file itself cannot be locked, since each write replaces it. */
int fdiv_lock_file(const char *path, int *lock)
{
    char file[FDIV_PATH_SIZE], beside[FDIV_PATH_SIZE + sizeof ".lock"];
    int cause = fdiv_follow_links(path, file);
    if (cause)
        return cause;
    fdiv_format(beside, sizeof beside, "%s.lock", file);
    return fdiv_open_locked(beside, lock);
}
