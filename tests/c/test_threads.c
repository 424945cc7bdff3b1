/* Whole jobs on several threads, and several at once on the same samples. This is what gives
 * ThreadSanitizer something to see. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { rows = 4000, width = 4 };

typedef fdiv_status two_sample_job(const fdiv_sample *, const fdiv_sample *, const fdiv_options *,
                                   fdiv_result **, fdiv_error *);

typedef struct {
    two_sample_job *job;
    const char *options[8];
} job_case;

typedef struct {
    const job_case *task;
    fdiv_sample **samples;
    const char *threads;
    char *json;
} caller;

static fdiv_status on_a_profile(const fdiv_sample *p, const fdiv_sample *q,
                                const fdiv_options *options, fdiv_result **result,
                                fdiv_error *error)
{
    fdiv_sample *empty = NULL, *full = NULL;
    fdiv_status status = fdiv_profile_start(q, NULL, options, &empty, error);
    if (status == FDIV_OK &&
        (status = fdiv_profile_add(empty, q, options, &full, error)) == FDIV_OK)
        status = fdiv_estimate(p, full, options, result, error);
    fdiv_sample_free(empty);
    fdiv_sample_free(full);
    return status;
}

static fdiv_status transport(const fdiv_sample *p, const fdiv_sample *q,
                             const fdiv_options *options, fdiv_result **result, fdiv_error *error)
{
    return fdiv_transport(p, q, options, NULL, result, error);
}

/* A narrow P in place of the given one. */
static fdiv_status by_models(const fdiv_sample *p, const fdiv_sample *q,
                             const fdiv_options *options, fdiv_result **result, fdiv_error *error)
{
    (void)p;
    float numbers[rows][width];
    fdiv_random random = fdiv_random_stream(2, "test", 0);
    for (int i = 0; i < rows * width; i++)
        numbers[i / width][i % width] = (float)(fdiv_random_normal(&random) / 50);
    fdiv_sample *narrow = fdiv_sample_new(rows, NULL);
    fdiv_status status = fdiv_sample_add_matrix(narrow, FDIV_FLOAT32, numbers, width,
                                                sizeof numbers[0], sizeof(float), error);
    status = status == FDIV_OK ? fdiv_estimate(narrow, q, options, result, error) : status;
    fdiv_sample_free(narrow);
    return status;
}

static fdiv_status monitor(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                           fdiv_result **result, fdiv_error *error)
{
    return fdiv_monitor(&(fdiv_monitored){&p, 1, .reference = q}, options, result, error);
}

/* The current rows stand for the training rows too, but for a shift. */
static fdiv_status synthetic(const fdiv_sample *p, const fdiv_sample *q,
                             const fdiv_options *options, fdiv_result **result, fdiv_error *error)
{
    float *numbers = malloc(sizeof(float[rows][width]));
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (int i = 0; i < rows * width; i++)
        numbers[i] = (float)(fdiv_random_normal(&random) + 0.01);
    fdiv_sample *training = fdiv_sample_new(rows, NULL);
    fdiv_status status = fdiv_sample_add_matrix(training, FDIV_FLOAT32, numbers, width,
                                                sizeof(float[width]), sizeof(float), error);
    if (status == FDIV_OK)
        status = fdiv_report_synthetic(p, q, training, options, result, error);
    fdiv_sample_free(training);
    free(numbers);
    return status;
}

static fdiv_status changes(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                           fdiv_result **result, fdiv_error *error)
{
    (void)p, (void)q;
    float numbers[rows][width];
    fdiv_random random = fdiv_random_stream(3, "test", 0);
    for (int i = 0; i < rows * width; i++)
        numbers[i / width][i % width] = (float)(fdiv_random_normal(&random) + (i > rows));
    fdiv_sample *moved = fdiv_sample_new(rows, NULL);
    fdiv_status status = fdiv_sample_add_matrix(moved, FDIV_FLOAT32, numbers, width,
                                                sizeof numbers[0], sizeof(float), error);
    status = status == FDIV_OK ? fdiv_change_points(moved, options, result, error) : status;
    fdiv_sample_free(moved);
    return status;
}

static void *call(void *context)
{
    caller *self = context;
    fdiv_options *options = fdiv_options_new();
    fdiv_result *result = NULL;
    fdiv_status status = fdiv_options_set(options, "threads", self->threads, NULL);
    for (const char *const *option = self->task->options; status == FDIV_OK && *option; option += 2)
        status = fdiv_options_set(options, option[0], option[1], NULL);
    if (status == FDIV_OK &&
        self->task->job(self->samples[0], self->samples[1], options, &result, NULL) == FDIV_OK)
        self->json = fdiv_render(result, FDIV_AS_JSON5);
    fdiv_result_free(result);
    fdiv_options_free(options);
    return NULL;
}

static void threads_change_nothing(void **state)
{
    static float numbers[2][rows][width];
    fdiv_sample *samples[2];
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < rows * width; i++)
            numbers[side][i / width][i % width] = (float)(fdiv_random_normal(&random) + 0.3 * side);
        samples[side] = fdiv_sample_new(rows, NULL);
        assert_int_equal(fdiv_sample_add_matrix(samples[side], FDIV_FLOAT32, numbers[side], width,
                                                sizeof numbers[side][0], sizeof(float), NULL),
                         FDIV_OK);
    }
    caller one = {*state, samples, "1", NULL}, three = {*state, samples, "3", NULL};
    pthread_t other;
    assert_int_equal(fdiv_start_thread(&other, call, &one), 0);
    call(&three);
    pthread_join(other, NULL);
    assert_true(one.json && three.json && strcmp(one.json, three.json) == 0);
    fdiv_text_free(one.json);
    fdiv_text_free(three.json);
    fdiv_sample_free(samples[0]);
    fdiv_sample_free(samples[1]);
}

#define CASE(name, ...)                                                                            \
    {                                                                                              \
        name, threads_change_nothing, NULL, NULL, &(job_case)                                      \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE("sliced", fdiv_estimate, {"method", "sliced"}),
        CASE("exact", fdiv_estimate, {"method", "sliced", "exact", "true", "slices", "8"}),
        CASE("neural", fdiv_estimate, {"method", "neural", "epochs", "4", "batch", "4000"}),
        CASE("report, with auto and the test", fdiv_report, {"permutations", "99"}),
        CASE("report on synthetic rows", synthetic, {"permutations", "19"}),
        CASE("density models", by_models, {NULL}),
        CASE("estimate given columns", fdiv_estimate, {"given", "0,1"}),
        CASE("test given columns", fdiv_test, {"given", "0,1"}),
        CASE("explain, with a metric", fdiv_explain, {"metric", "0"}),
        CASE("information of each column", fdiv_mutual_information, {"each", "true", "y", "0"}),
        CASE("information given columns", fdiv_mutual_information, {"given", "0,1"}),
        CASE("profile", on_a_profile, {"method", "sliced", "slices", "32"}),
        CASE("monitor", monitor, {"every", "1000"}),
        CASE("change points", changes, {NULL}),
        CASE("transport", transport, {"steps", "3", "slices", "40"}),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
