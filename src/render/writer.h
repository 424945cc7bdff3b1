/* Text that grows. A failed allocation is remembered and reported once, by fdiv_writer_finish. */
#ifndef FDIV_RENDER_WRITER_H
#define FDIV_RENDER_WRITER_H

#include "base/error.h"

typedef struct {
    char *text;
    size_t length, capacity;
    bool failed;
} fdiv_writer;

void fdiv_write_bytes(fdiv_writer *out, const char *bytes, size_t count);
void fdiv_write(fdiv_writer *out, const char *text);
void fdiv_writef(fdiv_writer *out, const char *format, ...) FDIV_PRINTF(2);

/* Writes the stand-in for an ASCII character and returns true, or returns false if it needs none.
 */
typedef bool fdiv_escape(fdiv_writer *out, char character);

/* Users' text, with U+FFFD for whatever is not UTF-8. */
void fdiv_write_escaped(fdiv_writer *out, const char *text, fdiv_escape *escape);

/* Users' text between two pieces of our own. For a terminal, control characters are spelt out; as
 * markup, the text is safe between tags and within a quoted attribute. */
void fdiv_write_plain(fdiv_writer *out, const char *before, const char *text, const char *after);
void fdiv_write_markup(fdiv_writer *out, const char *before, const char *text, const char *after);

/* The text, for the caller to free, or NULL if memory ran out. */
char *fdiv_writer_finish(fdiv_writer *out);

#endif
