#include "arrow/type.h"

#include <stdlib.h>
#include <string.h>

#define WHOLE(bytes, ...)                                                                          \
    {                                                                                              \
        FDIV_ARROW_INTEGER, bytes, .factor = 1, __VA_ARGS__                                        \
    }

/* A format that ends in a colon takes any time zone after it: timestamps count from 1970 in UTC. */
static const struct {
    char format[8];
    fdiv_arrow_type type;
} plain_types[] = {
    {"g", {.kind = FDIV_ARROW_FLOAT, .size = 8}},
    {"f", {.kind = FDIV_ARROW_FLOAT, .size = 4}},
    {"e", {.kind = FDIV_ARROW_FLOAT, .size = 2}},
    {"l", WHOLE(8, .is_unsigned = false)},
    {"L", WHOLE(8, .is_unsigned = true)},
    {"i", WHOLE(4, .is_unsigned = false)},
    {"I", WHOLE(4, .is_unsigned = true)},
    {"s", WHOLE(2, .is_unsigned = false)},
    {"S", WHOLE(2, .is_unsigned = true)},
    {"c", WHOLE(1, .is_unsigned = false)},
    {"C", WHOLE(1, .is_unsigned = true)},
    {"_pli128", WHOLE(16, .is_unsigned = false)}, /* Polars' own */
    {"_plu128", WHOLE(16, .is_unsigned = true)},
    {"n", {.kind = FDIV_ARROW_NULL}},
    {"b", {.kind = FDIV_ARROW_BOOLEAN}},
    {"u", {.kind = FDIV_ARROW_TEXT, .size = 4}},
    {"z", {.kind = FDIV_ARROW_TEXT, .size = 4}},
    {"U", {.kind = FDIV_ARROW_TEXT, .size = 8}},
    {"Z", {.kind = FDIV_ARROW_TEXT, .size = 8}},
    {"vu", {.kind = FDIV_ARROW_TEXT_VIEW, .size = 16}},
    {"vz", {.kind = FDIV_ARROW_TEXT_VIEW, .size = 16}},
    {"tdD", {FDIV_ARROW_INTEGER, 4, .is_date = true, .factor = 86400}},
    {"tdm", WHOLE(8, .is_date = true, .scale = 3)},
    {"tss:", WHOLE(8, .is_date = true)},
    {"tsm:", WHOLE(8, .is_date = true, .scale = 3)},
    {"tsu:", WHOLE(8, .is_date = true, .scale = 6)},
    {"tsn:", WHOLE(8, .is_date = true, .scale = 9)},
    {"tts", WHOLE(4, .scale = 0)},
    {"ttm", WHOLE(4, .scale = 3)},
    {"ttu", WHOLE(8, .scale = 6)},
    {"ttn", WHOLE(8, .scale = 9)},
    {"tDs", WHOLE(8, .scale = 0)},
    {"tDm", WHOLE(8, .scale = 3)},
    {"tDu", WHOLE(8, .scale = 6)},
    {"tDn", WHOLE(8, .scale = 9)},
    {"tiM", {.kind = FDIV_ARROW_INTERVAL, .size = 4}},
    {"tiD", {.kind = FDIV_ARROW_INTERVAL, .size = 8}},
    {"tin", {.kind = FDIV_ARROW_INTERVAL, .size = 16}},
    {"+s", {.kind = FDIV_ARROW_STRUCT}},
    {"+r", {.kind = FDIV_ARROW_RUNS}},
    {"+l", {.kind = FDIV_ARROW_LIST, .size = 4}},
    {"+L", {.kind = FDIV_ARROW_LIST, .size = 8}},
    {"+vl", {.kind = FDIV_ARROW_LIST_VIEW, .size = 4}},
    {"+vL", {.kind = FDIV_ARROW_LIST_VIEW, .size = 8}},
};

/* Reads `before` and then a number in the range. */
static bool take_number(const char **at, const char *before, long least, long most, long *number)
{
    const char *digits = *at + strnlen(*at, strlen(before));
    char *end = NULL;
    if (strncmp(*at, before, strlen(before)) != 0)
        return false;
    *number = strtol(digits, &end, 10);
    *at = end;
    return end > digits && *number >= least && *number <= most;
}

static bool read_format(const char *format, fdiv_arrow_type *type)
{
    for (size_t i = 0; i < sizeof plain_types / sizeof *plain_types; i++) {
        const char *known = plain_types[i].format;
        if (*known == *format &&
            strncmp(format, known, known[3] == ':' ? 4 : sizeof plain_types->format) == 0) {
            *type = plain_types[i].type;
            return true;
        }
    }
    long size = 0, precision = 0, scale = 0, bits = 128;
    if (*format == 'd') {
        bool is_read = take_number(&format, "d:", 1, 76, &precision) &&
                       take_number(&format, ",", -200, 200, &scale) &&
                       (!*format || take_number(&format, ",", 32, 256, &bits));
        *type = (fdiv_arrow_type)WHOLE(bits / 8, .scale = (int)scale);
        return is_read && !*format && (bits & (bits - 1)) == 0;
    }
    bool is_nested = *format == '+';
    *type = (fdiv_arrow_type){.kind = FDIV_ARROW_OTHER};
    if (is_nested && format[1] != 'w')
        return true;
    bool is_read = take_number(&format, is_nested ? "+w:" : "w:", 0, INT32_MAX, &size) && !*format;
    *type =
        (fdiv_arrow_type){is_nested ? FDIV_ARROW_FIXED_LIST : FDIV_ARROW_FIXED_TEXT, .size = size};
    return is_read;
}

const char *fdiv_arrow_type_of(const struct ArrowSchema *schema, fdiv_arrow_type *type)
{
    if (!schema || !schema->release || !schema->format)
        return "a schema is missing or was released";
    if (!read_format(schema->format, type))
        return "its format string is unknown";
    int64_t children = type->kind >= FDIV_ARROW_STRUCT ? schema->n_children
                       : type->kind == FDIV_ARROW_RUNS ? 2
                                                       : type->kind > FDIV_ARROW_RUNS;
    if (schema->n_children != children || children < 0 || (children && !schema->children))
        return "its schema has the wrong number of children";
    if (!schema->dictionary) {
        if (*schema->format == 'l')
            type->is_date = (type->period = fdiv_arrow_period_of(schema)).step;
        if (type->kind == FDIV_ARROW_STRUCT)
            type->brackets = fdiv_arrow_brackets_of(schema);
        return NULL;
    }
    if (type->kind != FDIV_ARROW_INTEGER || schema->format[1])
        return "its dictionary's indices are not integers";
    type->kind = FDIV_ARROW_DICTIONARY;
    return NULL;
}

static int64_t buffer_count(fdiv_arrow_kind kind)
{
    switch (kind) {
    case FDIV_ARROW_RUNS:
        return 0;
    case FDIV_ARROW_STRUCT:
    case FDIV_ARROW_FIXED_LIST:
        return 1;
    case FDIV_ARROW_TEXT:
    case FDIV_ARROW_TEXT_VIEW: /* and one more for each buffer of text */
    case FDIV_ARROW_LIST_VIEW:
        return 3;
    default:
        return 2;
    }
}

const char *fdiv_arrow_check(const struct ArrowSchema *schema, fdiv_arrow_type type,
                             const struct ArrowArray *array)
{
    const int64_t most = (int64_t)1 << 56; /* so that no position or its bytes can overflow */
    if (!array || !array->release)
        return "an array is missing or was released";
    if (array->length < 0 || array->offset < 0 || array->length > most || array->offset > most ||
        (type.size > 0 && array->offset + array->length > most / type.size))
        return "its length or its offset is out of range";
    if (type.kind == FDIV_ARROW_NULL || type.kind == FDIV_ARROW_OTHER)
        return NULL; /* nothing of them is read */
    int64_t buffers = buffer_count(type.kind);
    if ((type.kind == FDIV_ARROW_TEXT_VIEW ? array->n_buffers < buffers
                                           : array->n_buffers != buffers) ||
        (buffers && !array->buffers))
        return "it has the wrong number of buffers";
    if (array->n_children != schema->n_children || (array->n_children && !array->children) ||
        !array->dictionary != !schema->dictionary)
        return "its children or its dictionary do not fit its schema";
    if (array->length == 0)
        return NULL;
    bool is_empty_text = type.kind == FDIV_ARROW_FIXED_TEXT && type.size == 0;
    if ((array->null_count > 0 && buffers && !array->buffers[0]) ||
        (buffers > 1 && !array->buffers[1] && !is_empty_text) ||
        (type.kind == FDIV_ARROW_LIST_VIEW && !array->buffers[2]))
        return "a buffer is missing";
    return NULL;
}
