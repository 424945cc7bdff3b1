#include "base/text.h"

#include "fdiv.h"

#include <string.h>

bool fdiv_parse_number(const char *text, double *number)
{
    char *end = NULL;
    *number = fdiv_strtod(text, &end);
    return end != text && *end == '\0';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

int fdiv_compare_caseless(const char *a, const char *b, size_t most)
{
    for (; most > 0 && *a && lower(*a) == lower(*b); most--, a++)
        b++;
    return most > 0 ? lower(*a) - lower(*b) : 0;
}

char *fdiv_copy_text(char *out, const char *text)
{
    size_t length = strlen(text);
    return (char *)memcpy(out, text, length + 1) + length;
}

bool fdiv_is_among(const char *word, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " |");
        if (length == strlen(word) && memcmp(word, words, length) == 0)
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}

/* The length of the well-formed UTF-8 sequence of several bytes that starts here, or 0. */
static size_t sequence_length(const unsigned char *bytes)
{
    unsigned lead = bytes[0];
    size_t length = lead > 0xf4 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 0;
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (bytes[i] < low || bytes[i] > high)
            return 0;
    return length;
}

fdiv_character fdiv_next_character(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = *bytes < 0x80 ? 1 : sequence_length(bytes);
    if (length == 0)
        return (fdiv_character){0xfffd, 1, false};
    unsigned code = length == 1 ? *bytes : *bytes & 0xffU >> (length + 1);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3fU);
    bool is_directional = code == 0x61c || code == 0x200e || code == 0x200f ||
                          (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return (fdiv_character){code, length,
                            code < ' ' || (code >= 0x7f && code < 0xa0) || is_directional};
}

size_t fdiv_escape(const char *text, char *out, size_t size)
{
    size_t done = 0, length = 0;
    while (text[done] && length + sizeof "\\u0000" <= size) {
        fdiv_character next = fdiv_next_character(text + done);
        if (next.is_control) {
            length += (size_t)fdiv_format(out + length, size - length,
                                          next.code < 0x100 ? "\\x%02x" : "\\u%04x", next.code);
        } else {
            size_t bytes = next.code == 0xfffd ? 3 : next.length;
            memcpy(out + length, next.code == 0xfffd ? "\xef\xbf\xbd" : text + done, bytes);
            length += bytes;
        }
        done += next.length;
    }
    if (size > 0)
        out[length] = '\0';
    return done;
}

fdiv_excerpt fdiv_shorten(const char *word, size_t most)
{
    size_t length = strnlen(word, most);
    while (length > 0 && (word[length] & 0xc0) == 0x80)
        length--;
    fdiv_excerpt excerpt;
    fdiv_format(excerpt.text, sizeof excerpt.text, "%.*s%s", (int)length, word,
                word[length] ? "..." : "");
    return excerpt;
}

fdiv_excerpt fdiv_list_words(const char *const *words, size_t count)
{
    fdiv_excerpt list = {""};
    size_t length = 0, i = 0;
    for (; i < count && length < 120; i++)
        length += (size_t)fdiv_format(list.text + length, sizeof list.text - length, "%s'%s'",
                                      i ? ", " : "", fdiv_shorten(words[i], 45).text);
    if (i < count)
        fdiv_format(list.text + length, sizeof list.text - length, " and %zu more", count - i);
    return list;
}
