/* Fitting a frame on a stratified sample of one table or two: the schema, random directions, and
 * for each view bins at its quantiles. */
#include "profile/batch.h"

#include "base/numeric.h"
#include "data/subsample.h"
#include "ingest/ingest.h"

/* Keeps only the labels that the subsample has, and their rows' codes in step. */
static fdiv_status trim_labels(fdiv_job *job, fdiv_pair *subsample, size_t j)
{
    fdiv_column *column = &subsample->columns[j];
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
    for (fdiv_table *table = subsample->side; table < subsample->side + FDIV_SIDES; table++)
        FDIV_TRY(fdiv_values_recode(job, codes, table->rows, &table->values[j]));
    return FDIV_OK;
}

/* A default key that would be compared is no column of the frame. */
static fdiv_status choose_default_key(fdiv_job *job, const fdiv_pair *pair,
                                      const fdiv_rows rows[FDIV_SIDES], fdiv_pair *subsample,
                                      const char **key)
{
    fdiv_key *candidates = FDIV_NEW(job, fdiv_key, pair->keys.candidate_count);
    for (size_t k = 0; k < pair->keys.candidate_count; k++) {
        candidates[k] = pair->keys.candidates[k];
        for (int side = 0; side < FDIV_SIDES; side++)
            if (candidates[k].values[side].data)
                FDIV_TRY(fdiv_values_take(job, rows[side], &candidates[k].values[side]));
    }
    subsample->keys =
        (fdiv_keys){.candidates = candidates, .candidate_count = pair->keys.candidate_count};
    FDIV_TRY(fdiv_choose_key(job, subsample, key));
    for (size_t j = 0; j < subsample->width; j++)
        if (subsample->columns[j].name == *key)
            fdiv_pair_ignore(subsample, j, FDIV_IGNORED_CLUSTER);
    return FDIV_OK;
}

static fdiv_status take_subsample(fdiv_job *job, const fdiv_sample *reference,
                                  const fdiv_sample *other, const fdiv_options *options,
                                  bool is_lenient, fdiv_pair *subsample, const char **key)
{
    fdiv_ingest_settings settings = fdiv_ingest_settings_of(options);
    settings.keeps_empty = true;
    settings.is_lenient = is_lenient;
    settings.may_lack_keys = is_lenient && !other; /* the other side, yet to come, may have them */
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
    FDIV_TRY(fdiv_pair_take(job, &pair, rows, subsample));
    FDIV_TRY(choose_default_key(job, &pair, rows, subsample, key));
    for (size_t j = 0; j < subsample->width; j++)
        FDIV_TRY(subsample->columns[j].labels ? trim_labels(job, subsample, j) : FDIV_OK);
    return FDIV_OK;
}

fdiv_status fdiv_stored_edges_fit(fdiv_job *job, fdiv_sorted sorted, fdiv_edge_settings settings,
                                  fdiv_stored_edges *stored)
{
    fdiv_bins bins;
    FDIV_TRY(fdiv_edges_at_quantiles(job, sorted,
                                     (fdiv_quantile_settings){.quantiles = settings.quantiles,
                                                              .interpolates = true,
                                                              .rounding = settings.rounding},
                                     &bins));
    if (bins.edge_count == 0)
        bins.edges[bins.edge_count++] = 0;
    bool is_constant =
        bins.edge_count == 1 ? !sorted.count : bins.edge_count == 2 && bins.is_atom[1];
    double quarter_range =
        is_constant ? 0 : sorted.values[sorted.count - 1] / 4 - sorted.values[0] / 4;
    *stored = (fdiv_stored_edges){
        .inner_count = bins.edge_count,
        .inner = bins.edges,
        .starts_atom = bins.is_atom + 1,
        .first_width = quarter_range > 0 ? quarter_range : fmax(fabs(bins.edges[0]), 1) / 1024,
        .octaves = settings.octaves,
        .steps = settings.steps};
    return fdiv_advance(job, 1);
}

static fdiv_status fit_column(fdiv_job *job, const fdiv_pair *subsample, size_t j, double *values,
                              fdiv_stored_edges *edges)
{
    fdiv_edge_settings settings = subsample->width <= 128
                                      ? (fdiv_edge_settings){1024, 20, 32, FDIV_ROUNDED_IN_SAVING}
                                      : (fdiv_edge_settings){256, 16, 8, FDIV_ROUNDED_IN_SAVING};
    double *end = values;
    for (const fdiv_table *table = subsample->side; table < subsample->side + FDIV_SIDES; table++)
        end = fdiv_values_copy(table->values[j], fdiv_all_rows(table->rows), end);
    return fdiv_stored_edges_fit(job, fdiv_sort_finite(values, (size_t)(end - values)), settings,
                                 edges);
}

static fdiv_status fit_directions(fdiv_job *job, const fdiv_pair *subsample, double *values,
                                  fdiv_frame *frame)
{
    const fdiv_edge_settings settings = {384, 12, 12, FDIV_ROUNDED_IN_SUMS};
    const size_t at_once = 32;
    size_t most = fdiv_max(fdiv_min(4096, ((size_t)1 << 21) / frame->projection.map.features), 256);
    fdiv_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_stratified_rows(job, subsample->side[side].rows, most, &rows[side]));
    size_t count = rows[FDIV_P].count + rows[FDIV_Q].count;
    float *projected = FDIV_NEW(job, float, at_once *count);
    /* Project as the stored frame will: it has only the dense form. */
    frame->projection.hadamard = (fdiv_hadamard){0};
    fdiv_projection part = frame->projection;
    fdiv_projector projector;
    FDIV_TRY(fdiv_projector_new(job, &part, fdiv_min(fdiv_projection_tile(&part), count), 1,
                                &projector));
    for (size_t s = 0; s < frame->projection.count; s++) {
        for (int side = 0; s % at_once == 0 && side < FDIV_SIDES; side++) {
            part = fdiv_projection_part(frame->projection, s, at_once);
            projector.count = part.count;
            FDIV_TRY(fdiv_project_into(job, &projector, &subsample->side[side], rows[side],
                                       projected + (side == FDIV_Q ? rows[FDIV_P].count : 0),
                                       count));
        }
        for (size_t i = 0; i < count; i++)
            values[i] = projected[s % at_once * count + i];
        FDIV_TRY(fdiv_stored_edges_fit(job, fdiv_sort_finite(values, count), settings,
                                       &frame->edges[subsample->width + s]));
    }
    return FDIV_OK;
}

/* Untyped columns join afterwards, with a feature each and a random part in each direction, so the
 * typed columns get the directions that their rows would. */
static fdiv_status choose_directions(fdiv_job *job, const fdiv_pair *subsample,
                                     const fdiv_options *options, fdiv_projection *projection)
{
    fdiv_pair typed = *subsample;
    typed.width = fdiv_typed_width(subsample);
    if (typed.width == 0)
        return FDIV_OK;
    FDIV_TRY(fdiv_projection_choose(job, &typed, options, FDIV_SCALE_REFERENCE, true, projection));
    if (projection->count > FDIV_MOST_PROFILE_SLICES)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%zu `slices` are past a profile's limit of %d", projection->count,
                         FDIV_MOST_PROFILE_SLICES);
    fdiv_feature_map *map = &projection->map;
    size_t known = map->features;
    map->column = memcpy(FDIV_NEW(job, fdiv_column_map, subsample->width), map->column,
                         map->columns * sizeof *map->column);
    uint8_t *only_feature = FDIV_NEW(job, uint8_t, 1);
    while (map->columns < subsample->width)
        map->column[map->columns++] =
            (fdiv_column_map){.first = map->features++, .width = 1, .one_hot = only_feature};
    projection->dense = FDIV_NEW(job, float, projection->count * map->features);
    /* Another key would give the same table another frame, and its profiles would not merge. */
    fdiv_random random = fdiv_random_stream(job->seed, "kindless columns", 0);
    for (size_t s = 0, at = 0; s < projection->count; s++)
        for (size_t k = 0; k < map->features; k++)
            projection->dense[at++] =
                (float)(k < known ? projection->precise[s * known + k]
                                  : fdiv_random_normal(&random) / sqrt((double)known));
    /* A column that is constant so far has no spread, yet later rows that leave it must show. */
    for (size_t j = 0; j < map->columns; j++)
        if (map->column[j].scale == FDIV_SCALE_OF_CONSTANT)
            map->column[j].scale = map->indicator;
    return FDIV_OK;
}

fdiv_status fdiv_frame_fit(fdiv_job *job, const fdiv_sample *reference, const fdiv_sample *other,
                           const fdiv_options *options, bool wants_directions, bool is_lenient,
                           fdiv_frame *frame)
{
    fdiv_pair subsample;
    const char *key = NULL;
    FDIV_TRY(take_subsample(job, reference, other, options, is_lenient, &subsample, &key));
    FDIV_TRY(fdiv_schema_copy(job, &subsample, options, &frame->schema));
    frame->schema.cluster = key;
    frame->is_pooled = other;
    if (wants_directions)
        FDIV_TRY(choose_directions(job, &subsample, options, &frame->projection));
    double *values =
        FDIV_NEW(job, double, 2 * (subsample.side[FDIV_P].rows + subsample.side[FDIV_Q].rows));
    frame->edges = FDIV_NEW(job, fdiv_stored_edges, fdiv_frame_views(frame));
    fdiv_stage(job, "fitting the frame", fdiv_frame_views(frame));
    for (size_t j = 0; j < subsample.width; j++)
        if (!subsample.columns[j].labels)
            FDIV_TRY(fit_column(job, &subsample, j, values, &frame->edges[j]));
    return frame->projection.count ? fit_directions(job, &subsample, values, frame) : FDIV_OK;
}
