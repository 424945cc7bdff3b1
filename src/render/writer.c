#include "render/renderers.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static bool reserve(fdiv_writer *out, size_t count)
{
    if (out->failed || out->length + count < out->capacity)
        return !out->failed;
    size_t capacity = 2 * (out->length + count) + 1024;
    char *larger = realloc(out->text, capacity);
    if (larger) {
        out->text = larger;
        out->capacity = capacity;
    }
    out->failed = !larger;
    return larger;
}

void fdiv_write_bytes(fdiv_writer *out, const char *bytes, size_t count)
{
    if (reserve(out, count)) {
        memcpy(out->text + out->length, bytes, count);
        out->length += count;
    }
}

void fdiv_write(fdiv_writer *out, const char *text)
{
    fdiv_write_bytes(out, text, strlen(text));
}

void fdiv_writef(fdiv_writer *out, const char *format, ...)
{
    for (size_t needed = 64; reserve(out, needed);) {
        va_list arguments;
        va_start(arguments, format);
        size_t room = out->capacity - out->length;
        needed = (size_t)fdiv_vformat(out->text + out->length, room, format, arguments);
        va_end(arguments);
        if (needed < room) {
            out->length += needed;
            return;
        }
    }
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

static void write_ascii(fdiv_writer *out, char character)
{
    bool is_json = out->form == FDIV_AS_JSON || out->form == FDIV_AS_JSON5;
    bool is_markup = !is_json && out->form != FDIV_AS_TEXT;
    if (is_markup && strchr("<>&\"'\n\t", character))
        fdiv_writef(out, "&#%d;", character);
    else if (is_markup && character < ' ') /* XML has no way to spell these */
        fdiv_write(out, "&#xfffd;");
    else if (is_json && (character == '"' || character == '\\'))
        fdiv_writef(out, "\\%c", character);
    else if (character < ' ' || (character == 0x7f && out->form == FDIV_AS_TEXT))
        fdiv_writef(out, is_json ? "\\u%04x" : "\\x%02x", character);
    else
        fdiv_write_bytes(out, &character, 1);
}

void fdiv_write_escaped(fdiv_writer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *next; (next = strstr(format, "%s")); format = next + 2) {
        fdiv_write_bytes(out, format, (size_t)(next - format));
        for (const char *text = va_arg(arguments, const char *); *text;) {
            size_t length = sequence_length((const unsigned char *)text);
            if ((unsigned char)*text < 0x80)
                write_ascii(out, *text);
            else
                fdiv_write_bytes(out, length ? text : "\xef\xbf\xbd", length ? length : 3);
            text += length ? length : 1;
        }
    }
    va_end(arguments);
    fdiv_write(out, format);
}

char *fdiv_writer_finish(fdiv_writer *out)
{
    fdiv_write_bytes(out, "", 1);
    if (!out->failed)
        return out->text;
    free(out->text);
    return NULL;
}

void fdiv_text_free(char *text)
{
    free(text);
}
