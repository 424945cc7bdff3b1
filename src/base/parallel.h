/* Threads that live for one call: a pool that outlived it would hang in a forked child. */
#ifndef FDIV_BASE_PARALLEL_H
#define FDIV_BASE_PARALLEL_H

#include "base/job.h"
#include "base/thread.h"

/* `job` is the task's own: single-threaded, with an arena that is freed when the task returns. */
typedef fdiv_status fdiv_task(fdiv_job *job, void *context, size_t index);

/* The most that the job may use. */
size_t fdiv_threads(const fdiv_job *job);

/* How many threads to use for `count` tasks, if together they take about `nanoseconds`. */
size_t fdiv_workers(const fdiv_job *job, size_t count, double nanoseconds);

/* Runs tasks 0 to count - 1, in any order, on at most `workers` threads. Which thread runs a task
 * must not change the result. Of several failures, that of the lowest index is reported. */
fdiv_status fdiv_parallel(fdiv_job *job, size_t workers, size_t count, fdiv_task *task,
                          void *context);

#endif
