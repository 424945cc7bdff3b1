#include "base/error.h"

void fdiv_set_error(fdiv_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    fdiv_vformat(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
