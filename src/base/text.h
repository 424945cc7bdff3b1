/* Small helpers for text: numbers, case, UTF-8, and excerpts for messages. */
#ifndef FDIV_BASE_TEXT_H
#define FDIV_BASE_TEXT_H

#include "base/system.h"

/* True if the whole of `text` is a number. */
bool fdiv_parse_number(const char *text, double *number);

/* As strncasecmp in the C locale: in Turkish, I is no capital of i. */
int fdiv_compare_caseless(const char *a, const char *b, size_t most);

/* As stpcpy: copies the text, and returns its end in `out`. */
char *fdiv_copy_text(char *out, const char *text);

/* True if `word` is one of `words`, which spaces or bars separate. */
bool fdiv_is_among(const char *word, const char *words);

/* The character that `text` starts with. A byte that is no UTF-8 reads as U+FFFD. */
typedef struct {
    unsigned code;
    size_t length;
    bool is_control; /* it moves a terminal's cursor or turns the direction of the text after it */
} fdiv_character;

fdiv_character fdiv_next_character(const char *text);

typedef struct {
    char text[208];
} fdiv_excerpt;

/* For messages: at most `most` bytes of whole characters, up to 200, and "..." if there is more. */
fdiv_excerpt fdiv_shorten(const char *word, size_t most);

/* For messages: the ending of a regular noun after this count. */
static inline const char *fdiv_plural(double count)
{
    return count == 1 ? "" : "s";
}

/* For messages: "'a', 'b' and 7 more". */
fdiv_excerpt fdiv_list_words(const char *const *words, size_t count);

#endif
