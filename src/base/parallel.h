/* Threads that live for one call: a pool that outlived it would hang in a forked child. */
#ifndef FDIV_BASE_PARALLEL_H
#define FDIV_BASE_PARALLEL_H

#include "base/job.h"

/* `job` is the task's own: single-threaded, with an arena that is freed when the task returns. */
typedef fdiv_status fdiv_task(fdiv_job *job, void *context, size_t index);

/* The most that the job may use: by default, the processors open to this process. */
size_t fdiv_threads(const fdiv_job *job);

/* How many threads to use for `count` tasks, if together they take about `nanoseconds`. */
size_t fdiv_workers(const fdiv_job *job, size_t count, double nanoseconds);

/* Runs tasks 0 to count - 1, in any order, on at most `workers` threads. Which thread runs a task
 * must not change the result. Of several failures, that of the lowest index is reported. */
fdiv_status fdiv_parallel(fdiv_job *job, size_t workers, size_t count, fdiv_task *task,
                          void *context);

/* Bulk-synchronous parallelism: many short rounds of tasks, each round needing the one before. */
typedef struct {
    size_t rounds, tasks; /* the tasks of a round, one or more, run in any order, on any thread */
    void (*task)(fdiv_job *job, void *context, size_t index);
    fdiv_status (*end_round)(fdiv_job *job, void *context); /* after each round, on this thread */
    void *context;
} fdiv_rounds;

/* No thread waits for another to arrive, only for a task that has begun: workers that the system
 * leaves without a processor cost next to nothing. */
fdiv_status fdiv_run_rounds(fdiv_job *job, size_t workers, const fdiv_rounds *rounds);

#endif
