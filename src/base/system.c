#include "base/system.h"

#include "fdiv.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef _WIN32
#define CLOSE_ON_EXEC O_NOINHERIT
#else
#define CLOSE_ON_EXEC O_CLOEXEC
#endif

/* ==== Every system =========================================================================== */

double fdiv_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void fdiv_pause(long nanoseconds)
{
    if (nanoseconds > 0)
        nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
    else
        sched_yield();
}

int fdiv_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    const size_t least_stack = 1 << 20;
    size_t stack = 0; /* on Windows this stays 0, for the program's own size: 1 MB or more */
    pthread_attr_t attributes;
    int cause = pthread_attr_init(&attributes);
    if (cause)
        return cause;
    pthread_attr_getstacksize(&attributes, &stack);
    if (stack > 0 && stack < least_stack)
        pthread_attr_setstacksize(&attributes, least_stack);
    cause = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return cause;
}

/* A file's first number, over its second if it has one. "max" and -1 stand for no limit. */
static double read_limit(const char *folder, const char *name)
{
    char path[FDIV_PATH_SIZE], text[64] = "", *rest = NULL;
    fdiv_format(path, sizeof path, "%s/%s", folder, name);
    int descriptor = open(path, O_RDONLY | CLOSE_ON_EXEC);
    if (descriptor < 0)
        return INFINITY;
    bool is_read = read(descriptor, text, sizeof text - 1) > 0;
    (void)close(descriptor);
    double limit = fdiv_strtod(text, &rest);
    return is_read && limit > 0 ? limit / fmax(fdiv_strtod(rest, NULL), 1) : INFINITY;
}

fdiv_quota fdiv_read_quota(const char *folder)
{
    double time = read_limit(folder, "cpu/cpu.cfs_quota_us");
    return (fdiv_quota){
        isfinite(time) ? time / read_limit(folder, "cpu/cpu.cfs_period_us")
                       : read_limit(folder, "cpu.max"),
        fmin(read_limit(folder, "memory.max"), read_limit(folder, "memory/memory.limit_in_bytes"))};
}

static int as_stream(int descriptor, const char *mode, FILE **out)
{
    if (descriptor < 0)
        return errno;
    if ((*out = fdopen(descriptor, mode)))
        return 0;
    (void)close(descriptor);
    return ENOMEM;
}

void fdiv_unlock_file(int lock)
{
    (void)close(lock);
}

#ifndef _WIN32 /* ==== Linux and macOS =========================================================   \
                */

#include <signal.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

static const char own_control_group[] = "/sys/fs/cgroup"; /* as a container sees it */

size_t fdiv_processors(void)
{
    double count = (double)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    return (size_t)fmax(fmin(count, ceil(fdiv_read_quota(own_control_group).processors)), 1);
}

double fdiv_memory_at_hand(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    double memory = pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        memory = fmin(memory, (double)limit.rlim_cur);
    return fmin(memory, fdiv_read_quota(own_control_group).bytes);
}

#ifdef __linux__
void fdiv_move_away(pthread_t thread)
{
    cpu_set_t allowed;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR(own, &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

#ifdef __GLIBC__
/* glibc hands freed pages back to the system beyond twice the largest block that it has seen freed
 * (mallopt(3)), and faulting them in again doubles a small job's time. This raises that limit, as
 * the program's own first large block would, and overrides no setting of the program's. */
__attribute__((constructor)) static void keep_freed_pages(void)
{
    void *volatile block = malloc(4 << 20);
    free(block);
}
#endif

/* The request covers all of the memory's pages, or realloc could not move them. */
void fdiv_ask_for_huge_pages(char *memory, size_t bytes)
{
    size_t offset = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise(memory - offset, bytes + offset, MADV_HUGEPAGE);
}
#endif

typedef locale_t former_locale;

/* Affects this thread alone. The C locale is built in, so asking for it allocates nothing. */
static former_locale enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(former_locale before)
{
    freelocale(uselocale(before));
}

double fdiv_log_gamma(double x)
{
    return lgamma_r(x, &(int){0}); /* lgamma writes the sign to a global */
}

size_t fdiv_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

int fdiv_follow_links(const char *path, char file[FDIV_PATH_SIZE])
{
    enum { MOST_LINKS = 40 };
    char target[FDIV_PATH_SIZE];
    for (size_t links = 0, kept = 0; links <= MOST_LINKS; links++, path = target) {
        if (kept + strlen(path) >= FDIV_PATH_SIZE)
            return ENAMETOOLONG;
        memcpy(file + kept, path, strlen(path) + 1);
        ssize_t length = readlink(file, target, sizeof target - 1);
        if (length < 0)
            return 0;
        target[length] = '\0';
        kept = *target == '/' ? 0 : fdiv_folder_length(file);
    }
    return ELOOP;
}

int fdiv_open_special(const char *path, FILE **out)
{
    struct stat old;
    *out = NULL;
    if (stat(path, &old) != 0 || S_ISREG(old.st_mode))
        return 0;
    return as_stream(open(path, O_WRONLY | O_CLOEXEC), "wb", out);
}

int fdiv_create_file(const char *path, const char *like, FILE **out)
{
    struct stat old;
    bool exists = stat(like, &old) == 0;
    mode_t mode = exists ? old.st_mode & 0777 : 0666;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor >= 0 && exists) /* whatever the umask; some file systems have no modes */
        (void)fchmod(descriptor, mode);
    return as_stream(descriptor, "wb", out);
}

const char *fdiv_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

int fdiv_create_unnamed(FILE **out)
{
    char path[FDIV_PATH_SIZE];
    fdiv_format(path, sizeof path, "%s/fdiv-XXXXXX", fdiv_temporary_folder());
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(path);
    return as_stream(descriptor, "w+b", out);
}

int fdiv_sync_file(FILE *file)
{
    return fsync(fileno(file)) == 0 ? 0 : errno;
}

int fdiv_rename_file(const char *from, const char *to)
{
    return rename(from, to) == 0 ? 0 : errno;
}

void fdiv_remove_file(const char *path)
{
    (void)unlink(path);
}

int fdiv_open_locked(const char *path, int *lock)
{
    if ((*lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return errno;
    if (flock(*lock, LOCK_EX) == 0)
        return 0;
    int cause = errno;
    (void)close(*lock);
    return cause;
}

int fdiv_hold_signals(int (*run)(const void *context), const void *context)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = run(context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

#else /* ==== Windows, with MinGW-w64 ==========================================================   \
       */

#include <windows.h>

size_t fdiv_processors(void)
{
    return (size_t)pthread_num_processors_np();
}

double fdiv_memory_at_hand(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? (double)status.ullTotalPhys : INFINITY;
}

typedef struct {
    int threading;
    char name[128]; /* empty if the locale has a decimal point already */
} former_locale;

static former_locale enter_c_locale(void)
{
    former_locale before = {0};
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return before;
    before.threading = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    strncat(before.name, setlocale(LC_NUMERIC, NULL), sizeof before.name - 1);
    setlocale(LC_NUMERIC, "C");
    return before;
}

static void leave_c_locale(former_locale before)
{
    if (!*before.name)
        return;
    setlocale(LC_NUMERIC, before.name);
    _configthreadlocale(before.threading);
}

double fdiv_log_gamma(double x)
{
    return lgamma(x);
}

typedef struct {
    wchar_t text[FDIV_PATH_SIZE];
} wide_path;

/* A path that cannot be converted is left empty, which no file has. */
static wide_path widen(const char *path)
{
    wide_path wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.text, FDIV_PATH_SIZE))
        *wide.text = 0;
    return wide;
}

static int open_binary(const char *path, int flags)
{
    return _wopen(widen(path).text, flags | O_BINARY | CLOSE_ON_EXEC, S_IREAD | S_IWRITE);
}

static HANDLE handle_of(int descriptor)
{
    return (HANDLE)_get_osfhandle(descriptor);
}

size_t fdiv_folder_length(const char *path)
{
    size_t length = strlen(path);
    while (length > 0 && !strchr("/\\:", path[length - 1]))
        length--;
    return length;
}

/* Windows resolves only a link whose target exists. */
int fdiv_follow_links(const char *path, char file[FDIV_PATH_SIZE])
{
    wide_path target = widen(path);
    int descriptor = open_binary(path, O_RDONLY);
    if (descriptor >= 0) {
        GetFinalPathNameByHandleW(handle_of(descriptor), target.text, FDIV_PATH_SIZE, 0);
        (void)close(descriptor);
    }
    int size = WideCharToMultiByte(CP_UTF8, 0, target.text, -1, file, FDIV_PATH_SIZE, NULL, NULL);
    return size > 1 ? 0 : EINVAL;
}

int fdiv_open_special(const char *path, FILE **out)
{
    int descriptor = open_binary(path, O_WRONLY);
    *out = NULL;
    if (descriptor >= 0 && GetFileType(handle_of(descriptor)) != FILE_TYPE_DISK)
        return as_stream(descriptor, "wb", out);
    if (descriptor >= 0)
        (void)close(descriptor);
    return 0;
}

/* Permissions come from the folder. */
int fdiv_create_file(const char *path, const char *like, FILE **out)
{
    (void)like;
    return as_stream(open_binary(path, O_WRONLY | O_CREAT | O_EXCL), "wb", out);
}

const char *fdiv_temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR") ? getenv("TMPDIR") : getenv("TEMP");
    return chosen && *chosen ? chosen : ".";
}

/* The environment gives the folder in the system's code page, so this path is not widened. */
int fdiv_create_unnamed(FILE **out)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_TEMPORARY | O_BINARY | CLOSE_ON_EXEC;
    char path[FDIV_PATH_SIZE];
    int cause = EEXIST;
    while (cause == EEXIST) {
        fdiv_format(path, sizeof path, "%s/fdiv-%.9f", fdiv_temporary_folder(), fdiv_now());
        cause = as_stream(open(path, flags, S_IREAD | S_IWRITE), "w+b", out);
    }
    return cause;
}

int fdiv_sync_file(FILE *file)
{
    return _commit(fileno(file)) == 0 ? 0 : errno;
}

int fdiv_rename_file(const char *from, const char *to)
{
    const DWORD flags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    return MoveFileExW(widen(from).text, widen(to).text, flags) ? 0 : EACCES;
}

void fdiv_remove_file(const char *path)
{
    (void)_wunlink(widen(path).text);
}

int fdiv_open_locked(const char *path, int *lock)
{
    if ((*lock = open_binary(path, O_RDWR | O_CREAT)) < 0)
        return errno;
    if (LockFileEx(handle_of(*lock), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &(OVERLAPPED){0}))
        return 0;
    (void)close(*lock);
    return ENOLCK;
}

int fdiv_hold_signals(int (*run)(const void *context), const void *context)
{
    return run(context);
}

#endif /* ==== Every system, on what is above ==================================================   \
        */

#ifndef __linux__
void fdiv_move_away(pthread_t thread)
{
    (void)thread;
}

void fdiv_ask_for_huge_pages(char *memory, size_t bytes)
{
    (void)memory, (void)bytes;
}
#endif

int fdiv_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    former_locale before = enter_c_locale();
    int length = vsnprintf(out, size, format, arguments);
    leave_c_locale(before);
    return length;
}

int fdiv_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = fdiv_vformat(out, size, format, arguments);
    va_end(arguments);
    return length;
}

double fdiv_strtod(const char *text, char **end)
{
    former_locale before = enter_c_locale();
    double number = strtod(text, end);
    leave_c_locale(before);
    return number;
}
