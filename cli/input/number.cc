#include "input/number.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

/* Returns the number's end, or `at` if there is none. The sign takes no branch, because in data it
 * is a coin toss that the processor would guess wrong half the time. */
static inline const char *parse(const char *at, const char *end, char mark, double *number)
{
    static const double signs[] = {1, -1};
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    size_t is_negative = *at == '-';
    const char *start = at + is_negative;
    double size = NAN;
    auto parsed = fast_float::from_chars_advanced(start, end, size, options);
    /* Since version 4, fast_float calls 1e999 an error, and still gives infinity. */
    bool is_number = parsed.ec != std::errc::invalid_argument && *start != '-';
    *number = is_number ? signs[is_negative] * size : NAN;
    return is_number ? parsed.ptr : at;
}

__attribute__((flatten)) size_t cli_take_numbers(cli_fields *fields, char delimiter, char mark,
                                                 double *numbers, size_t most)
{
    const char *at = fields->at, *end = fields->end;
    size_t count = 0;
    for (; count < most && at <= end; count++) {
        const char *start = skip_spaces(at, end), *stop = parse(start, end, mark, &numbers[count]);
        if ((stop == start && delimiter == ' ') || std::fabs(numbers[count]) >= 0x1p53)
            break;
        if (stop != end && *stop != delimiter && (stop = skip_spaces(stop, end)) != end &&
            *stop != delimiter)
            break;
        at = stop + 1;
    }
    fields->at = delimiter == ' ' && skip_spaces(at, end) == end ? end + 1 : at;
    return count;
}

bool cli_parse_number(cli_fields field, char mark, double *number)
{
    return parse(field.at, field.end, mark, number) == field.end && !std::isnan(*number);
}

bool cli_parse_whole(cli_fields field, uint64_t *size)
{
    return std::from_chars(field.at + (*field.at == '-'), field.end, *size).ptr == field.end;
}
