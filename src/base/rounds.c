#include "base/parallel.h"

/* Tasks are numbered on through the rounds. */
typedef struct {
    _Alignas(FDIV_ALIGNMENT) atomic_size_t released;
    atomic_size_t taken, done;
    atomic_bool over;
    _Alignas(FDIV_ALIGNMENT) const fdiv_rounds *rounds;
} round_queue;

/* Spins for some tens of microseconds, then offers the processor to others, and at last sleeps. */
static void back_off(size_t tries)
{
    enum { spins = 50000, yields = 500, sleep_nanoseconds = 50000 };
    if (tries > spins)
        fdiv_pause(tries > spins + yields ? sleep_nanoseconds : 0);
}

static bool take_task(fdiv_job *job, round_queue *queue)
{
    size_t number = queue->taken;
    while (number < queue->released)
        if (atomic_compare_exchange_weak(&queue->taken, &number, number + 1)) {
            const fdiv_rounds *rounds = queue->rounds;
            rounds->task(job, rounds->context, 1 + number % (rounds->tasks - 1));
            queue->done++;
            return true;
        }
    return false;
}

static fdiv_status run_rounds(fdiv_job *job, round_queue *queue)
{
    const fdiv_rounds *rounds = queue->rounds;
    for (size_t round = 1; round <= rounds->rounds; round++) {
        /* Task 0 is the calling thread's own, and is not counted. */
        atomic_store_explicit(&queue->released, round * (rounds->tasks - 1), memory_order_release);
        rounds->task(job, rounds->context, 0);
        for (size_t tries = 0; queue->done < round * (rounds->tasks - 1);)
            if (!take_task(job, queue))
                back_off(tries++);
        FDIV_TRY(rounds->end_round(job, rounds->context));
    }
    return FDIV_OK;
}

/* Every other worker stays in its first call until the end, so one call is left for worker 0. */
static fdiv_status run_worker(fdiv_job *job, void *context, size_t index)
{
    (void)index;
    round_queue *queue = context;
    if (job->worker == 0 && !queue->over) {
        fdiv_status status = run_rounds(job, queue);
        queue->over = true;
        return status;
    }
    for (size_t tries = 0; !queue->over && !job->shared->cancelled;)
        if (take_task(job, queue))
            tries = 0;
        else
            back_off(tries++);
    return FDIV_OK;
}

fdiv_status fdiv_run_rounds(fdiv_job *job, size_t workers, const fdiv_rounds *rounds)
{
    round_queue queue = {.rounds = rounds};
    return fdiv_parallel(job, workers, workers, run_worker, &queue);
}
