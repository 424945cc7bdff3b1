/* Writing a file whole or not at all: a temporary file beside it is filled, and then renamed. The
 * functions give 0, or the errno of the failure. */
#include "base/job.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Where a symbolic link leads, even if no file is there yet. */
static int follow_links(const char *path, char file[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    char target[PATH_MAX];
    for (size_t links = 0, kept = 0; links <= MOST_LINKS; links++, path = target) {
        if (kept + strlen(path) >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(file + kept, path, strlen(path) + 1);
        ssize_t length = readlink(file, target, sizeof target - 1);
        if (length < 0)
            return 0;
        target[length] = '\0';
        kept = *target == '/' ? 0 : folder_length(file);
    }
    return ELOOP;
}

static int fill_and_close(FILE *out, bool is_regular, fdiv_file_writer *writer, const void *context)
{
    errno = 0;
    writer(out, context);
    bool is_done = fflush(out) == 0 && !ferror(out) && (!is_regular || fsync(fileno(out)) == 0);
    int cause = is_done ? 0 : errno ? errno : EIO;
    return fclose(out) != 0 && !cause ? errno : cause;
}

static int replace(const char *file, const struct stat *old, fdiv_file_writer *writer,
                   const void *context)
{
    char temporary[PATH_MAX + 64];
    mode_t mode = old ? old->st_mode & 0777 : 0666;
    int descriptor = -1;
    do {
        fdiv_format(temporary, sizeof temporary, "%.*s.fdiv-%d-%.9f", (int)folder_length(file),
                    file, (int)getpid(), fdiv_now());
        descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        return errno;
    if (old) /* whatever the umask; some file systems have no modes */
        (void)fchmod(descriptor, mode);
    FILE *out = fdopen(descriptor, "wb");
    int cause = out ? fill_and_close(out, true, writer, context) : ENOMEM;
    if (!out)
        (void)close(descriptor);
    if (!cause && rename(temporary, file) != 0)
        cause = errno;
    if (cause)
        (void)unlink(temporary);
    return cause;
}

int fdiv_write_file_with(const char *path, fdiv_file_writer *writer, const void *context)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) { /* a pipe or a device, which must stay one */
        FILE *out = fopen(path, "wb");
        return out ? fill_and_close(out, false, writer, context) : errno;
    }
    char file[PATH_MAX];
    int cause = follow_links(path, file);
    sigset_t all, before; /* signals wait, so that none leaves the temporary file behind */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    cause = cause ? cause : replace(file, exists ? &old : NULL, writer, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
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
int fdiv_lock_file(const char *path, int *descriptor)
{
    char file[PATH_MAX], lock[PATH_MAX + sizeof ".lock"];
    int cause = follow_links(path, file);
    if (cause)
        return cause;
    fdiv_format(lock, sizeof lock, "%s.lock", file);
    if ((*descriptor = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return errno;
    if (flock(*descriptor, LOCK_EX) == 0)
        return 0;
    cause = errno;
    (void)close(*descriptor);
    return cause;
}
