#include "input/number.h"

#include <cmath>
#include <fast_float/fast_float.h>

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    return at;
}

static const uint64_t powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                         100000, 1000000, 10000000, 100000000};

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const uint64_t ones = 0x0101010101010101;

/* The top bit of each of eight characters that is no digit; exact up to the first of those. */
static inline uint64_t find_others(uint64_t characters)
{
    return ((characters + ones * (0x7f - '9')) | (characters - ones * '0')) & ones * 0x80;
}

/* Appends up to eight digits to `value`, without a branch. Returns how many there were. */
static inline size_t take_digits(uint64_t characters, uint64_t *value)
{
    size_t count =
        ((size_t)__builtin_ctzll(find_others(characters) >> 7 | UINT64_C(1) << 63) + 1) / 8;
    uint64_t aligned = (characters - ones * '0') << (32 - 4 * count) << (32 - 4 * count);
    *value = *value * powers_of_ten[count] +
             fast_float::parse_eight_digits_unrolled(aligned + ones * '0');
    return count;
}

static inline size_t take_fraction(const char *at, uint64_t *value)
{
    uint64_t first = fast_float::read_u64(at);
    if (find_others(first) != 0)
        return take_digits(first, value);
    *value = *value * powers_of_ten[8] + fast_float::parse_eight_digits_unrolled(first);
    size_t places = 8 + take_digits(fast_float::read_u64(at + 8), value);
    /* Shortest spellings have a 17th place or not at random, so that one takes no branch. */
    uint64_t digit = (unsigned char)(at[places] - '0'), is_more = digit < 10;
    *value += (9 * *value + digit) & -is_more;
    for (places += is_more; is_digit(at[places]); places++)
        *value = 10 * *value + (uint64_t)(at[places] - '0');
    return places;
}

/* As printf writes it: e, a sign and two digits. */
static inline bool take_exponent(const char **at, int64_t *exponent)
{
    const char *e = *at;
    if (((e[1] - '+') & ~2) != 0 || !is_digit(e[2]) || !is_digit(e[3]) || is_digit(e[4]))
        return false;
    *exponent =
        (int64_t)(',' - e[1]) * (10 * (e[2] - '0') + e[3] - '0'); /* + and - flank the comma */
    *at += 4;
    return true;
}

/* Digits with a decimal mark, 19 at most, as nearly all data are: fast_float's own scan, a digit at
 * a time, would take twice as long. Returns their end, or NULL to leave the number to that scan. */
static inline const char *parse_decimal(const char *at, char mark, double *size)
{
    uint64_t value = 0;
    const char *start = at;
    for (; is_digit(*at); at++)
        value = 10 * value + (uint64_t)(*at - '0');
    size_t whole = (size_t)(at - start), places = 0;
    if (*at == mark) {
        places = take_fraction(++at, &value);
        at += places;
    }
    int64_t exponent = 0;
    if (whole == 0 || whole + places > 19 ||
        ((*at | 0x20) == 'e' && !take_exponent(&at, &exponent)))
        return nullptr;
    if (places <= 8 && whole <= 7 &&
        exponent == 0) { /* both are exact as doubles, so the quotient is rounded right */
        *size = (double)(int64_t)value / (double)(int64_t)powers_of_ten[places];
        return at;
    }
    auto rounded = fast_float::compute_float<fast_float::binary_format<double>>(
        exponent - (int64_t)places, value);
    fast_float::to_float(false, rounded, *size);
    return rounded.power2 >= 0 ? at : nullptr;
}

/* Returns the number's end, or `at` if there is none. */
__attribute__((noinline)) static const char *parse_any(const char *at, const char *end, char mark,
                                                       double *number)
{
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    auto parsed = fast_float::from_chars_advanced(at, end, *number, options);
    if (parsed.ec == std::errc())
        return parsed.ptr;
    *number = NAN;
    return at;
}

/* The sign takes no branch, because in data it
 * is a coin toss that the processor would guess wrong half the time. */
static inline const char *parse_plain(const char *at, char mark, double *number)
{
    static const double signs[] = {1, -1};
    size_t is_negative = *at == '-';
    double size = 0;
    const char *stop = parse_decimal(at + is_negative, mark, &size);
    *number = signs[is_negative] * size;
    return stop;
}

size_t cli_take_numbers(cli_fields *fields, char delimiter, char mark, double *numbers, size_t most)
{
    const char *at = fields->at, *end = fields->end;
    size_t count = 0;
    for (; count < most && at <= end; count++) {
        const char *stop = parse_plain(at, mark, &numbers[count]);
        if (stop && (*stop == delimiter || stop == end)) {
            at = stop + 1;
            continue;
        }
        const char *start = skip_spaces(at, end);
        stop = parse_any(start, end, mark, &numbers[count]);
        if (stop == start && delimiter == ' ')
            break;
        if (stop != end && *stop != delimiter && (stop = skip_spaces(stop, end)) != end &&
            *stop != delimiter)
            break;
        at = stop + 1;
    }
    fields->at = delimiter == ' ' && skip_spaces(at, end) == end ? end + 1 : at;
    return count;
}

bool cli_parse_number(const char *text, size_t length, char mark, double *number)
{
    return parse_any(text, text + length, mark, number) == text + length && !std::isnan(*number);
}
