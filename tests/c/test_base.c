#include "support.h"

#include "base/forward_selection.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/text.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double awkward(fdiv_random *random, int kind)
{
    static const double extremes[] = {-INFINITY,    -DBL_MAX, -0.0,    0.0,
                                      DBL_TRUE_MIN, DBL_MAX,  INFINITY};
    double z = fdiv_random_normal(random);
    switch (kind) {
    case 0:
        return z;
    case 1:
        return round(3 * z);
    case 2:
        return exp(200 * z);
    case 3:
        return 1 + DBL_EPSILON * round(50 * z);
    default:
        return z > 0 ? z * 1e-320 : extremes[fdiv_random_below(random, FDIV_COUNT(extremes))];
    }
}

TEST(sort_agrees_with_qsort)
{
    static double values[20000], expected[20000], scratch[20000];
    const size_t counts[] = {0, 1, 2, 32, 33, 1000, 20000};
    fdiv_random random = fdiv_random_stream(1, "test", 0);
    for (int kind = 0; kind < 5; kind++)
        for (const size_t *count = counts; count < counts + FDIV_COUNT(counts); count++) {
            for (size_t i = 0; i < *count; i++)
                values[i] = expected[i] = awkward(&random, kind);
            qsort(expected, *count, sizeof *expected, ascending);
            fdiv_sort(values, *count, scratch);
            for (size_t i = 0; i < *count; i++)
                assert_close(values[i], expected[i], 0);
        }
}

TEST(quantiles_match_the_tables)
{
    assert_close(fdiv_normal_quantile(0.975), 1.959963984540054, 1e-12);
    assert_close(fdiv_normal_quantile(1e-10), -6.361340902404056, 1e-11);
    assert_close(fdiv_student_quantile(0.975, 1), 12.7062, 1e-4);
    assert_close(fdiv_student_quantile(0.975, 2), 4.3027, 1e-4);
    assert_close(fdiv_student_quantile(0.975, 5), 2.5706, 1e-3);
    assert_close(fdiv_student_quantile(0.975, INFINITY), 1.959964, 1e-6);
}

TEST(normal_draws_have_the_right_moments)
{
    enum { count = 100000 };
    fdiv_random random = fdiv_random_stream(2, "test", 0);
    double mean = 0, square = 0, fourth = 0;
    for (int i = 0; i < count; i++) {
        double z = fdiv_random_normal(&random);
        mean += z / count;
        square += z * z / count;
        fourth += pow(z, 4) / count;
    }
    assert_close(mean, 0, 0.015);
    assert_close(square, 1, 0.02);
    assert_close(fourth, 3, 0.15);
}

TEST(an_impossible_allocation_is_an_error)
{
    fdiv_job job = TEST_JOB();
    assert_null(fdiv_allocate(&job, SIZE_MAX / 2, 4));
    assert_non_null(strstr(job.error->message, "out of memory"));
}

static fdiv_status fail_from_ten(fdiv_job *job, void *context, size_t index)
{
    ((int *)context)[index]++;
    return index < 10 ? FDIV_OK : FDIV_FAIL(job->error, FDIV_BAD_INPUT, "task %zu", index);
}

TEST(parallel_runs_each_task_once_and_reports_the_first_failure)
{
    for (size_t workers = 1; workers < 6; workers++) {
        fdiv_job job = TEST_JOB();
        int runs[20] = {0};
        assert_int_equal(fdiv_parallel(&job, workers, 20, fail_from_ten, runs), FDIV_BAD_INPUT);
        assert_string_equal(job.error->message, "task 10");
        for (int i = 0; i <= 10; i++)
            assert_int_equal(runs[i], 1);
        fdiv_job_free(&job);
    }
}

static int cancel(void *context, const char *stage, double done)
{
    (void)context, (void)stage, (void)done;
    return 1;
}

static fdiv_status run_forever(fdiv_job *job, void *context, size_t index)
{
    (void)context, (void)index;
    for (;;)
        FDIV_TRY(fdiv_advance(job, 0));
}

TEST(cancelling_reaches_every_thread)
{
    fdiv_job job = TEST_JOB();
    job.shared->progress = cancel;
    assert_int_equal(fdiv_parallel(&job, 3, 3, run_forever, NULL), FDIV_CANCELLED);
    fdiv_job_free(&job);
}

TEST(words_are_matched_whole)
{
    assert_true(fdiv_is_among("rank", "auto|rank sliced"));
    assert_false(fdiv_is_among("ran", "auto|rank"));
    assert_false(fdiv_is_among("auto|rank", "auto|rank"));
    assert_false(fdiv_is_among("", "auto|rank"));
}

/* The response is 2 x1 - 3 x3, the regressors are correlated by 1/2, and x4 copies x3. */
TEST(forward_selection_finds_an_exact_fit)
{
    enum { size = 5 };
    double products[size][size], room[size * size], rest = 1;
    fdiv_regressor regressors[size];
    for (size_t a = 0; a < size; a++) {
        for (size_t b = 0; b < size; b++)
            products[a][b] = a == b || (a >= 3 && b >= 3) ? 1 : 0.5;
        regressors[a] =
            (fdiv_regressor){a, .with_response = 2 * products[a][1] - 3 * products[a][3]};
    }
    const fdiv_selection_rule rule = {fdiv_gram_product,  &(fdiv_gram){products[0], size},
                                      .total = 7,         .most = size,
                                      .least_gain = 0.01, .least_rest = 1e-12,
                                      .least_new = 1e-8};
    assert_int_equal(fdiv_select_forward(&rule, regressors, size, room, &rest), 2);
    assert_int_equal(regressors[0].id, 3);
    assert_int_equal(regressors[1].id, 1);
    assert_close(regressors[0].coefficient, -3, 1e-12);
    assert_close(regressors[1].coefficient, 2, 1e-12);
    assert_close(rest, 0, 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sort_agrees_with_qsort),
        cmocka_unit_test(quantiles_match_the_tables),
        cmocka_unit_test(normal_draws_have_the_right_moments),
        cmocka_unit_test(an_impossible_allocation_is_an_error),
        cmocka_unit_test(parallel_runs_each_task_once_and_reports_the_first_failure),
        cmocka_unit_test(cancelling_reaches_every_thread),
        cmocka_unit_test(words_are_matched_whole),
        cmocka_unit_test(forward_selection_finds_an_exact_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
