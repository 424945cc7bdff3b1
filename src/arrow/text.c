#include "arrow/text.h"

#include "arrow/intervals.h"

/* A view is a length and then either the text, or its start, its buffer and its offset. The last
 * buffer has the sizes of those. */
static fdiv_arrow_text text_of_view(const fdiv_arrow_rows *rows, int64_t position)
{
    enum { LONGEST_INLINE = 12 };
    const char *view = fdiv_arrow_value(rows, position);
    const struct ArrowArray *array = rows->array;
    int64_t length = fdiv_arrow_integer(view, 0, 4, false);
    if (length <= LONGEST_INLINE)
        return (fdiv_arrow_text){view + 4, length};
    int64_t buffer = fdiv_arrow_integer(view, 2, 4, false);
    int64_t offset = fdiv_arrow_integer(view, 3, 4, false);
    const void *sizes = array->buffers[array->n_buffers - 1];
    if (buffer < 0 || buffer >= array->n_buffers - 3 || offset < 0 || !sizes ||
        !array->buffers[2 + buffer] ||
        offset + length > fdiv_arrow_integer(sizes, buffer, 8, false))
        return (fdiv_arrow_text){NULL, -1};
    return (fdiv_arrow_text){(const char *)array->buffers[2 + buffer] + offset, length};
}

static fdiv_arrow_text stored_text(const fdiv_arrow_rows *rows, int64_t position)
{
    const struct ArrowArray *array = rows->array;
    int64_t size = rows->type.size;
    if (rows->type.kind == FDIV_ARROW_FIXED_TEXT)
        return (fdiv_arrow_text){size ? fdiv_arrow_value(rows, position) : "", size};
    if (rows->type.kind == FDIV_ARROW_TEXT_VIEW)
        return text_of_view(rows, position);
    int64_t start = fdiv_arrow_integer(array->buffers[1], position, size, false);
    int64_t end = fdiv_arrow_integer(array->buffers[1], position + 1, size, false);
    int64_t last =
        fdiv_arrow_integer(array->buffers[1], array->offset + array->length, size, false);
    if (start == end)
        return (fdiv_arrow_text){"", 0};
    return start < 0 || end < start || end > last || !array->buffers[2]
               ? (fdiv_arrow_text){NULL, -1}
               : (fdiv_arrow_text){(const char *)array->buffers[2] + start, end - start};
}

/* The bytes of the well-formed UTF-8 character that the text starts with, or 0. */
static size_t character_size(const unsigned char *at, size_t left)
{
    size_t size = *at < 0x80   ? 1
                  : *at < 0xc2 ? 0
                  : *at < 0xe0 ? 2
                  : *at < 0xf0 ? 3
                  : *at < 0xf5 ? 4
                               : 0;
    for (size_t i = 1; i < size; i++)
        if (i >= left || (at[i] & 0xc0) != 0x80)
            return 0;
    bool is_barred = size > 2 && ((*at == 0xe0 && at[1] < 0xa0) || (*at == 0xed && at[1] > 0x9f) ||
                                  (*at == 0xf0 && at[1] < 0x90) || (*at == 0xf4 && at[1] > 0x8f));
    return is_barred ? 0 : size;
}

/* Writes a stray byte as \xff, and a NUL as U+FFFD. */
static size_t make_printable(const char *word, size_t length, char *out)
{
    const unsigned char *at = (const unsigned char *)word, *end = at + length;
    char *start = out;
    while (at < end) {
        size_t size = *at ? character_size(at, (size_t)(end - at)) : 0;
        memcpy(out, at, size);
        out += size ? size
                    : (size_t)(*at ? fdiv_format(out, 5, "\\x%02x", *at)
                                   : fdiv_format(out, 5, "\ufffd"));
        at += size ? size : 1;
    }
    return (size_t)(out - start);
}

/* Sixteen bytes are what Parquet and Arrow store a UUID as. */
static size_t spell_uuid(const char *bytes, char *out)
{
    size_t length = 0;
    for (int i = 0; i < 16; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            out[length++] = '-';
        out[length++] = "0123456789abcdef"[bytes[i] >> 4 & 15];
        out[length++] = "0123456789abcdef"[bytes[i] & 15];
    }
    return length;
}

fdiv_arrow_text fdiv_arrow_text_at(const fdiv_arrow_rows *rows, int64_t position,
                                   fdiv_arrow_spelling *spelling, bool *has_accents)
{
    if (rows->ends)
        return (fdiv_arrow_text){spelling->printable,
                                 fdiv_arrow_spell_interval(rows, position, spelling->printable,
                                                           sizeof spelling->printable)};
    fdiv_arrow_text text = stored_text(rows, position);
    if (rows->type.kind == FDIV_ARROW_FIXED_TEXT && text.length == 16)
        return (fdiv_arrow_text){spelling->printable,
                                 (int64_t)spell_uuid(text.bytes, spelling->printable)};
    if (text.length > FDIV_LONGEST_WORD)
        text = (fdiv_arrow_text){
            spelling->abbreviated,
            (int64_t)fdiv_abbreviate(text.bytes, (size_t)text.length, spelling->abbreviated)};
    bool is_plain = true;
    for (int64_t i = 0; i < text.length; i++)
        is_plain &= (signed char)text.bytes[i] > 0;
    if (is_plain)
        return text;
    *has_accents = true;
    size_t length = make_printable(text.bytes, (size_t)text.length, spelling->printable);
    /* Polars has no fixed size, so there a UUID is any 16 bytes that are not text. */
    if (text.length == 16 && length > 16 && strpbrk(rows->schema->format, "zZ"))
        length = spell_uuid(text.bytes, spelling->printable);
    return (fdiv_arrow_text){spelling->printable, (int64_t)length};
}
