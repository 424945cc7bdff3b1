#include "base/dictionary.h"

#include "base/random.h"

#include <string.h>

typedef struct fdiv_dictionary_slot {
    uint32_t hash;
    uint32_t place; /* the word's number plus one; 0 in a free slot */
} slot;

static uint32_t hash_of(const char *word)
{
    uint64_t hash = 0;
    for (; *word; word++)
        hash = (hash ^ (unsigned char)*word) * 0x100000001b3U; /* as in FNV-1a */
    return (uint32_t)fdiv_mix(hash);
}

/* The word's slot, or the free one where it belongs. Without a word, just a free one. */
static slot *slot_for(const fdiv_dictionary *dictionary, const char *word, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        slot *at = &dictionary->slots[i & (dictionary->capacity - 1)];
        if (!at->place ||
            (word && at->hash == hash && strcmp(dictionary->words[at->place - 1], word) == 0))
            return at;
    }
}

size_t fdiv_dictionary_find(const fdiv_dictionary *dictionary, const char *word)
{
    uint32_t place = dictionary->count ? slot_for(dictionary, word, hash_of(word))->place : 0;
    return place ? place - 1 : dictionary->count;
}

static fdiv_status grow(fdiv_job *job, fdiv_dictionary *dictionary)
{
    size_t capacity = dictionary->capacity ? 4 * dictionary->capacity : 64;
    fdiv_dictionary larger = {FDIV_NEW(job, const char *, capacity / 2), dictionary->count,
                              FDIV_NEW(job, slot, capacity), capacity};
    for (size_t i = 0; i < dictionary->count; i++)
        larger.words[i] = dictionary->words[i];
    for (size_t i = 0; i < dictionary->capacity; i++)
        if (dictionary->slots[i].place)
            *slot_for(&larger, NULL, dictionary->slots[i].hash) = dictionary->slots[i];
    *dictionary = larger;
    return FDIV_OK;
}

fdiv_status fdiv_dictionary_add(fdiv_job *job, fdiv_dictionary *dictionary, const char *word,
                                size_t *number)
{
    if (2 * dictionary->count == dictionary->capacity)
        FDIV_TRY(grow(job, dictionary));
    uint32_t hash = hash_of(word);
    slot *at = slot_for(dictionary, word, hash);
    if (!at->place) {
        dictionary->words[dictionary->count++] = word;
        *at = (slot){hash, (uint32_t)dictionary->count};
    }
    *number = at->place - 1;
    return FDIV_OK;
}

fdiv_status fdiv_dictionary_of(fdiv_job *job, const char *const *words, size_t count,
                               fdiv_dictionary *dictionary)
{
    *dictionary = (fdiv_dictionary){0};
    for (size_t i = 0; i < count; i++)
        FDIV_TRY(fdiv_dictionary_add(job, dictionary, words[i], &(size_t){0}));
    return FDIV_OK;
}
