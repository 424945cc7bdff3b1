#include "data/schema_format.h"

#include "base/text.h"

void fdiv_code_words(fdiv_codec *codec, const char ***words, size_t *count, size_t most)
{
    fdiv_code_size(codec, count, 0, most, "too many labels");
    if (*count)
        FDIV_CODE_ROOM(codec, *words, *count, 4);
    for (size_t i = 0; *words && i < *count; i++)
        fdiv_code_text(codec, &(*words)[i]);
}

static void code_choice(fdiv_codec *codec, const char **choice, const char *choices)
{
    const char *text = *choice ? *choice : "";
    fdiv_code_text(codec, &text);
    fdiv_codec_require(codec, !*text || fdiv_is_among(text, choices),
                       "a way of reading is unknown");
    if (codec->in)
        *choice = *text ? text : NULL;
}

/* One that this version does not know leaves the column unchecked. */
static fdiv_ignore_cause cause_spelt_as(const char *reason)
{
    fdiv_ignore_cause cause = FDIV_CAUSES - 1;
    while (cause > FDIV_IGNORED_AS_ASKED && strcmp(reason, fdiv_reason_for(cause)) != 0)
        cause--;
    return cause;
}

static void code_origins(fdiv_codec *codec, fdiv_origins *origins)
{
    FDIV_CODE_ROOM(codec, origins->items, origins->count, sizeof(double));
    for (size_t i = 0; origins->items && i < origins->count; i++) {
        fdiv_origin *range = &origins->items[i];
        FDIV_CODE(codec, range->origin);
        if (origins->count > 1) {
            FDIV_CODE(codec, range->low);
            FDIV_CODE(codec, range->high);
        }
        bool is_finite =
            isfinite(range->origin - range->low) && isfinite(range->high - range->origin);
        bool follows = i == 0 || (range->low > range[-1].high &&
                                  range->low - range->origin > range[-1].high - range[-1].origin);
        fdiv_codec_require(codec, is_finite && range->low <= range->high && follows,
                           "a column's origins");
    }
}

static void code_reading(fdiv_codec *codec, fdiv_column *column)
{
    enum { PLAIN, DATES, FROM_ORIGIN, FROM_ORIGINS };
    size_t count = column->origins.count;
    uint8_t reading = count > 1          ? FROM_ORIGINS
                      : count            ? FROM_ORIGIN
                      : column->is_dates ? DATES
                                         : PLAIN;
    FDIV_CODE(codec, reading);
    fdiv_codec_require(codec, reading <= FROM_ORIGINS, "a way of reading is unknown");
    if (codec->in) {
        column->is_dates = reading == DATES;
        column->origins.count = reading == FROM_ORIGIN;
    }
    if (reading == FROM_ORIGINS)
        fdiv_code_size(codec, &column->origins.count, 2, UINT32_MAX, "a column's origins");
    if (reading >= FROM_ORIGIN)
        code_origins(codec, &column->origins);
}

void fdiv_code_schema(fdiv_codec *codec, fdiv_schema *schema, size_t most_columns)
{
    fdiv_code_size(codec, &schema->width, 1, most_columns, "the number of columns");
    fdiv_code_size(codec, &schema->given_width, schema->width, FDIV_MOST_COLUMNS,
                   "the table's width");
    fdiv_code_flag(codec, &schema->has_names);
    fdiv_code_words(codec, &schema->missing.items, &schema->missing.count, UINT32_MAX);
    code_choice(codec, &schema->decimal, "point|comma");
    code_choice(codec, &schema->dates, "day_first|month_first");
    FDIV_CODE_ROOM(codec, schema->columns, schema->width, 13);
    for (size_t j = 0; schema->columns && j < schema->width; j++) {
        fdiv_column *column = &schema->columns[j];
        fdiv_code_text(codec, &column->name);
        fdiv_code_size(codec, &column->position, 0, schema->given_width - 1, "a column's position");
        code_reading(codec, column);
        fdiv_code_words(codec, &column->labels, &column->label_count, FDIV_MOST_CATEGORIES);
        fdiv_codec_require(codec, !column->labels || (!column->is_dates && !column->origins.count),
                           "numbers or dates have labels");
        if (codec->in)
            column->is_untyped =
                column->labels && *column->labels && strcmp(*column->labels, FDIV_ANY_VALUE) == 0;
    }
    fdiv_code_size(codec, &schema->ignored_count, 0, UINT32_MAX, "");
    FDIV_CODE_ROOM(codec, schema->ignored, schema->ignored_count, 8);
    for (size_t i = 0; schema->ignored && i < schema->ignored_count; i++) {
        fdiv_code_text(codec, &schema->ignored[i].name);
        fdiv_code_text(codec, &schema->ignored[i].reason);
        if (codec->in && codec->status == FDIV_OK)
            schema->ignored[i].cause = cause_spelt_as(schema->ignored[i].reason);
    }
}
