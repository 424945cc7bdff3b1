#include "options/options.h"

#include "base/numeric.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum { FLAG, COUNT, SEED, NUMBER, CHOICE, TEXT, SPAN, LIST } option_kind;

typedef struct {
    fdiv_option about;
    option_kind kind;
    double least, most;
    size_t value_at, is_set_at;
} option_row;

static const option_row table[] = {
#define OPTION(name, kind, values, fallback, least, most, uses, help)                              \
    {{#name, values, fallback, uses, help}, kind, least, most, offsetof(fdiv_options, name),       \
     offsetof(fdiv_options, is_set.name)},
#include "options/options.def"
#undef OPTION
};

const fdiv_option *fdiv_option_at(size_t index)
{
    return index < FDIV_COUNT(table) ? &table[index].about : NULL;
}

static fdiv_status find(const char *name, const option_row **row, fdiv_error *error)
{
    for (*row = table; *row < table + FDIV_COUNT(table); ++*row)
        if (strcmp(name, (*row)->about.name) == 0)
            return FDIV_OK;
    return FDIV_FAIL(error, FDIV_BAD_OPTION, "there is no option named '%s'", name);
}

static fdiv_status no_memory(const option_row *row, fdiv_error *error)
{
    return FDIV_FAIL(error, FDIV_NO_MEMORY, "out of memory while setting `%s`", row->about.name);
}

static fdiv_status parse_number(const option_row *row, const char *text, void *value,
                                fdiv_error *error)
{
    double number = 0;
    bool whole = row->kind != NUMBER;
    if (!fdiv_parse_number(text, &number) || !(number >= row->least && number <= row->most) ||
        (whole && number != floor(number)))
        return FDIV_FAIL(error, FDIV_BAD_OPTION, "`%s` must be a %s from %.10g to %.10g, not '%s'",
                         row->about.name, whole ? "whole number" : "number", row->least, row->most,
                         text);
    if (whole)
        *(size_t *)value = (size_t)number;
    else
        *(double *)value = number;
    return FDIV_OK;
}

/* A whole number of rows, or a duration such as 90s, 15min, 1.5h, 1d or 2w. */
static fdiv_status parse_span(const option_row *row, const char *text, fdiv_span_of_rows *span,
                              fdiv_error *error)
{
    static const struct {
        const char *names;
        double seconds;
    } suffixes[] = {{"ms", 1e-3},
                    {"s sec second seconds", 1},
                    {"min minute minutes", 60},
                    {"h H hour hours", 3600},
                    {"d D day days", 86400},
                    {"w W week weeks", 604800}};
    double number = 0;
    *span = (fdiv_span_of_rows){0};
    if (fdiv_parse_number(text, &number))
        return parse_number(row, text, &span->rows, error);
    char digits[32];
    int length = (int)fdiv_min(strspn(text, "0123456789."), sizeof digits - 1);
    fdiv_format(digits, sizeof digits, "%.*s", length, text);
    for (size_t i = 0; i < FDIV_COUNT(suffixes) && fdiv_parse_number(digits, &number); i++)
        if (fdiv_is_among(text + length + strspn(text + length, " "), suffixes[i].names))
            span->seconds = number * suffixes[i].seconds;
    if (span->seconds > 0)
        return FDIV_OK;
    return FDIV_FAIL(error, FDIV_BAD_OPTION,
                     "`%s` must be a whole number of rows, or a duration in ms, s, min, h, d or w, "
                     "such as 7d; not '%s'",
                     row->about.name, text);
}

static fdiv_status parse_seed(const option_row *row, const char *text, uint64_t *value,
                              fdiv_error *error)
{
    errno = 0;
    uint64_t seed = strtoull(text, NULL, 10);
    if (errno || !*text || text[strspn(text, "0123456789")])
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`%s` must be a whole number from 0 to 2^64 - 1, not '%s'",
                         row->about.name, text);
    *value = seed;
    return FDIV_OK;
}

static fdiv_status check_choice(const option_row *row, const char *text, const char *choices,
                                fdiv_error *error)
{
    if (fdiv_is_among(text, choices))
        return FDIV_OK;
    return FDIV_FAIL(error, FDIV_BAD_OPTION, "`%s` must be one of %s, not '%s'", row->about.name,
                     choices, text);
}

/* Keeps `text` itself, and allocates only for a list. */
static fdiv_status store(fdiv_options *options, const option_row *row, const char *text,
                         fdiv_error *error)
{
    void *value = (char *)options + row->value_at;
    switch (row->kind) {
    case FLAG:
        FDIV_TRY(check_choice(row, text, "true|false", error));
        *(bool *)value = text[0] == 't';
        return FDIV_OK;
    case COUNT:
    case NUMBER:
        return parse_number(row, text, value, error);
    case SEED:
        return parse_seed(row, text, value, error);
    case CHOICE:
        FDIV_TRY(check_choice(row, text, row->about.values, error));
        *(const char **)value = text;
        return FDIV_OK;
    case TEXT:
        *(const char **)value = text;
        return FDIV_OK;
    case SPAN:
        return parse_span(row, text, value, error);
    case LIST:
        break;
    }
    fdiv_list *list = value;
    size_t count = *((bool *)options + row->is_set_at) ? list->count : 0;
    const char **items = fdiv_arena_grow(&options->arena, list->items, count, sizeof *items);
    if (!items)
        return no_memory(row, error);
    items[count] = text;
    *list = (fdiv_list){items, count + 1};
    return FDIV_OK;
}

static fdiv_status set(fdiv_options *options, const char *name, const char *value, bool at_commas,
                       fdiv_error *error)
{
    if (!options || !name || !value)
        return FDIV_FAIL(error, FDIV_BAD_OPTION, "the options, a name and a value are all needed");
    const option_row *row = NULL;
    FDIV_TRY(find(name, &row, error));
    if (!at_commas && row->kind != LIST)
        return FDIV_FAIL(error, FDIV_BAD_OPTION, "`%s` takes one value, not a list", name);
    char *rest = fdiv_arena_copy(&options->arena, value);
    if (!rest)
        return no_memory(row, error);
    for (bool is_last = false; !is_last;) {
        char *item = rest;
        rest += strcspn(item, at_commas && row->kind == LIST ? "," : "");
        is_last = !*rest;
        *rest++ = '\0';
        FDIV_TRY(store(options, row, item, error));
        *((bool *)options + row->is_set_at) = true;
    }
    return FDIV_OK;
}

fdiv_status fdiv_options_set(fdiv_options *options, const char *name, const char *value,
                             fdiv_error *error)
{
    return set(options, name, value, true, error);
}

fdiv_status fdiv_options_append(fdiv_options *options, const char *name, const char *item,
                                fdiv_error *error)
{
    return set(options, name, item, false, error);
}

void fdiv_options_set_directions(fdiv_options *options, const double *directions, size_t count,
                                 size_t width)
{
    options->own_directions.values = directions;
    options->own_directions.count = count;
    options->own_directions.width = width;
    options->is_set.directions = true;
}

void fdiv_options_set_function(fdiv_options *options, fdiv_function *function, void *context)
{
    options->function = function;
    options->function_context = context;
}

void fdiv_options_set_progress(fdiv_options *options, fdiv_progress *progress, void *context)
{
    options->progress = progress;
    options->progress_context = context;
}

void fdiv_options_init(fdiv_options *options)
{
    *options = (fdiv_options){0};
    for (const option_row *row = table; row < table + FDIV_COUNT(table); row++) {
        if (row->about.fallback && row->kind == LIST) /* one item, which the table itself holds */
            *(fdiv_list *)((char *)options + row->value_at) =
                (fdiv_list){(const char **)&row->about.fallback, 1};
        else if (row->about.fallback)
            (void)store(options, row, row->about.fallback, NULL);
    }
}

fdiv_options *fdiv_options_new(void)
{
    fdiv_options *options = malloc(sizeof *options);
    if (options)
        fdiv_options_init(options);
    return options;
}

void fdiv_options_free(fdiv_options *options)
{
    if (options)
        fdiv_arena_free(&options->arena);
    free(options);
}

fdiv_status fdiv_options_check(const fdiv_options *options, const char *use, fdiv_error *error)
{
    for (const option_row *row = table; row < table + FDIV_COUNT(table); row++)
        if (*((const bool *)options + row->is_set_at) && row->about.uses &&
            !fdiv_is_among(use, row->about.uses))
            return FDIV_FAIL(error, FDIV_BAD_OPTION, "`%s` does not apply to %s, only to: %s",
                             row->about.name, use, row->about.uses);
    if (options->is_set.slices && options->slices == 0 && strcmp(use, "profile") != 0)
        return FDIV_FAIL(error, FDIV_BAD_OPTION, "`slices` must be at least 1 for %s", use);
    return FDIV_OK;
}

/* ---- Options as text ----------------------------------------------------------------------- */

static bool is_spelt(const fdiv_options *options, const option_row *row)
{
    return *((const bool *)options + row->is_set_at) &&
           !fdiv_is_among(row->about.name, "threads hold");
}

static void spell_span(fdiv_span_of_rows span, char *text, size_t size)
{
    if (span.rows)
        fdiv_format(text, size, "%zu", span.rows);
    else if (fmod(span.seconds, 86400) == 0)
        fdiv_format(text, size, "%.0fd", span.seconds / 86400);
    else
        fdiv_format(text, size, "%.*fs", span.seconds == floor(span.seconds) ? 0 : 9, span.seconds);
}

/* The value's item of this index, or NULL past the last. */
static const char *spell(const fdiv_options *options, const option_row *row, size_t index,
                         fdiv_excerpt *room)
{
    const void *value = (const char *)options + row->value_at;
    const fdiv_list *list = value;
    if (row->kind == LIST || index > 0)
        return row->kind == LIST && index < list->count ? list->items[index] : NULL;
    if (row->kind == CHOICE || row->kind == TEXT)
        return *(const char *const *)value;
    if (row->kind == FLAG)
        return *(const bool *)value ? "true" : "false";
    if (row->kind == SPAN)
        spell_span(*(const fdiv_span_of_rows *)value, room->text, sizeof room->text);
    else if (row->kind == NUMBER)
        fdiv_format(room->text, sizeof room->text, "%.15g", *(const double *)value);
    else
        fdiv_format(
            room->text, sizeof room->text, "%ju",
            (uintmax_t)(row->kind == SEED ? *(const uint64_t *)value : *(const size_t *)value));
    return room->text;
}

fdiv_status fdiv_options_spell(fdiv_job *job, const fdiv_options *options, fdiv_list *words)
{
    fdiv_excerpt room;
    size_t count = 0;
    for (const option_row *row = table; row < table + FDIV_COUNT(table); row++)
        for (size_t k = 0; is_spelt(options, row) && spell(options, row, k, &room); k++)
            count += 2;
    *words = (fdiv_list){FDIV_NEW(job, const char *, count), 0};
    for (const option_row *row = table; row < table + FDIV_COUNT(table); row++)
        for (size_t k = 0; is_spelt(options, row) && spell(options, row, k, &room); k++) {
            words->items[words->count++] = row->about.name;
            FDIV_TRY(fdiv_new_text(job, &words->items[words->count++], "%s",
                                   spell(options, row, k, &room)));
        }
    return FDIV_OK;
}

fdiv_status fdiv_options_read(fdiv_options *options, fdiv_list words, fdiv_error *error)
{
    for (size_t k = 0; k + 1 < words.count; k += 2) {
        const option_row *row = NULL;
        FDIV_TRY(find(words.items[k], &row, error));
        FDIV_TRY(set(options, words.items[k], words.items[k + 1], row->kind != LIST, error));
    }
    return FDIV_OK;
}

const char *fdiv_options_differ(const fdiv_options *options, const fdiv_options *other)
{
    for (const option_row *row = table; row < table + FDIV_COUNT(table); row++)
        for (size_t k = 0; is_spelt(options, row); k++) {
            fdiv_excerpt rooms[2];
            const char *a = spell(options, row, k, rooms), *b = spell(other, row, k, rooms + 1);
            if (!a && !b)
                break;
            if (!a || !b || strcmp(a, b) != 0)
                return row->about.name;
        }
    return NULL;
}
