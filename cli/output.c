#include "output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_dash(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool cli_has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static fdiv_status cannot_write(cli_call *call, const char *path, int cause)
{
    return CLI_FAIL(&call->error, "cannot write %.400s: %s", path, strerror(cause));
}

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_read_from(const char *input, const struct stat *output)
{
    struct stat file;
    return input && (is_dash(input) ? fstat(STDIN_FILENO, &file) : stat(input, &file)) == 0 &&
           is_same(&file, output);
}

static bool is_standard_output(const char *path)
{
    struct stat file, standard;
    return is_dash(path) || (stat(path, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                             is_same(&file, &standard));
}

/* Where a path leads, through any links, and the folder that holds it. */
typedef struct {
    char file[2 * PATH_MAX], folder[PATH_MAX];
} destination;

static bool resolve(const char *path, destination *to)
{
    char copy[PATH_MAX];
    if (!realpath(path, copy)) {
        size_t length = strlen(path);
        if (errno != ENOENT || length == 0 || length >= sizeof copy || path[length - 1] == '/')
            return false;
        memcpy(copy, path, length + 1);
    }
    const char *slash = strrchr(copy, '/');
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s", slash ? slash + 1 : copy);
    if (!realpath(dirname(copy), to->folder)) /* NOLINT(concurrency-mt-unsafe) */
        return false;
    (void)snprintf(to->file, sizeof to->file, "%s/%s", to->folder, name);
    return true;
}

bool cli_same_output(const char *path, const char *other)
{
    destination first, second;
    if (is_standard_output(path) || is_standard_output(other))
        return is_standard_output(path) && is_standard_output(other);
    return resolve(path, &first) && resolve(other, &second) && !strcmp(first.file, second.file);
}

fdiv_status cli_output_check(cli_call *call, const char *path)
{
    struct stat file;
    bool exists = (is_dash(path) ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    for (size_t i = 0; exists && S_ISREG(file.st_mode) && i <= call->file_count; i++)
        if (is_read_from(i < call->file_count ? call->files[i] : call->directions_file, &file))
            return CLI_FAIL(&call->error, "%.400s is an input, and is not written over", path);
    if (is_standard_output(path))
        return FDIV_OK;
    if (exists && S_ISDIR(file.st_mode))
        return cannot_write(call, path, EISDIR);
    if (exists && access(path, W_OK) != 0)
        return cannot_write(call, path, errno);
    destination to;
    if ((!exists || S_ISREG(file.st_mode)) && (!resolve(path, &to) || access(to.folder, W_OK) != 0))
        return cannot_write(call, path, errno);
    return FDIV_OK;
}

/* These give 0, or the errno of the failure. */

static int fill(FILE *out, cli_writer *writer, const void *context)
{
    errno = 0;
    writer(out, context);
    return fflush(out) == 0 && !ferror(out) ? 0 : errno ? errno : EIO;
}

static int close_after(FILE *out, int cause)
{
    return fclose(out) != 0 && !cause ? errno : cause;
}

static int fill_and_rename(char *draft, const char *final, mode_t mode, cli_writer *writer,
                           const void *context)
{
    int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return errno;
    (void)fchmod(descriptor, mode); /* some file systems have no modes */
    FILE *out = fdopen(descriptor, "wb");
    int cause = out ? fill(out, writer, context) : ENOMEM;
    if (!cause && fsync(descriptor) != 0)
        cause = errno;
    if (out)
        cause = close_after(out, cause);
    else
        (void)close(descriptor);
    if (!cause && rename(draft, final) != 0)
        cause = errno;
    if (cause)
        (void)unlink(draft);
    return cause;
}

/* Signals wait meanwhile, so that none leaves the draft behind. */
static int replace(const char *path, mode_t mode, cli_writer *writer, const void *context)
{
    destination to;
    if (!resolve(path, &to))
        return errno;
    char draft[PATH_MAX + 16];
    (void)snprintf(draft, sizeof draft, "%s/.fdiv-XXXXXX", to.folder);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = fill_and_rename(draft, to.file, mode, writer, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

static int write_to(const char *path, cli_writer *writer, const void *context)
{
    struct stat file;
    if (is_standard_output(path))
        return fill(stdout, writer, context);
    if (stat(path, &file) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        return replace(path, 0666 & ~mask, writer, context);
    }
    if (S_ISREG(file.st_mode))
        return replace(path, file.st_mode & 0777, writer, context);
    FILE *out = fopen(path, "wb"); /* a pipe or a device, which must stay one */
    return out ? close_after(out, fill(out, writer, context)) : errno;
}

fdiv_status cli_output_write(cli_call *call, const char *path, cli_writer *writer,
                             const void *context)
{
    CLI_TRY(cli_output_check(call, path));
    int cause = write_to(path, writer, context);
    return cause ? cannot_write(call, path, cause) : FDIV_OK;
}

static void write_text(FILE *out, const void *text)
{
    (void)fputs(text, out);
}

fdiv_status cli_output_render(cli_call *call, const char *path, fdiv_form form)
{
    char *text = fdiv_render(call->result, form);
    if (!text)
        return CLI_NO_MEMORY(&call->error);
    fdiv_status status = cli_output_write(call, path, write_text, text);
    fdiv_text_free(text);
    return status;
}
