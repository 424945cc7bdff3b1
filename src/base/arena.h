/* Allocations that are freed together, so that no error path needs cleanup of its own. */
#ifndef FDIV_BASE_ARENA_H
#define FDIV_BASE_ARENA_H

#include "base/error.h"

#include <stdarg.h>

enum { FDIV_ALIGNMENT = 64 }; /* a cache line, and the widest vector */

/* Empty when zeroed. A copy marks the present state, for fdiv_arena_rewind. */
typedef struct {
    struct fdiv_allocation *newest;
} fdiv_arena;

/* Zeroed and aligned to FDIV_ALIGNMENT. NULL: no memory. */
void *fdiv_arena_allocate(fdiv_arena *arena, size_t count, size_t size);
char *fdiv_arena_copy(fdiv_arena *arena, const char *text);
char *fdiv_arena_vformat(fdiv_arena *arena, const char *format, va_list arguments);

/* Makes space for one more item in an array of `count` that only this function has grown. */
void *fdiv_arena_grow(fdiv_arena *arena, void *items, size_t count, size_t size);

/* As realloc, for a large array outside any arena, which is then never held twice. `pointer` is the
 * array's address. False, and the array as it was, if memory ran out. */
bool fdiv_resize(void *pointer, size_t count, size_t size);

/* Frees what was allocated since `mark` was copied. */
void fdiv_arena_rewind(fdiv_arena *arena, fdiv_arena mark);
void fdiv_arena_free(fdiv_arena *arena);

#endif
