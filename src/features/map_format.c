#include "features/map_format.h"

#include <float.h>

static void code_column_map(fdiv_codec *codec, const fdiv_column *column, fdiv_column_map *fit)
{
    fdiv_code_flag(codec, &fit->flags_missing);
    fdiv_code_size(codec, &fit->width, 1, column->labels ? FDIV_MOST_ONE_HOT : 1,
                   "a column's features");
    FDIV_CODE(codec, fit->centre);
    FDIV_CODE(codec, fit->scale);
    fdiv_codec_require(codec, isfinite(fit->centre) && isfinite(fit->scale), "a column's scale");
    if (column->labels)
        FDIV_CODE_ROOM(codec, fit->one_hot, column->label_count, 1);
    for (size_t i = 0; fit->one_hot && i < column->label_count; i++) {
        FDIV_CODE(codec, fit->one_hot[i]);
        fdiv_codec_require(codec, fit->one_hot[i] < fit->width, "a category's feature");
    }
}

void fdiv_code_column_maps(fdiv_codec *codec, const fdiv_schema *schema, bool numbers_first,
                           fdiv_feature_map *map)
{
    FDIV_CODE_ROOM(codec, map->column, schema->width, 21);
    for (size_t j = 0; map->column && j < schema->width; j++)
        code_column_map(codec, &schema->columns[j], &map->column[j]);
    if (!codec->in || !map->column)
        return;
    map->columns = schema->width;
    fdiv_feature_map_arrange(map, numbers_first);
}

void fdiv_code_normal_scores(fdiv_codec *codec, fdiv_normal_scores *scores)
{
    fdiv_code_size(codec, &scores->count, 1, FDIV_MOST_KNOTS, "the number of knots");
    for (size_t k = 0; k < scores->count; k++) {
        fdiv_knot *knot = &scores->knots[k];
        fdiv_code_within(codec, &knot->value, k ? nextafter(knot[-1].value, INFINITY) : -DBL_MAX,
                         DBL_MAX, "knots are out of order");
        fdiv_code_within(codec, &knot->score, -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT,
                         "a normal score");
    }
}
