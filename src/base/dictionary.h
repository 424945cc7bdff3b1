/* Numbers for distinct words, in the order that they first came. */
#ifndef FDIV_BASE_DICTIONARY_H
#define FDIV_BASE_DICTIONARY_H

#include "base/job.h"

/* Empty when zeroed. It borrows the words. */
typedef struct {
    const char **words;
    size_t count;
    struct fdiv_dictionary_slot *slots;
    size_t capacity;
} fdiv_dictionary;

/* The word's number, or `count` if it has none. */
size_t fdiv_dictionary_find(const fdiv_dictionary *dictionary, const char *word);

/* Gives the word a number unless it has one. */
fdiv_status fdiv_dictionary_add(fdiv_job *job, fdiv_dictionary *dictionary, const char *word,
                                size_t *number);

/* A new dictionary, in which distinct words are numbered by their positions. */
fdiv_status fdiv_dictionary_of(fdiv_job *job, const char *const *words, size_t count,
                               fdiv_dictionary *dictionary);

#endif
