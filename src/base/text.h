/* Numbers to and from text, with a decimal point whatever the program's locale. */
#ifndef FDIV_BASE_TEXT_H
#define FDIV_BASE_TEXT_H

#include "base/error.h"

#include <stdarg.h>

/* As vsnprintf and snprintf. */
int fdiv_vformat(char *out, size_t size, const char *format, va_list arguments);
int fdiv_format(char *out, size_t size, const char *format, ...) FDIV_PRINTF(3);

/* True if the whole of `text` is a number. */
bool fdiv_parse_number(const char *text, double *number);

/* True if `word` is one of `words`, which spaces or bars separate. */
bool fdiv_is_among(const char *word, const char *words);

#endif
