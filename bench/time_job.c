/* Times one job through the C interface, for speed_interfaces.py:
 *
 *     time_job JOB TABLES ROWS WIDTH SECONDS [OPTION VALUE]... < tables
 *
 * The tables are matrices of doubles, row after row. If text follows them, they are cells, column
 * after column, and the text is the columns' names and then the words, each ending in a zero byte.
 * It prints the best time in seconds. */
#include <fdiv.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { most_tables = 3, most_text = 1 << 16 };

typedef struct {
    const char *name;
    size_t tables, rows, width, text_size;
    double *numbers, *gradients;
    char text[most_text];
    fdiv_options *options;
} job;

static fdiv_error error = {"out of memory, or the input does not fit the arguments"};

static void require(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "time_job: %s\n", error.message);
    exit(2);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void add_cells(const job *work, const double *cells, fdiv_sample *sample)
{
    const char *name = work->text, *words = work->text;
    for (size_t j = 0; j < work->width; j++)
        words += strlen(words) + 1;
    size_t size = (size_t)(work->text + work->text_size - words);
    for (size_t j = 0; j < work->width; j++, name += strlen(name) + 1)
        require(!fdiv_sample_add_cells(sample, name, FDIV_INFERRED, cells + j * work->rows, words,
                                       size, &error));
}

static fdiv_sample *describe(const job *work, size_t table)
{
    const double *numbers = work->numbers + table * work->rows * work->width;
    fdiv_sample *sample = fdiv_sample_new(work->rows, NULL);
    require(sample);
    if (work->text_size)
        add_cells(work, numbers, sample);
    else
        require(!fdiv_sample_add_matrix(sample, FDIV_FLOAT64, numbers, work->width,
                                        (ptrdiff_t)(work->width * sizeof(double)), sizeof(double),
                                        &error));
    return sample;
}

static fdiv_status loss(const job *work)
{
    size_t side = work->rows * work->width;
    return fdiv_loss(&(fdiv_batches){FDIV_FLOAT64, work->width, work->rows, work->rows,
                                     work->numbers, work->numbers + side, &(double){0},
                                     work->gradients, work->gradients + side, 0},
                     work->options, &error);
}

static fdiv_status profile(const fdiv_sample *rows, const fdiv_options *options)
{
    fdiv_sample *empty = NULL, *filled = NULL;
    fdiv_status status = fdiv_profile_start(rows, NULL, options, &empty, &error);
    if (status == FDIV_OK)
        status = fdiv_profile_add(empty, rows, options, &filled, &error);
    fdiv_sample_free(empty);
    fdiv_sample_free(filled);
    return status;
}

static fdiv_status dispatch(const job *work, fdiv_sample *const *samples, fdiv_result **result)
{
    const fdiv_sample *p = samples[0], *q = samples[1];
    if (strcmp(work->name, "loss") == 0)
        return loss(work);
    if (strcmp(work->name, "profile") == 0)
        return profile(p, work->options);
    if (strcmp(work->name, "transport") == 0)
        return fdiv_transport(p, q, work->options, NULL, result, &error);
    if (strcmp(work->name, "test") == 0)
        return fdiv_test(p, q, work->options, result, &error);
    if (strcmp(work->name, "report") == 0)
        return fdiv_report_synthetic(p, q, samples[2], work->options, result, &error);
    if (strcmp(work->name, "explain") == 0)
        return fdiv_explain(p, q, work->options, result, &error);
    if (strcmp(work->name, "monitor") == 0)
        return fdiv_monitor(&(fdiv_monitored){&p, 1, false, q}, work->options, result, &error);
    if (strcmp(work->name, "changes") == 0)
        return fdiv_change_points(p, work->options, result, &error);
    if (strcmp(work->name, "mi") == 0)
        return fdiv_mutual_information(p, q, work->options, result, &error);
    return fdiv_estimate(p, q, work->options, result, &error);
}

static double time_once(const job *work)
{
    double start = now();
    fdiv_sample *samples[most_tables] = {0};
    for (size_t k = 0; k < work->tables; k++)
        samples[k] = describe(work, k);
    fdiv_result *result = NULL;
    require(dispatch(work, samples, &result) == FDIV_OK);
    fdiv_result_free(result);
    for (size_t k = 0; k < work->tables; k++)
        fdiv_sample_free(samples[k]);
    return now() - start;
}

int main(int count, char **arguments)
{
    if (count < 6) {
        fputs("usage: time_job JOB TABLES ROWS WIDTH SECONDS [OPTION VALUE]... < tables\n", stderr);
        return 2;
    }
    job work = {.name = arguments[1],
                .tables = strtoul(arguments[2], NULL, 10),
                .rows = strtoul(arguments[3], NULL, 10),
                .width = strtoul(arguments[4], NULL, 10),
                .options = fdiv_options_new()};
    size_t numbers = work.tables * work.rows * work.width;
    work.numbers = calloc(2 * numbers, sizeof(double));
    require(work.tables <= most_tables && work.options && work.numbers &&
            fread(work.numbers, sizeof(double), numbers, stdin) == numbers);
    work.text_size = fread(work.text, 1, most_text, stdin);
    require(work.text_size < most_text);
    work.gradients = work.numbers + numbers;
    for (int i = 6; i + 1 < count; i += 2)
        require(!fdiv_options_set(work.options, arguments[i], arguments[i + 1], &error));

    double best = INFINITY, end = now() + strtod(arguments[5], NULL);
    for (int round = 0; round < 3 || now() < end; round++)
        best = fmin(best, time_once(&work));
    printf("%g\n", best);
    free(work.numbers);
    fdiv_options_free(work.options);
    return 0;
}
