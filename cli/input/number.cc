#include "input/number.h"

#include <cmath>
#include <fast_float/fast_float.h>

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

bool cli_parse_numbers(const char *text, size_t length, char delimiter, char mark, double *numbers,
                       size_t count)
{
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const char *at = text, *end = text + length;
    size_t found = 0;
    for (size_t j = 0; j < count; j++) {
        if (j > 0 && (at == end || *at++ != delimiter))
            return false;
        at = skip_spaces(at, end);
        auto parsed = fast_float::from_chars_advanced(at, end, numbers[j], options);
        if (parsed.ec == std::errc()) {
            at = parsed.ptr;
            found++;
        } else {
            numbers[j] = NAN;
        }
    }
    return skip_spaces(at, end) == end && found >= (delimiter == ' ' ? count : 1);
}
