/* One cell of an Arrow array of strings, binary data or pandas' intervals, as a word. */
#ifndef FDIV_ARROW_TEXT_H
#define FDIV_ARROW_TEXT_H

#include "arrow/rows.h"
#include "ingest/word_pool.h"

typedef struct {
    const char *bytes;
    int64_t length; /* negative if the text lies outside of its buffer */
} fdiv_arrow_text;

/* Room for a text that cannot be used as it is stored. */
typedef struct {
    char abbreviated[FDIV_LONGEST_WORD + 1], printable[4 * FDIV_LONGEST_WORD + 1];
} fdiv_arrow_spelling;

/* Valid UTF-8 without a NUL, in the array or in `spelling`. Sets `has_accents` unless it is ASCII.
 */
fdiv_arrow_text fdiv_arrow_text_at(const fdiv_arrow_rows *rows, int64_t position,
                                   fdiv_arrow_spelling *spelling, bool *has_accents);

#endif
