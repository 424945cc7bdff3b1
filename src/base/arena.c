#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

struct fdiv_allocation {
    struct fdiv_allocation *older;
};

static void ask_for_huge_pages(char *memory, size_t bytes)
{
    if (bytes >= 4 << 20)
        fdiv_ask_for_huge_pages(memory, bytes);
}

bool fdiv_resize(void *pointer, size_t count, size_t size)
{
    char *memory = NULL;
    memcpy(&memory, pointer, sizeof memory);
    if (!(memory = realloc(memory, count * size)))
        return false;
    memcpy(pointer, &memory, sizeof memory);
    ask_for_huge_pages(memory, count * size);
    return true;
}

/* One allocation for each request, so that sanitizers see every overrun. Under calloc untouched
 * pages cost nothing, but only malloc has a quick path for small sizes. */
void *fdiv_arena_allocate(fdiv_arena *arena, size_t count, size_t size)
{
    const size_t small = 960;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - FDIV_ALIGNMENT)
        return NULL;
    struct fdiv_allocation *allocation =
        bytes <= small ? malloc(bytes + FDIV_ALIGNMENT) : calloc(1, bytes + FDIV_ALIGNMENT);
    if (!allocation)
        return NULL;
    ask_for_huge_pages((char *)allocation, bytes);
    allocation->older = arena->newest;
    arena->newest = allocation;
    char *memory = (char *)allocation + (FDIV_ALIGNMENT - (uintptr_t)allocation % FDIV_ALIGNMENT);
    return bytes <= small ? memset(memory, 0, bytes) : memory;
}

char *fdiv_arena_copy(fdiv_arena *arena, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = fdiv_arena_allocate(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* Formatting is much of a small job's time: short text is formatted once, and plain text never. */
char *fdiv_arena_vformat(fdiv_arena *arena, const char *format, va_list arguments)
{
    if (strcmp(format, "%s") == 0)
        return fdiv_arena_copy(arena, va_arg(arguments, const char *));
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int length = fdiv_vformat(start, sizeof start, format, again);
    va_end(again);
    if (length >= 0 && (size_t)length < sizeof start)
        return fdiv_arena_copy(arena, start);
    char *text = length < 0 ? NULL : fdiv_arena_allocate(arena, (size_t)length + 1, 1);
    if (text)
        fdiv_vformat(text, (size_t)length + 1, format, arguments);
    return text;
}

void *fdiv_arena_grow(fdiv_arena *arena, void *items, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0; /* the capacity is the next power of two */
    if (!full)
        return items;
    void *larger = fdiv_arena_allocate(arena, count ? 2 * count : 1, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

void fdiv_arena_rewind(fdiv_arena *arena, fdiv_arena mark)
{
    while (arena->newest != mark.newest) {
        struct fdiv_allocation *allocation = arena->newest;
        arena->newest = allocation->older;
        free(allocation);
    }
}

void fdiv_arena_free(fdiv_arena *arena)
{
    fdiv_arena_rewind(arena, (fdiv_arena){0});
}
