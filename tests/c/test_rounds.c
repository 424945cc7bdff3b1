#include "support.h"

#include "base/parallel.h"

enum { TASKS = 7, ROUNDS = 3000 };

typedef struct {
    size_t round, failing_round, strays;
    size_t seen[TASKS]; /* the round that each task last saw, plus one */
    size_t runs[TASKS];
} record;

static void note(fdiv_job *job, void *context, size_t index)
{
    (void)job;
    record *r = context;
    r->seen[index] = r->round + 1;
    r->runs[index]++;
}

static fdiv_status end_round(fdiv_job *job, void *context)
{
    record *r = context;
    r->round++;
    for (size_t i = 0; i < TASKS; i++)
        r->strays += r->seen[i] != r->round || r->runs[i] != r->round || !job->is_caller;
    return r->round == r->failing_round ? FDIV_FAIL(job->error, FDIV_BAD_INPUT, "enough") : FDIV_OK;
}

TEST(each_task_runs_once_in_each_round)
{
    fdiv_job job = TEST_JOB();
    for (size_t workers = 1; workers <= 16; workers *= 2) {
        record r = {0};
        fdiv_rounds rounds = {ROUNDS, TASKS, note, end_round, &r};
        assert_int_equal(fdiv_run_rounds(&job, workers, &rounds), FDIV_OK);
        assert_int_equal(r.round, ROUNDS);
        assert_int_equal(r.strays, 0);
    }
    fdiv_job_free(&job);
}

TEST(a_failure_or_a_cancelled_job_ends_the_rounds)
{
    for (size_t workers = 1; workers <= 4; workers *= 2) {
        fdiv_job job = TEST_JOB();
        record r = {.failing_round = 5};
        fdiv_rounds rounds = {ROUNDS, TASKS, note, end_round, &r};
        assert_int_equal(fdiv_run_rounds(&job, workers, &rounds), FDIV_BAD_INPUT);
        assert_string_equal(job.error->message, "enough");
        job.shared->cancelled = true;
        assert_int_equal(fdiv_run_rounds(&job, workers, &rounds), FDIV_CANCELLED);
        assert_int_equal(r.round, 5);
        fdiv_job_free(&job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_in_each_round),
        cmocka_unit_test(a_failure_or_a_cancelled_job_ends_the_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
