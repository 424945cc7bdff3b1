#include "base/job.h"

static const double report_period = 0.05;

void fdiv_job_free(fdiv_job *job)
{
    fdiv_arena_free(&job->arena);
    fdiv_arena_free(&job->shared->notes_arena);
}

void *fdiv_allocate(fdiv_job *job, size_t count, size_t size)
{
    void *memory = fdiv_arena_allocate(&job->arena, count, size);
    if (!memory)
        fdiv_set_error(job->error, "out of memory: could not get %.3g MB while %s",
                       (double)count * (double)size / 1e6, job->shared->stage);
    return memory;
}

fdiv_status fdiv_new_text(fdiv_job *job, const char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *text = fdiv_arena_vformat(&job->arena, format, arguments);
    va_end(arguments);
    return *text ? FDIV_OK
                 : FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while %s",
                             job->shared->stage);
}

fdiv_status fdiv_note(fdiv_job *job, const char *format, ...)
{
    fdiv_shared_state *shared = job->shared;
    va_list arguments;
    va_start(arguments, format);
    const char *note = fdiv_arena_vformat(&shared->notes_arena, format, arguments);
    va_end(arguments);
    const char **notes =
        fdiv_arena_grow(&shared->notes_arena, shared->notes, shared->note_count, sizeof *notes);
    if (!note || !notes)
        return FDIV_FAIL(job->error, FDIV_NO_MEMORY, "out of memory while %s", shared->stage);
    shared->notes = notes;
    notes[shared->note_count++] = note;
    return FDIV_OK;
}

void fdiv_stage(fdiv_job *job, const char *name, size_t work)
{
    job->shared->stage = name;
    job->shared->work = work;
    job->shared->work_done = 0;
}

static void report(fdiv_shared_state *shared)
{
    double now = fdiv_now();
    if (now < shared->next_report)
        return;
    bool first = shared->next_report == 0; /* quick jobs never call back */
    shared->next_report = now + report_period;
    double done = shared->work ? (double)shared->work_done / (double)shared->work : 0;
    if (!first && shared->progress(shared->context, shared->stage, done < 1 ? done : 1))
        shared->cancelled = true;
}

fdiv_status fdiv_advance(fdiv_job *job, size_t work)
{
    fdiv_shared_state *shared = job->shared;
    atomic_fetch_add_explicit(&shared->work_done, work, memory_order_relaxed);
    if (job->is_caller && shared->progress && !shared->cancelled)
        report(shared);
    if (shared->cancelled)
        return FDIV_FAIL(job->error, FDIV_CANCELLED, "cancelled while %s", shared->stage);
    return FDIV_OK;
}
