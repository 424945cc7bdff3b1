#include "output.h"

#include "paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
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
    char path[PATH_MAX];
    cli_split_path(input ? input : "", path);
    return input && (is_dash(input) ? fstat(STDIN_FILENO, &file) : stat(path, &file)) == 0 &&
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

/* Gives 0, or the errno of the failure. */
static int write_standard_output(fdiv_file_writer *writer, const void *context)
{
    errno = 0;
    writer(stdout, context);
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : errno ? errno : EIO;
}

fdiv_status cli_output_write(cli_call *call, const char *path, fdiv_file_writer *writer,
                             const void *context)
{
    CLI_TRY(cli_output_check(call, path));
    int cause = is_standard_output(path) ? write_standard_output(writer, context)
                                         : fdiv_write_file_with(path, writer, context);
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

fdiv_status cli_output_by_ending(cli_call *call, const char *path)
{
    return cli_output_render(call, path,
                             cli_has_ending(path, ".json")  ? FDIV_AS_JSON
                             : cli_has_ending(path, ".csv") ? FDIV_AS_CSV
                                                            : FDIV_AS_HTML);
}

fdiv_status cli_output_prepare(cli_call *call, const char *output, bool csv)
{
    if ((output && is_dash(output)) + call->json + csv > 1)
        return CLI_FAIL(&call->error,
                        "only one of `json`, `csv` and the page can go to standard output");
    call->csv = csv;
    return output ? cli_output_check(call, output) : FDIV_OK;
}

fdiv_status cli_output_result(cli_call *call, const char *output)
{
    CLI_TRY(output ? cli_output_by_ending(call, output) : FDIV_OK);
    return output && is_dash(output) ? FDIV_OK : cli_print(call);
}
