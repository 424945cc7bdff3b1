/* Finding the equal texts of a column that is held as objects, or at a fixed width. Unlike the
 * words of base/dictionary.h, these may hold NUL, and most are told apart by one comparison. */
#include "base/arena.h"
#include "fdiv.h"

#include <string.h>

typedef struct {
    const char *bytes; /* NULL for an item that is no text */
    size_t size;
    uint64_t hash; /* with the size, it determines a text of up to 8 bytes */
} text;

typedef struct {
    fdiv_arena arena;
    text *texts;     /* for each code */
    uint32_t *slots; /* a code plus one, or 0 */
    size_t count;
    int bits; /* of a slot's number */
} table;

static inline text hashed(const char *bytes, size_t size)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = 0, last = 0;
    for (size_t at = 0; at + sizeof last < size; at += sizeof last) {
        memcpy(&last, bytes + at, sizeof last);
        hash = (hash ^ last) * odd;
        hash ^= hash >> 32;
    }
    if (size >= sizeof last)
        memcpy(&last, bytes + size - sizeof last, sizeof last);
    else if (size > 0) /* the last byte repeats, so that no branch depends on the size */
        for (size_t i = 0; i < sizeof last - 1; i++)
            last = last << 8 | (unsigned char)bytes[i < size ? i : size - 1];
    return (text){bytes, size, (hash ^ last) * odd};
}

/* The text's slot, or the free one where it belongs. */
static inline uint32_t *slot_for(const table *all, text wanted)
{
    size_t mask = ((size_t)1 << all->bits) - 1;
    for (size_t i = wanted.hash >> (64 - all->bits);; i = (i + 1) & mask) {
        if (!all->slots[i])
            return &all->slots[i];
        const text *known = &all->texts[all->slots[i] - 1];
        if (known->hash == wanted.hash && known->size == wanted.size &&
            (wanted.size <= sizeof wanted.hash || !memcmp(known->bytes, wanted.bytes, wanted.size)))
            return &all->slots[i];
    }
}

/* Keeps three quarters of the slots free. */
static bool make_room(table *all)
{
    if (all->bits && 4 * all->count < (size_t)1 << all->bits)
        return true;
    table larger = {.count = all->count, .bits = all->bits ? all->bits + 1 : 12};
    size_t slots = (size_t)1 << larger.bits;
    larger.texts = fdiv_arena_allocate(&larger.arena, slots / 4, sizeof(text));
    larger.slots = fdiv_arena_allocate(&larger.arena, slots, sizeof(uint32_t));
    bool has_room = larger.texts && larger.slots;
    for (size_t code = 0; has_room && code < all->count; code++)
        if ((larger.texts[code] = all->texts[code]).bytes)
            *slot_for(&larger, larger.texts[code]) = (uint32_t)code + 1;
    fdiv_arena_free(&all->arena);
    *all = larger;
    return has_room;
}

size_t fdiv_code_texts(const void *items, size_t count, ptrdiff_t stride, size_t size,
                       fdiv_text_of *text_of, void (*on_other)(void), uint32_t *codes,
                       uint32_t *firsts)
{
    table all = {0};
    void *other = NULL; /* the last object that was no text: often the one for missing values */
    uint32_t other_slot = 0;
    size_t row = 0;
    for (bool has_room = count < UINT32_MAX && make_room(&all); has_room && row < count; row++) {
        const char *bytes = (const char *)items + (ptrdiff_t)row * stride;
        ptrdiff_t length = (ptrdiff_t)size;
        if (text_of) {
            void *object = NULL;
            memcpy((void *)&object, bytes, sizeof object);
            bytes = object && object != other ? text_of(object, &length) : NULL;
            if (!bytes && object != other) {
                on_other();
                other = object;
                other_slot = 0;
            }
        }
        text found = bytes ? hashed(bytes, (size_t)length) : (text){0};
        uint32_t *slot = bytes ? slot_for(&all, found) : &other_slot;
        codes[row] = *slot - 1;
        if (*slot)
            continue;
        firsts[all.count] = (uint32_t)row;
        all.texts[all.count] = found;
        codes[row] = (uint32_t)all.count;
        *slot = (uint32_t)++all.count;
        has_room = make_room(&all);
    }
    fdiv_arena_free(&all.arena);
    return row == count ? all.count : 0;
}
