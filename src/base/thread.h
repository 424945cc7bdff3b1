/* Starting threads where they can run at once. */
#ifndef FDIV_BASE_THREAD_H
#define FDIV_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The processors that this process may use. */
size_t fdiv_processors(void);

/* As pthread_create, and true if it worked. The thread must not end before this returns. */
bool fdiv_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
