/* Making a frame from the scouts of one table or two. */
#include "profile/frame.h"

#include "base/numeric.h"

#include "data/subsample.h"
#include "ingest/ingest.h"

/* Keeps only the labels that the scouts have, and their rows' codes in step. */
static fdiv_status trim_labels(fdiv_job *job, fdiv_pair *scouts, size_t j)
{
    fdiv_column *column = &scouts->columns[j];
    const char **labels = FDIV_NEW(job, const char *, column->label_count);
    float *codes = FDIV_NEW(job, float, column->label_count);
    size_t kept = 0;
    for (size_t i = 0; i < column->label_count; i++) {
        codes[i] = (float)kept;
        if (column->counts[FDIV_P][i] + column->counts[FDIV_Q][i] > 0)
            labels[kept++] = column->labels[i];
    }
    if (kept == 0)
        return FDIV_OK;
    column->labels = labels;
    column->label_count = kept;
    for (fdiv_table *table = scouts->side; table < scouts->side + FDIV_SIDES; table++)
        FDIV_TRY(fdiv_values_recode(job, codes, table->rows, &table->values[j]));
    return FDIV_OK;
}

static fdiv_status find_scouts(fdiv_job *job, const fdiv_sample *reference,
                               const fdiv_sample *other, const fdiv_options *options,
                               fdiv_pair *scouts)
{
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    settings.keeps_empty = true;
    fdiv_pair pair;
    FDIV_TRY(other ? fdiv_pair_match(job, other, reference, settings, &pair)
                   : fdiv_pair_of_one(job, reference, "the sample", settings, &pair));
    if (!other) {
        pair.side[FDIV_P].rows = 0;
        fdiv_pair_set_blocks(&pair, 1, 1);
    }
    if (pair.width > FDIV_MOST_PROFILE_COLUMNS)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT, "%zu columns are past a profile's limit of %d",
                         pair.width, FDIV_MOST_PROFILE_COLUMNS);
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_scouts_of(job, pair.side[side].rows, pair.given_width, &rows[side]));
    FDIV_TRY(fdiv_pair_take(job, &pair, rows, scouts));
    for (size_t j = 0; j < scouts->width; j++)
        FDIV_TRY(scouts->columns[j].labels ? trim_labels(job, scouts, j) : FDIV_OK);
    return FDIV_OK;
}

static fdiv_status fit_columns(fdiv_job *job, const fdiv_pair *scouts, double *values,
                               fdiv_frame *frame)
{
    fdiv_edge_settings settings = scouts->width <= 128
                                      ? (fdiv_edge_settings){1024, 20, 32, FDIV_ROUNDED_TO_FLOAT}
                                      : (fdiv_edge_settings){256, 16, 8, FDIV_ROUNDED_TO_FLOAT};
    for (size_t j = 0; j < scouts->width; j++) {
        if (scouts->columns[j].labels)
            continue;
        double *end = values;
        for (const fdiv_table *table = scouts->side; table < scouts->side + FDIV_SIDES; table++)
            end = fdiv_values_copy(table->values[j], fdiv_all_rows(table->rows), end);
        FDIV_TRY(fdiv_stored_edges_fit(job, fdiv_sort_finite(values, (size_t)(end - values)),
                                       settings, &frame->edges[j]));
    }
    return FDIV_OK;
}

static fdiv_status fit_directions(fdiv_job *job, const fdiv_pair *scouts, double *values,
                                  fdiv_frame *frame)
{
    const fdiv_edge_settings settings = {384, 12, 12, FDIV_ROUNDED_IN_SUMS};
    const size_t at_once = 32;
    size_t most = fdiv_max(fdiv_min(4096, ((size_t)1 << 21) / frame->projection.map.features), 256);
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_stratified_rows(job, scouts->side[side].rows, most, &rows[side]));
    size_t count = rows[FDIV_P].count + rows[FDIV_Q].count;
    float *projected = FDIV_NEW(job, float, at_once *count);
    fdiv_projection part = frame->projection;
    fdiv_projector projector;
    FDIV_TRY(fdiv_projector_new(job, &part, fdiv_min(fdiv_projection_tile(&part), count), 1,
                                &projector));
    for (size_t s = 0; s < frame->projection.count; s++) {
        for (int side = 0; s % at_once == 0 && side < FDIV_SIDES; side++) {
            part = fdiv_projection_part(frame->projection, s, at_once);
            projector.count = part.count;
            FDIV_TRY(fdiv_project_into(job, &projector, &scouts->side[side], rows[side],
                                       projected + (side == FDIV_Q ? rows[FDIV_P].count : 0),
                                       count));
        }
        for (size_t i = 0; i < count; i++)
            values[i] = projected[s % at_once * count + i];
        FDIV_TRY(fdiv_stored_edges_fit(job, fdiv_sort_finite(values, count), settings,
                                       &frame->edges[scouts->width + s]));
    }
    return FDIV_OK;
}

/* Gives each column after the chosen ones a feature, and a random part in each direction. */
static fdiv_status widen(fdiv_job *job, const fdiv_projection *chosen, size_t width,
                         fdiv_frame *frame)
{
    fdiv_feature_map *map = &frame->projection.map;
    *map = chosen->map;
    size_t known = map->features;
    map->column = FDIV_NEW(job, fdiv_column_map, width);
    memcpy(map->column, chosen->map.column, map->columns * sizeof *map->column);
    uint8_t *only_slot = FDIV_NEW(job, uint8_t, 1);
    while (map->columns < width)
        map->column[map->columns++] =
            (fdiv_column_map){.first = map->features++, .width = 1, .one_hot = only_slot};
    frame->projection.count = chosen->count;
    frame->projection.set_size = chosen->set_size;
    frame->projection.dense = FDIV_NEW(job, float, frame->projection.count * map->features);
    /* Another key would give the same table another frame, and its profiles would not merge. */
    fdiv_random random = fdiv_random_stream(job->seed, "kindless columns", 0);
    for (size_t s = 0, at = 0; s < frame->projection.count; s++)
        for (size_t k = 0; k < map->features; k++)
            frame->projection.dense[at++] =
                (float)(k < known ? chosen->precise[s * known + k]
                                  : fdiv_random_normal(&random) / sqrt((double)known));
    return FDIV_OK;
}

/* Untyped columns join afterwards, so the rest get the directions that their rows would. */
static fdiv_status choose_directions(fdiv_job *job, const fdiv_pair *scouts,
                                     const fdiv_options *options, fdiv_frame *frame)
{
    fdiv_pair known = *scouts;
    known.width = fdiv_typed_width(scouts);
    if ((options->given.slices && options->slices == 0) || strcmp(options->method, "rank") == 0 ||
        known.width == 0)
        return FDIV_OK;
    fdiv_projection chosen;
    FDIV_TRY(fdiv_projection_choose(
        job, &known, fdiv_projection_asked(options, FDIV_SCALE_REFERENCE, true), &chosen));
    if (chosen.count > FDIV_MOST_PROFILE_SLICES)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%zu `slices` are past a profile's limit of %d", chosen.count,
                         FDIV_MOST_PROFILE_SLICES);
    FDIV_TRY(widen(job, &chosen, scouts->width, frame));
    /* A column that is constant so far has no spread, yet later rows that leave it must show. */
    for (size_t j = 0; j < frame->projection.map.columns; j++)
        if (frame->projection.map.column[j].scale == FDIV_SCALE_OF_CONSTANT)
            frame->projection.map.column[j].scale = frame->projection.map.indicator;
    return FDIV_OK;
}

fdiv_status fdiv_frame_fit(fdiv_job *job, const fdiv_sample *reference, const fdiv_sample *other,
                           const fdiv_options *options, fdiv_frame *frame)
{
    fdiv_pair scouts;
    FDIV_TRY(find_scouts(job, reference, other, options, &scouts));
    *frame = (fdiv_frame){.kept_rows = options->sample};
    FDIV_TRY(fdiv_schema_copy(job, &scouts, options, &frame->schema));
    FDIV_TRY(choose_directions(job, &scouts, options, frame));
    double *values =
        FDIV_NEW(job, double, 2 * (scouts.side[FDIV_P].rows + scouts.side[FDIV_Q].rows));
    frame->edges = FDIV_NEW(job, fdiv_stored_edges, fdiv_frame_lines(frame));
    fdiv_stage(job, "fitting the frame", fdiv_frame_lines(frame));
    FDIV_TRY(fit_columns(job, &scouts, values, frame));
    return frame->projection.count ? fit_directions(job, &scouts, values, frame) : FDIV_OK;
}
