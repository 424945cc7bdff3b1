#include "base/job.h"

#include <time.h>

static const double report_period = 0.05;

void fdiv_job_free(fdiv_job *job)
{
    fdiv_arena_free(&job->arena);
    fdiv_arena_free(&job->watch->notes_arena);
}

void *fdiv_allocate(fdiv_job *job, size_t count, size_t size)
{
    void *memory = fdiv_arena_allocate(&job->arena, count, size);
    if (!memory)
        fdiv_explain(job->error, "out of memory: could not get %.3g MB while %s",
                     (double)count * (double)size / 1e6, job->watch->stage);
    return memory;
}

fdiv_status fdiv_note(fdiv_job *job, const char *format, ...)
{
    fdiv_watch *watch = job->watch;
    va_list arguments;
    va_start(arguments, format);
    const char *note = fdiv_arena_vformat(&watch->notes_arena, format, arguments);
    va_end(arguments);
    const char **notes =
        fdiv_arena_grow(&watch->notes_arena, watch->notes, watch->note_count, sizeof *notes);
    if (!note || !notes)
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while %s", watch->stage);
    watch->notes = notes;
    notes[watch->note_count++] = note;
    return FDIV_OK;
}

void fdiv_stage(fdiv_job *job, const char *name, size_t work)
{
    job->watch->stage = name;
    job->watch->work = work;
    job->watch->work_done = 0;
}

static void report(fdiv_watch *watch)
{
    double now = fdiv_now();
    if (now < watch->next_report)
        return;
    bool first = watch->next_report == 0; /* quick jobs never call back */
    watch->next_report = now + report_period;
    double done = watch->work ? (double)watch->work_done / (double)watch->work : 0;
    if (!first && watch->progress(watch->context, watch->stage, done < 1 ? done : 1))
        watch->cancelled = true;
}

fdiv_status fdiv_advance(fdiv_job *job, size_t work)
{
    fdiv_watch *watch = job->watch;
    atomic_fetch_add_explicit(&watch->work_done, work, memory_order_relaxed);
    if (job->is_caller && watch->progress && !watch->cancelled)
        report(watch);
    if (watch->cancelled)
        return FDIV_FAIL(job->error, FDIV_CANCELLED, "cancelled while %s", watch->stage);
    return FDIV_OK;
}

double fdiv_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
