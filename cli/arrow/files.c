#include "arrow/files.h"

#include "arrow/magic.h"
#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char loader[] = {
#include "loader.inc" /* loader.py, as CMake spells it */
};

typedef fdiv_status reader(const char *path, size_t threads, fdiv_pass *pass, fdiv_error *error);

static reader *python_reader; /* NULL until the command runs inside Python */
fdiv_normaliser *cli_python_normaliser;
static size_t most_threads;
static char **late_argv; /* for a restart once reading has begun; NULL if that would lose input */

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Copies what waits in the standard input's pipe, and leaves it there. A Parquet writer may have
 * sent its magic alone so far. */
static bool pipe_is_arrow(void)
{
    char start[8] = {0};
    int copy[2];
    if (pipe(copy) != 0)
        return false;
    ssize_t got = tee(STDIN_FILENO, copy[1], sizeof start, 0);
    got = got > 0 ? read(copy[0], start, sizeof start) : 0;
    close(copy[0]);
    close(copy[1]);
    return cli_starts_as_arrow(start) || (got == 4 && strcmp(start, "PAR1") == 0);
}

static mode_t kind_of(const char *path)
{
    struct stat about;
    int status = is_stdin(path) ? fstat(STDIN_FILENO, &about) : stat(path, &about);
    return status == 0 ? about.st_mode & S_IFMT : 0;
}

bool cli_is_arrow(const char *path)
{
    char start[8] = {0};
    mode_t kind = kind_of(path);
    if (kind != S_IFREG) /* to open and close a named pipe would end its writer */
        return is_stdin(path) ? kind == S_IFIFO && pipe_is_arrow() : kind == S_IFDIR;
    int descriptor = is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    bool is_arrow = pread(descriptor, start, sizeof start, 0) > 0 && cli_starts_as_arrow(start);
    close(descriptor);
    return is_arrow;
}

/* The Python that the user names, or that of `make setup`, or that of the environment which pip put
 * the command in, or else the one on the PATH. */
static const char *find_python(const char *folder, char path[PATH_MAX])
{
    static const char *const places[] = {CLI_SETUP_PYTHON, "python3"};
    const char *named = getenv("FDIV_PYTHON");
    if (named && *named)
        return named;
    for (size_t i = 0; i < CLI_COUNT(places); i++)
        if (snprintf(path, PATH_MAX, "%s/%s", folder, places[i]) < PATH_MAX &&
            access(path, X_OK) == 0)
            return path;
    return "python3";
}

/* The first line keeps Python from importing what lies in the working folder. */
static fdiv_status restart_in_python(char **argv, fdiv_error *error)
{
    static const char start[] = "import os, sys; sys.path[:] = filter(None, sys.path); "
                                "exec(os.environ.pop('FDIV_LOADER'))";
    char program[PATH_MAX], found[PATH_MAX];
    /* A wheel may put a launcher in the command's place, which only argv[0] then names. */
    if (!(strchr(argv[0], '/') && realpath(argv[0], program)) &&
        !realpath("/proc/self/exe", program))
        return CLI_FAIL(error, "cannot find the command's own folder: %s", strerror(errno));
    const char *folder = dirname(program), *python = find_python(folder, found);
    const char *own[] = {python, "-c", start, folder, CLI_MODULE_FOLDER};
    size_t count = 0;
    while (argv[count])
        count++;
    char **arguments = calloc(CLI_COUNT(own) + count + 1, sizeof *arguments);
    if (!arguments)
        return CLI_NO_MEMORY(error);
    memcpy(arguments, own, sizeof own);
    memcpy(arguments + CLI_COUNT(own), argv, count * sizeof *argv);
    if (setenv("FDIV_LOADER", loader, true) == 0)
        execvp(python, arguments);
    int cause = errno;
    free(arguments);
    return CLI_FAIL(error,
                    "Parquet and Arrow files need Python with pyarrow: run `make setup`, or `pip "
                    "install pyarrow`, or name a Python in FDIV_PYTHON (%.200s: %s)",
                    python, strerror(cause));
}

/* The standard input may wait for ever, so it is looked at only in its turn. */
fdiv_status cli_start_arrow(char **argv, char *const *files, size_t count, size_t threads,
                            fdiv_error *error)
{
    bool has_other_pipe = false;
    for (size_t i = 0; i < count; i++) {
        mode_t kind = kind_of(files[i]);
        has_other_pipe |= !is_stdin(files[i]) && kind && kind != S_IFREG && kind != S_IFDIR;
    }
    most_threads = threads;
    late_argv = has_other_pipe ? NULL : argv;
    for (size_t i = 0; !python_reader && i < count; i++)
        if (!is_stdin(files[i]) && cli_is_arrow(files[i]))
            return restart_in_python(argv, error);
    return FDIV_OK;
}

fdiv_status cli_read_arrow(const char *path, fdiv_pass *pass, fdiv_error *error)
{
    if (python_reader)
        return python_reader(path, most_threads, pass, error);
    return late_argv && is_stdin(path)
               ? restart_in_python(late_argv, error)
               : CLI_FAIL(error, "%s is Parquet or Arrow, and cannot be read beside a pipe",
                          cli_label_of(path));
}

int main(int argc, char **argv);

/* Where loader.py enters the shared library. It never returns, since Python has nothing to save. */
__attribute__((visibility("default"))) void fdiv_run_command(int argc, char **argv, reader *read,
                                                             fdiv_normaliser *normaliser);

void fdiv_run_command(int argc, char **argv, reader *read, fdiv_normaliser *normaliser)
{
    python_reader = read;
    cli_python_normaliser = normaliser;
    (void)setlocale(LC_ALL, "C"); /* as the command starts */
    int status = main(argc, argv);
    (void)fflush(NULL);
    _exit(status);
}
