/* Bulk-synchronous parallelism: many short rounds of tasks, each round needing the one before. */
#ifndef FDIV_BASE_ROUNDS_H
#define FDIV_BASE_ROUNDS_H

#include "base/job.h"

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
