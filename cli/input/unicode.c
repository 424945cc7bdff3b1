#include "input/unicode.h"

#include <stdlib.h>
#include <utf8proc.h>

bool cli_is_ascii(const char *bytes, size_t size)
{
    unsigned char all = 0;
    for (size_t i = 0; i < size; i++)
        all |= (unsigned char)bytes[i];
    return all < 0x80;
}

bool cli_compose(char **text, size_t *size)
{
    if (cli_is_ascii(*text, *size))
        return true;
    utf8proc_uint8_t *composed = NULL;
    utf8proc_ssize_t length = utf8proc_map((utf8proc_uint8_t *)*text, (utf8proc_ssize_t)*size,
                                           &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (length < 0)
        return length == UTF8PROC_ERROR_INVALIDUTF8;
    free(*text);
    *text = (char *)composed;
    *size = (size_t)length;
    return true;
}
