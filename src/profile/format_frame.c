#include "base/codec.h"
#include "base/text.h"
#include "profile/format.h"

#include <math.h>

static void code_words(fdiv_codec *codec, const char ***words, size_t *count, size_t most)
{
    fdiv_code_size(codec, count, 0, most, "too many labels");
    if (*count)
        *words = fdiv_code_room(codec, *words, *count, sizeof **words, 4);
    for (size_t i = 0; *words && i < *count; i++)
        fdiv_code_text(codec, &(*words)[i]);
}

static void code_choice(fdiv_codec *codec, const char **choice, const char *choices)
{
    const char *text = *choice ? *choice : "";
    fdiv_code_text(codec, &text);
    fdiv_codec_require(codec, !*text || fdiv_is_among(text, choices),
                       "a way of reading is unknown");
    *choice = *text ? text : NULL;
}

static void code_schema(fdiv_codec *codec, fdiv_schema *schema)
{
    fdiv_code_size(codec, &schema->width, 1, FDIV_MOST_PROFILE_COLUMNS, "the number of columns");
    fdiv_code_size(codec, &schema->given_width, schema->width, FDIV_MOST_COLUMNS,
                   "the table's width");
    fdiv_code_flag(codec, &schema->has_names);
    code_words(codec, &schema->missing.items, &schema->missing.count, UINT32_MAX);
    code_choice(codec, &schema->decimal, "point|comma");
    code_choice(codec, &schema->dates, "day_first|month_first");
    schema->columns =
        fdiv_code_room(codec, schema->columns, schema->width, sizeof *schema->columns, 13);
    for (size_t j = 0; schema->columns && j < schema->width; j++) {
        fdiv_column *column = &schema->columns[j];
        fdiv_code_text(codec, &column->name);
        fdiv_code_size(codec, &column->position, 0, schema->given_width - 1, "a column's position");
        fdiv_code_flag(codec, &column->is_dates);
        code_words(codec, &column->labels, &column->label_count, FDIV_MOST_CATEGORIES);
        column->is_untyped =
            column->labels && *column->labels && strcmp(*column->labels, FDIV_ANY_VALUE) == 0;
    }
}

static void code_ignored(fdiv_codec *codec, fdiv_profile_frame *frame)
{
    fdiv_code_size(codec, &frame->ignored_count, 0, UINT32_MAX, "");
    frame->ignored =
        fdiv_code_room(codec, frame->ignored, frame->ignored_count, sizeof *frame->ignored, 8);
    for (size_t i = 0; frame->ignored && i < frame->ignored_count; i++) {
        fdiv_code_text(codec, &frame->ignored[i].name);
        fdiv_code_text(codec, &frame->ignored[i].reason);
    }
}

static void code_column_encoding(fdiv_codec *codec, const fdiv_column *column, fdiv_column_map *fit)
{
    fdiv_code_flag(codec, &fit->flags_missing);
    fdiv_code_size(codec, &fit->width, 1, column->labels ? FDIV_MOST_ONE_HOT : 1,
                   "a column's features");
    fdiv_code_double(codec, &fit->centre);
    fdiv_code_double(codec, &fit->scale);
    fdiv_codec_require(codec, isfinite(fit->centre) && isfinite(fit->scale), "a column's scale");
    if (column->labels)
        fit->one_hot = fdiv_code_room(codec, fit->one_hot, column->label_count, 1, 1);
    for (size_t i = 0; fit->one_hot && i < column->label_count; i++) {
        fdiv_code_byte(codec, &fit->one_hot[i]);
        fdiv_codec_require(codec, fit->one_hot[i] < fit->width, "a category's feature");
    }
}

static void code_directions(fdiv_codec *codec, fdiv_profile_frame *frame)
{
    fdiv_feature_map *encoding = &frame->encoding;
    fdiv_code_size(codec, &frame->set_size, 0, FDIV_MOST_PROFILE_SLICES, "the sets of directions");
    fdiv_code_double(codec, &encoding->indicator);
    fdiv_code_double(codec, &encoding->limit);
    fdiv_codec_require(
        codec, isfinite(encoding->indicator) && encoding->limit > 0 && encoding->limit < 1e30,
        "the scaling");
    encoding->columns = frame->schema.width;
    encoding->features = 0;
    encoding->column =
        fdiv_code_room(codec, encoding->column, encoding->columns, sizeof *encoding->column, 21);
    for (size_t j = 0; encoding->column && j < encoding->columns; j++) {
        code_column_encoding(codec, &frame->schema.columns[j], &encoding->column[j]);
    }
    if (encoding->column)
        fdiv_feature_map_arrange(encoding, false);
    size_t numbers = frame->slices * encoding->features;
    frame->directions = fdiv_code_room(codec, frame->directions, numbers, sizeof(float), 4);
    for (size_t i = 0; frame->directions && i < numbers; i++) {
        fdiv_code_float(codec, &frame->directions[i]);
        fdiv_codec_require(codec, isfinite(frame->directions[i]), "a direction");
    }
}

static void code_edges(fdiv_codec *codec, fdiv_ruler *ruler)
{
    fdiv_code_size(codec, &ruler->octaves, 0, 32, "a line's octaves");
    fdiv_code_size(codec, &ruler->steps, 1, 64, "a line's steps");
    fdiv_code_double(codec, &ruler->first_width);
    fdiv_codec_require(codec, ruler->first_width > 0 && isfinite(ruler->first_width),
                       "a line's width");
    fdiv_code_size(codec, &ruler->inner, 1, FDIV_MOST_INNER_EDGES, "a line's edges");
    ruler->inner_edges = fdiv_code_room(codec, ruler->inner_edges, ruler->inner, sizeof(double), 9);
    ruler->is_point = fdiv_code_room(codec, ruler->is_point, ruler->inner, 1, 9);
    for (size_t i = 0; ruler->is_point && i < ruler->inner; i++) {
        double *edge = &ruler->inner_edges[i];
        fdiv_code_double(codec, edge);
        fdiv_code_byte(codec, &ruler->is_point[i]);
        fdiv_codec_require(codec, isfinite(*edge) && (i == 0 || *edge > edge[-1]),
                           "edges are out of order");
    }
}

static fdiv_status code_frame(fdiv_codec *codec, fdiv_profile_frame *frame)
{
    code_schema(codec, &frame->schema);
    code_ignored(codec, frame);
    fdiv_code_size(codec, &frame->kept_rows, 0, UINT32_MAX, "");
    fdiv_code_size(codec, &frame->slices, 0, FDIV_MOST_PROFILE_SLICES, "the number of directions");
    FDIV_TRY(codec->status);
    if (frame->slices)
        code_directions(codec, frame);
    if (codec->in && !(frame->rulers = FDIV_NEW(codec->job, fdiv_ruler, fdiv_frame_lines(frame))))
        return FDIV_NO_MEMORY;
    for (size_t line = 0; line < fdiv_frame_lines(frame); line++)
        if (line >= frame->schema.width || !frame->schema.columns[line].labels)
            code_edges(codec, &frame->rulers[line]);
    fdiv_codec_require(codec, !codec->in || codec->at == codec->size,
                       "its frame has bytes to spare");
    return codec->status;
}

fdiv_status fdiv_frame_encode(fdiv_job *job, fdiv_profile_frame *frame)
{
    fdiv_codec measure = {.job = job};
    FDIV_TRY(code_frame(&measure, frame));
    if (!(frame->stored = FDIV_NEW(job, char, frame->stored_size = measure.at)))
        return FDIV_NO_MEMORY;
    return code_frame(&(fdiv_codec){.job = job, .out = (unsigned char *)frame->stored}, frame);
}

fdiv_status fdiv_frame_decode(fdiv_job *job, fdiv_profile_frame *frame)
{
    return code_frame(
        &(fdiv_codec){.job = job, .in = (unsigned char *)frame->stored, .size = frame->stored_size},
        frame);
}
