#include "base/team.h"

#include "base/parallel.h"

#include <sched.h>
#include <time.h>

/* Tasks are numbered on through the rounds. */
typedef struct {
    _Alignas(FDIV_ALIGNMENT) atomic_size_t released;
    atomic_size_t taken, done;
    atomic_bool over;
    _Alignas(FDIV_ALIGNMENT) const fdiv_rounds *rounds;
} team;

/* Spins for some tens of microseconds, then offers the processor to others, and at last sleeps. */
static void pause_after(size_t tries)
{
    enum { spins = 50000, yields = 500, nap_nanoseconds = 50000 };
    if (tries > spins + yields)
        nanosleep(&(struct timespec){.tv_nsec = nap_nanoseconds}, NULL);
    else if (tries > spins)
        sched_yield();
}

static bool take_task(fdiv_job *job, team *shared)
{
    size_t number = shared->taken;
    while (number < shared->released)
        if (atomic_compare_exchange_weak(&shared->taken, &number, number + 1)) {
            const fdiv_rounds *rounds = shared->rounds;
            rounds->task(job, rounds->context, 1 + number % (rounds->tasks - 1));
            shared->done++;
            return true;
        }
    return false;
}

static fdiv_status lead(fdiv_job *job, team *shared)
{
    const fdiv_rounds *rounds = shared->rounds;
    for (size_t round = 1; round <= rounds->rounds; round++) {
        /* Task 0 is the leader's own, and is not counted. */
        atomic_store_explicit(&shared->released, round * (rounds->tasks - 1), memory_order_release);
        rounds->task(job, rounds->context, 0);
        for (size_t tries = 0; shared->done < round * (rounds->tasks - 1);)
            if (!take_task(job, shared))
                pause_after(tries++);
        FDIV_TRY(rounds->conclude(job, rounds->context));
    }
    return FDIV_OK;
}

/* Each helper stays in its first call until the end, so one call is left for the leader. */
static fdiv_status play_part(fdiv_job *job, void *context, size_t index)
{
    (void)index;
    team *shared = context;
    if (job->worker == 0 && !shared->over) {
        fdiv_status status = lead(job, shared);
        shared->over = true;
        return status;
    }
    for (size_t tries = 0; !shared->over && !job->watch->cancelled;)
        if (take_task(job, shared))
            tries = 0;
        else
            pause_after(tries++);
    return FDIV_OK;
}

fdiv_status fdiv_run_rounds(fdiv_job *job, size_t workers, const fdiv_rounds *rounds)
{
    team shared = {.rounds = rounds};
    return fdiv_parallel(job, workers, workers, play_part, &shared);
}
