/* The options as the library reads them. options.def is the one table behind everything. */
#ifndef FDIV_OPTIONS_OPTIONS_H
#define FDIV_OPTIONS_OPTIONS_H

#include "base/job.h"

typedef struct {
    const char **items;
    size_t count;
} fdiv_list;

/* A number of rows or else a duration; all 0 until it is given. */
typedef struct {
    size_t rows;
    double seconds;
} fdiv_span_of_rows;

/* What holds each kind of option. */
typedef bool fdiv_option_FLAG;
typedef size_t fdiv_option_COUNT;
typedef uint64_t fdiv_option_SEED;
typedef double fdiv_option_NUMBER;
typedef const char *fdiv_option_CHOICE;
typedef const char *fdiv_option_TEXT;
typedef fdiv_span_of_rows fdiv_option_SPAN;
typedef fdiv_list fdiv_option_LIST;

struct fdiv_options { /* NOLINT(clang-analyzer-optin.performance.Padding): in the table's order */
#define OPTION(name, kind, ...) fdiv_option_##kind name;
#include "options/options.def"
#undef OPTION
    struct {
#define OPTION(name, ...) bool name;
#include "options/options.def"
#undef OPTION
    } is_set;
    struct {
        const double *values;
        size_t count, width;
    } own_directions;
    fdiv_function *function;
    void *function_context;
    fdiv_progress *progress;
    void *progress_context;
    fdiv_arena arena;
};

/* Does a job's work, on options that are never NULL. */
typedef fdiv_status fdiv_work(fdiv_job *job, const fdiv_options *options, void *context);

/* Runs `work` as a job with the options' seed, threads and progress, and frees the job's memory. */
fdiv_status fdiv_run(const fdiv_options *options, fdiv_error *error, fdiv_work *work,
                     void *context);

/* Refuses any given option that does not apply to `use`, a job or a method. */
fdiv_status fdiv_options_check(const fdiv_options *options, const char *use, fdiv_error *error);

/* The options that are set and that bear on a result, as text: a name, then its value, and so on. A
 * list has its name before each item. fdiv_options_read sets them again. */
fdiv_status fdiv_options_spell(fdiv_job *job, const fdiv_options *options, fdiv_list *words);
fdiv_status fdiv_options_read(fdiv_options *options, fdiv_list words, fdiv_error *error);

/* The first such option that has another value in `other`, or NULL. */
const char *fdiv_options_differ(const fdiv_options *options, const fdiv_options *other);

/* Sets every option to its default. */
void fdiv_options_init(fdiv_options *options);

#endif
