#include "base/codec.h"
#include "base/text.h"
#include "profile/frame.h"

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

static void code_ignored(fdiv_codec *codec, fdiv_schema *schema)
{
    fdiv_code_size(codec, &schema->ignored_count, 0, UINT32_MAX, "");
    schema->ignored =
        fdiv_code_room(codec, schema->ignored, schema->ignored_count, sizeof *schema->ignored, 8);
    for (size_t i = 0; schema->ignored && i < schema->ignored_count; i++) {
        fdiv_code_text(codec, &schema->ignored[i].name);
        fdiv_code_text(codec, &schema->ignored[i].reason);
    }
}

static void code_column_map(fdiv_codec *codec, const fdiv_column *column, fdiv_column_map *fit)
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

static void code_directions(fdiv_codec *codec, fdiv_frame *frame)
{
    fdiv_feature_map *map = &frame->projection.map;
    fdiv_code_size(codec, &frame->projection.set_size, 0, FDIV_MOST_PROFILE_SLICES,
                   "the sets of directions");
    fdiv_code_double(codec, &map->indicator);
    fdiv_code_double(codec, &map->limit);
    fdiv_codec_require(codec, isfinite(map->indicator) && map->limit > 0 && map->limit < 1e30,
                       "the scaling");
    map->columns = frame->schema.width;
    map->features = 0;
    map->column = fdiv_code_room(codec, map->column, map->columns, sizeof *map->column, 21);
    for (size_t j = 0; map->column && j < map->columns; j++) {
        code_column_map(codec, &frame->schema.columns[j], &map->column[j]);
    }
    if (map->column)
        fdiv_feature_map_arrange(map, false);
    size_t numbers = frame->projection.count * map->features;
    frame->projection.dense =
        fdiv_code_room(codec, frame->projection.dense, numbers, sizeof(float), 4);
    for (size_t i = 0; frame->projection.dense && i < numbers; i++) {
        fdiv_code_float(codec, &frame->projection.dense[i]);
        fdiv_codec_require(codec, isfinite(frame->projection.dense[i]), "a direction");
    }
}

static void code_edges(fdiv_codec *codec, fdiv_stored_edges *edges)
{
    fdiv_code_size(codec, &edges->octaves, 0, FDIV_MOST_OUTER_OCTAVES, "a line's octaves");
    fdiv_code_size(codec, &edges->steps, 1, FDIV_MOST_OUTER_STEPS, "a line's steps");
    fdiv_code_double(codec, &edges->first_width);
    fdiv_codec_require(codec, edges->first_width > 0 && isfinite(edges->first_width),
                       "a line's width");
    fdiv_code_size(codec, &edges->inner_count, 1, FDIV_MOST_INNER_EDGES, "a line's edges");
    edges->inner = fdiv_code_room(codec, edges->inner, edges->inner_count, sizeof(double), 9);
    edges->starts_atom = fdiv_code_room(codec, edges->starts_atom, edges->inner_count, 1, 9);
    for (size_t i = 0; edges->starts_atom && i < edges->inner_count; i++) {
        double *edge = &edges->inner[i];
        fdiv_code_double(codec, edge);
        fdiv_code_byte(codec, &edges->starts_atom[i]);
        fdiv_codec_require(codec, isfinite(*edge) && (i == 0 || *edge > edge[-1]),
                           "edges are out of order");
    }
}

static fdiv_status code_frame(fdiv_codec *codec, fdiv_frame *frame)
{
    code_schema(codec, &frame->schema);
    code_ignored(codec, &frame->schema);
    fdiv_code_size(codec, &frame->kept_rows, 0, UINT32_MAX, "");
    fdiv_code_size(codec, &frame->projection.count, 0, FDIV_MOST_PROFILE_SLICES,
                   "the number of directions");
    FDIV_TRY(codec->status);
    if (frame->projection.count)
        code_directions(codec, frame);
    if (codec->in)
        frame->edges = FDIV_NEW(codec->job, fdiv_stored_edges, fdiv_frame_lines(frame));
    for (size_t line = 0; line < fdiv_frame_lines(frame); line++)
        if (line >= frame->schema.width || !frame->schema.columns[line].labels)
            code_edges(codec, &frame->edges[line]);
    fdiv_codec_require(codec, !codec->in || codec->at == codec->size,
                       "its frame has bytes to spare");
    return codec->status;
}

fdiv_status fdiv_frame_encode(fdiv_job *job, fdiv_frame *frame)
{
    fdiv_codec measure = {.job = job};
    FDIV_TRY(code_frame(&measure, frame));
    frame->stored = FDIV_NEW(job, char, frame->stored_size = measure.at);
    return code_frame(&(fdiv_codec){.job = job, .out = (unsigned char *)frame->stored}, frame);
}

fdiv_status fdiv_frame_decode(fdiv_job *job, fdiv_frame *frame)
{
    return code_frame(
        &(fdiv_codec){.job = job, .in = (unsigned char *)frame->stored, .size = frame->stored_size},
        frame);
}
