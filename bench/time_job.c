/* Times one job through the C interface, for speed_interfaces.py:
 *
 *     time_job JOB ROWS WIDTH SECONDS [OPTION VALUE]... < numbers
 *
 * The numbers are two matrices of doubles, row after row. It prints the best time in seconds. */
#include <fdiv.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    const char *name;
    size_t rows, width;
    double *numbers, *gradients;
    fdiv_options *options;
} job;

static fdiv_error error = {"out of memory, or too few numbers"};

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

static fdiv_sample *describe(const job *work, size_t side)
{
    fdiv_sample *sample = fdiv_sample_new(work->rows, NULL);
    require(sample &&
            !fdiv_sample_add_matrix(
                sample, FDIV_FLOAT64, work->numbers + side * work->rows * work->width, work->width,
                (ptrdiff_t)(work->width * sizeof(double)), sizeof(double), &error));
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

static fdiv_status dispatch(const job *work, const fdiv_sample *p, const fdiv_sample *q,
                            fdiv_result **result)
{
    if (strcmp(work->name, "loss") == 0)
        return loss(work);
    if (strcmp(work->name, "profile") == 0)
        return profile(p, work->options);
    if (strcmp(work->name, "transport") == 0)
        return fdiv_transport(p, q, work->options, NULL, result, &error);
    if (strcmp(work->name, "test") == 0)
        return fdiv_test(p, q, work->options, result, &error);
    if (strcmp(work->name, "report") == 0)
        return fdiv_report(p, q, work->options, result, &error);
    if (strcmp(work->name, "mi") == 0)
        return fdiv_mutual_information(p, q, work->options, result, &error);
    return fdiv_estimate(p, q, work->options, result, &error);
}

static double time_once(const job *work)
{
    double start = now();
    fdiv_sample *p = describe(work, 0), *q = describe(work, 1);
    fdiv_result *result = NULL;
    require(dispatch(work, p, q, &result) == FDIV_OK);
    fdiv_result_free(result);
    fdiv_sample_free(p);
    fdiv_sample_free(q);
    return now() - start;
}

int main(int count, char **arguments)
{
    if (count < 5) {
        fputs("usage: time_job JOB ROWS WIDTH SECONDS [OPTION VALUE]... < numbers\n", stderr);
        return 2;
    }
    job work = {.name = arguments[1],
                .rows = strtoul(arguments[2], NULL, 10),
                .width = strtoul(arguments[3], NULL, 10),
                .options = fdiv_options_new()};
    size_t numbers = 2 * work.rows * work.width;
    work.numbers = calloc(2 * numbers, sizeof(double));
    require(work.options && work.numbers &&
            fread(work.numbers, sizeof(double), numbers, stdin) == numbers);
    work.gradients = work.numbers + numbers;
    for (int i = 5; i + 1 < count; i += 2)
        require(!fdiv_options_set(work.options, arguments[i], arguments[i + 1], &error));

    double best = INFINITY, end = now() + strtod(arguments[4], NULL);
    for (int round = 0; round < 3 || now() < end; round++)
        best = fmin(best, time_once(&work));
    printf("%g\n", best);
    free(work.numbers);
    fdiv_options_free(work.options);
    return 0;
}
