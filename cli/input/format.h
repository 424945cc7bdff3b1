/* What the user said about the input files. Whatever is zero or NULL, the files show themselves. */
#ifndef CLI_INPUT_FORMAT_H
#define CLI_INPUT_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *encoding;
    char delimiter, decimal;
    bool has_no_header;
    size_t header_line;
} cli_format;

#endif
