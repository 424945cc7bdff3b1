#include "base/parallel.h"

#include "base/numeric.h"

#include <pthread.h>
#include <time.h>

typedef struct {
    fdiv_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    size_t running; /* under the lock */
} task_queue;

typedef struct {
    _Alignas(FDIV_ALIGNMENT) task_queue *queue;
    fdiv_job job;
    fdiv_error error;
    fdiv_status status;
    size_t index; /* of the last task taken */
    pthread_t thread;
} worker;

static void init_worker(worker *self, const fdiv_job *job, task_queue *queue, size_t number)
{
    self->queue = queue;
    self->status = FDIV_OK;
    self->job = fdiv_job_apart(job);
    self->job.error = &self->error;
    self->job.threads = 1;
    self->job.worker = number;
    self->job.is_caller = job->is_caller && number == 0;
}

static void run_tasks(worker *self)
{
    task_queue *queue = self->queue;
    while ((self->index = queue->next++) < queue->count) {
        self->status = fdiv_advance(&self->job, 0);
        if (self->status == FDIV_OK)
            self->status = queue->task(&self->job, queue->context, self->index);
        fdiv_arena_free(&self->job.arena);
        if (self->status != FDIV_OK) {
            queue->next = queue->count;
            return;
        }
    }
}

static void *run_thread(void *argument)
{
    worker *self = argument;
    run_tasks(self);
    pthread_mutex_lock(&self->queue->lock);
    self->queue->running--;
    pthread_cond_signal(&self->queue->finished);
    pthread_mutex_unlock(&self->queue->lock);
    return NULL;
}

/* Keeps reporting progress while it waits, so that a long last task can still be cancelled. */
static void wait_for_threads(fdiv_job *job, task_queue *queue)
{
    enum { timeout = 50000000, second = 1000000000 };
    pthread_mutex_lock(&queue->lock);
    while (queue->running > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + timeout) / second;
        until.tv_nsec = (until.tv_nsec + timeout) % second;
        pthread_cond_timedwait(&queue->finished, &queue->lock, &until);
        (void)fdiv_advance(job, 0);
    }
    pthread_mutex_unlock(&queue->lock);
}

size_t fdiv_threads(const fdiv_job *job)
{
    if (!job->threads && !job->shared->processors)
        job->shared->processors = fdiv_processors();
    return job->threads ? job->threads : job->shared->processors;
}

size_t fdiv_workers(const fdiv_job *job, size_t count, double nanoseconds)
{
    const double least_per_thread = 2e5; /* starting one takes up to 150 microseconds */
    size_t useful = (size_t)fmin(nanoseconds / least_per_thread, (double)count);
    return useful > 1 ? fdiv_min(useful, fdiv_threads(job)) : 1;
}

fdiv_status fdiv_parallel(fdiv_job *job, size_t workers, size_t count, fdiv_task *task,
                          void *context)
{
    fdiv_arena mark = job->arena;
    worker *all = FDIV_NEW(job, worker, workers);
    task_queue queue = {.task = task,
                        .context = context,
                        .count = count,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .finished = PTHREAD_COND_INITIALIZER};

    /* A thread that cannot start only leaves more tasks to the others. */
    size_t started = 1;
    pthread_mutex_lock(&queue.lock);
    for (; started < workers; started++, queue.running++) {
        init_worker(&all[started], job, &queue, started);
        if (fdiv_start_thread(&all[started].thread, run_thread, &all[started]) != 0)
            break;
        fdiv_move_away(all[started].thread); /* the lock keeps the thread from ending first */
    }
    pthread_mutex_unlock(&queue.lock);
    init_worker(all, job, &queue, 0);
    run_tasks(all);
    wait_for_threads(job, &queue);

    const worker *failed = NULL;
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(all[i].thread, NULL);
        if (all[i].status != FDIV_OK && (!failed || all[i].index < failed->index))
            failed = &all[i];
    }
    fdiv_status status = failed ? FDIV_FAIL(job->error, failed->status, "%s", failed->error.message)
                                : fdiv_advance(job, 0);
    pthread_cond_destroy(&queue.finished);
    pthread_mutex_destroy(&queue.lock);
    fdiv_arena_rewind(&job->arena, mark);
    return status;
}
