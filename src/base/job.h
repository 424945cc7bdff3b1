/* What a running job carries everywhere: memory, its error, its notes, progress and cancelling. */
#ifndef FDIV_BASE_JOB_H
#define FDIV_BASE_JOB_H

#include "base/arena.h"
#include "base/isa.h"

#include <stdatomic.h>

/* The state that a job's threads share. Only the caller's thread touches what is not atomic. */
typedef struct {
    fdiv_progress *progress;
    void *context;
    const char *stage;
    double next_report; /* on fdiv_now's clock */
    size_t work;
    atomic_size_t work_done;
    atomic_bool cancelled;
    atomic_size_t processors; /* 0 until they are counted */
    fdiv_arena notes_arena;
    const char **notes;
    size_t note_count;
} fdiv_shared_state;

/* A job as one of its threads holds it. */
typedef struct {
    fdiv_arena arena; /* freed when the job, or the parallel task, ends */
    fdiv_error *error;
    fdiv_shared_state *shared;
    fdiv_isa isa;
    uint64_t seed;
    size_t threads; /* 0 for one to each processor */
    size_t worker;  /* within the innermost fdiv_parallel: which of its threads this is */
    bool is_caller; /* the thread that started the job, the only one that may call back */
} fdiv_job;

void fdiv_job_free(fdiv_job *job);

/* The same job with an empty arena, for allocations with a lifetime of their own. */
static inline fdiv_job fdiv_job_apart(const fdiv_job *job)
{
    fdiv_job apart = *job;
    apart.arena = (fdiv_arena){0};
    return apart;
}

/* Zeroed memory from the job's arena. On NULL the error is set: return FDIV_NO_MEMORY. */
void *fdiv_allocate(fdiv_job *job, size_t count, size_t size);
/* The same, but where memory runs out these return FDIV_NO_MEMORY from the function that uses them,
 * as FDIV_TRY does. The arena leaves nothing to clean up. */
#define FDIV_ALLOCATE(job, count, size)                                                            \
    __extension__({                                                                                \
        void *allocated = fdiv_allocate(job, count, size);                                         \
        if (!allocated)                                                                            \
            return FDIV_NO_MEMORY;                                                                 \
        allocated;                                                                                 \
    })
#define FDIV_NEW(job, type, count) ((type *)FDIV_ALLOCATE(job, count, sizeof(type)))

/* Sets `text` to a formatted copy in the job's arena. */
fdiv_status fdiv_new_text(fdiv_job *job, const char **text, const char *format, ...) FDIV_PRINTF(3);

/* Adds a sentence to the result's `notes`. Not for parallel tasks. */
fdiv_status fdiv_note(fdiv_job *job, const char *format, ...) FDIV_PRINTF(2);

/* Starts a stage that is complete once fdiv_advance has counted `work`. The name must outlive the
 * job. Not for parallel tasks. */
void fdiv_stage(fdiv_job *job, const char *name, size_t work);

/* Counts work as done, and fails once the caller has cancelled. Any thread may call it, and long
 * loops must, at least ten times a second. */
fdiv_status fdiv_advance(fdiv_job *job, size_t work);

/* For a loop of short iterations: checks for cancelling now and then. */
static inline fdiv_status fdiv_advance_at(fdiv_job *job, size_t iteration)
{
    return iteration % 65536 == 65535 ? fdiv_advance(job, 0) : FDIV_OK;
}

#endif
