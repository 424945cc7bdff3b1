/* Plain numbers, at the speed of fast_float. The library reads all other spellings. */
#ifndef CLI_INPUT_NUMBER_H
#define CLI_INPUT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* True if the text is exactly `count` numbers or empty fields, which read as NaN, and not all are
 * empty. With a space as the delimiter, no field is empty. */
bool cli_parse_numbers(const char *text, size_t length, char delimiter, char mark, double *numbers,
                       size_t count);

#ifdef __cplusplus
}
#endif
#endif
