/* All that differs between Linux, macOS and Windows. Threads themselves are POSIX's on all three.
 */
#ifndef FDIV_BASE_SYSTEM_H
#define FDIV_BASE_SYSTEM_H

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* ---- Time, processors and memory ------------------------------------------------------------ */

double fdiv_now(void); /* in seconds, on a clock that never goes back */

/* Offers the processor to other threads; with 0 nanoseconds, only to those that wait for it. */
void fdiv_pause(long nanoseconds);

/* What a control group of either version allows; infinite where it sets no limit. */
typedef struct {
    double processors, bytes;
} fdiv_quota;

fdiv_quota fdiv_read_quota(const char *folder);

/* The least of what the machine has, and of the limits on this process and on its container. */
size_t fdiv_processors(void);
double fdiv_memory_at_hand(void); /* in bytes */

/* As pthread_create, with at least the stack that a job needs: musl gives 128 kB, macOS 512. */
int fdiv_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Linux often queues a new thread behind its busy parent, for milliseconds, while other processors
 * idle. This moves it. */
void fdiv_move_away(pthread_t thread);

/* Where the system gives huge pages only on request, faults can cost more than the work itself. */
void fdiv_ask_for_huge_pages(char *memory, size_t bytes);

/* ---- The C library, without its global state ------------------------------------------------ */

#ifdef __MINGW32__ /* where plain printf means Microsoft's dialect */
#define FDIV_PRINTF(at) __attribute__((format(__MINGW_PRINTF_FORMAT, at, (at) + 1)))
#else
#define FDIV_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#endif

/* As vsnprintf, snprintf and strtod, with a decimal point whatever the locale. */
int fdiv_vformat(char *out, size_t size, const char *format, va_list arguments);
int fdiv_format(char *out, size_t size, const char *format, ...) FDIV_PRINTF(3);
double fdiv_strtod(const char *text, char **end);

double fdiv_log_gamma(double x);

/* ---- Files, whose paths are UTF-8 on Windows. An int is 0, or the errno of a failure -------- */

enum { FDIV_PATH_SIZE = 4096 };

/* The length of the path's folder, with its last separator. */
size_t fdiv_folder_length(const char *path);

/* Where a symbolic link leads, even if no file is there yet. */
int fdiv_follow_links(const char *path, char file[FDIV_PATH_SIZE]);

/* Opens a pipe or a device for writing. Anything else leaves `out` NULL, and is no failure. */
int fdiv_open_special(const char *path, FILE **out);

/* Fails if `path` exists. The new file has the permissions of the file `like`, if there is one. */
int fdiv_create_file(const char *path, const char *like, FILE **out);

/* A file to write and read, which no one else can open and which ends when it is closed. */
const char *fdiv_temporary_folder(void);
int fdiv_create_unnamed(FILE **out);

int fdiv_sync_file(FILE *file);
int fdiv_rename_file(const char *from, const char *to); /* which replaces `to` in one step */
void fdiv_remove_file(const char *path);

/* Creates the file if need be, and waits for its lock. fdiv_unlock_file frees that. */
int fdiv_open_locked(const char *path, int *lock);

/* The calling thread's signals wait until `run` returns. */
int fdiv_hold_signals(int (*run)(const void *context), const void *context);

#endif
