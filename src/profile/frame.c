/* A frame's stored form (docs/profile-format.md), and the bins that follow from it. Reading checks
 * everything that the rest of the library relies on. */
#include "profile/profile.h"

#include "base/numeric.h"
#include "base/random.h"
#include "bins/categories.h"
#include "data/hashed_labels.h"
#include "data/schema_format.h"
#include "features/map_format.h"
#include "ingest/word_pool.h"

enum { MOST_INNER_EDGES = 16384, MOST_OCTAVES = 32, MOST_STEPS = 64 };
_Static_assert(MOST_INNER_EDGES + 2 * MOST_OCTAVES * MOST_STEPS <= FDIV_MOST_EDGES,
               "stored edges must fit in bins");

static void code_directions(fdiv_codec *codec, fdiv_frame *frame)
{
    fdiv_feature_map *map = &frame->projection.map;
    fdiv_code_size(codec, &frame->projection.set_size, 0, FDIV_MOST_PROFILE_SLICES,
                   "the sets of directions");
    FDIV_CODE(codec, map->indicator);
    FDIV_CODE(codec, map->limit);
    fdiv_codec_require(codec, isfinite(map->indicator) && map->limit > 0 && map->limit < 1e30,
                       "the scaling");
    fdiv_code_column_maps(codec, &frame->schema, false, map);
    size_t numbers = frame->projection.count * map->features;
    FDIV_CODE_ROOM(codec, frame->projection.dense, numbers, 4);
    fdiv_code_numbers(codec, frame->projection.dense, numbers, sizeof(float));
    for (size_t i = 0; frame->projection.dense && i < numbers; i++)
        fdiv_codec_require(codec, isfinite(frame->projection.dense[i]), "a direction");
}

static void code_edges(fdiv_codec *codec, fdiv_stored_edges *edges)
{
    fdiv_code_size(codec, &edges->octaves, 0, MOST_OCTAVES, "a view's octaves");
    fdiv_code_size(codec, &edges->steps, 1, MOST_STEPS, "a view's steps");
    FDIV_CODE(codec, edges->first_width);
    fdiv_codec_require(codec, edges->first_width > 0 && isfinite(edges->first_width),
                       "a view's width");
    fdiv_code_size(codec, &edges->inner_count, 1, MOST_INNER_EDGES, "a view's edges");
    FDIV_CODE_ROOM(codec, edges->inner, edges->inner_count, 9);
    FDIV_CODE_ROOM(codec, edges->starts_atom, edges->inner_count, 9);
    for (size_t i = 0; edges->starts_atom && i < edges->inner_count; i++) {
        double *edge = &edges->inner[i];
        FDIV_CODE(codec, *edge);
        FDIV_CODE(codec, edges->starts_atom[i]);
        fdiv_codec_require(codec, isfinite(*edge) && (i == 0 || *edge > edge[-1]),
                           "edges are out of order");
    }
}

static fdiv_status code_frame(fdiv_codec *codec, fdiv_frame *frame)
{
    fdiv_code_schema(codec, &frame->schema, FDIV_MOST_PROFILE_COLUMNS);
    fdiv_code_size(codec, &frame->sample_size, 0, UINT32_MAX, "");
    fdiv_code_size(codec, &frame->projection.count, 0, FDIV_MOST_PROFILE_SLICES,
                   "the number of directions");
    FDIV_TRY(codec->status);
    if (frame->projection.count)
        code_directions(codec, frame);
    if (codec->in)
        frame->edges = FDIV_NEW(codec->job, fdiv_stored_edges, fdiv_frame_views(frame));
    for (size_t view = 0; view < fdiv_frame_views(frame); view++)
        if (view >= frame->schema.width || !frame->schema.columns[view].labels)
            code_edges(codec, &frame->edges[view]);
    /* A frame from format version 1 ends here. */
    if (codec->in ? codec->at < codec->size : frame->schema.label_key != 0) {
        FDIV_CODE(codec, frame->schema.label_key);
        fdiv_code_flag(codec, &frame->is_pooled);
    }
    fdiv_codec_require(codec, !codec->in || codec->at == codec->size,
                       "its frame has bytes to spare");
    return codec->status;
}

/* The key follows from what was fitted, so the same table gets the same frame. It is never 0. */
static uint64_t key_of(const fdiv_frame *frame)
{
    uint64_t key = 0;
    for (size_t j = 0; j < frame->schema.width; j++) {
        const fdiv_column *column = &frame->schema.columns[j];
        key = fdiv_hash_of_label(key, column->name);
        for (size_t i = 0; i < column->label_count; i++)
            key = fdiv_hash_of_label(key, column->labels[i]);
        uint64_t bits = 0;
        memcpy(&bits, &frame->edges[j].first_width, sizeof bits);
        key = fdiv_mix(key + bits);
    }
    return key | 1;
}

fdiv_status fdiv_frame_encode(fdiv_job *job, bool keeps_texts, fdiv_frame *frame)
{
    uint64_t key = frame->schema.label_key = key_of(frame);
    FDIV_TRY(keeps_texts ? FDIV_OK : fdiv_schema_hash_labels(job, &frame->schema, key));
    fdiv_codec measure = {.job = job};
    FDIV_TRY(code_frame(&measure, frame));
    frame->stored = FDIV_NEW(job, char, frame->stored_size = measure.at);
    return code_frame(&(fdiv_codec){.job = job, .out = (unsigned char *)frame->stored}, frame);
}

/* Each operation is exact or correctly rounded, so every platform finds the same edges. */
fdiv_status fdiv_bins_of_stored(fdiv_job *job, const fdiv_stored_edges *stored, fdiv_bins *bins)
{
    size_t steps = stored->steps, outer = stored->octaves * steps;
    FDIV_TRY(fdiv_bins_new(job, stored->inner_count + 2 * outer, bins));
    bins->edge_count = stored->inner_count + 2 * outer;
    double *low = bins->edges + outer, *high = low + stored->inner_count - 1;
    memcpy(low, stored->inner, stored->inner_count * sizeof *low);
    memcpy(bins->is_atom + outer + 1, stored->starts_atom, stored->inner_count);
    double octave = 1;
    for (size_t k = 1, step = 1; k <= outer; k++, step++) {
        if (step == steps) {
            step = 0;
            octave *= 2;
        }
        double widths = (1 + (double)step / (double)steps) * octave - 1;
        double distance = widths * stored->first_width;
        *(low - k) = *low - distance;
        high[k] = *high + distance;
    }
    return fdiv_bins_index(job, bins);
}

/* The coarse bins of numbers have about equal shares: the inner edges lie near the arcsine
 * quantiles, whose shares are close to 3 u^2 - 2 u^3. Categories take the coarse bins in turn. */
static void assign_coarse_bins(const fdiv_frame *frame, size_t column)
{
    const uint64_t present = FDIV_COARSE_BINS - 1;
    const fdiv_stored_edges *edges = &frame->edges[column];
    uint8_t *coarse = frame->coarse_of + frame->first_bin[column];
    uint64_t last = frame->bins[column].count - 1, outer = edges->octaves * edges->steps;
    for (uint64_t b = 0, n = edges->inner_count, k = 0, c = 0; b < last; b++) {
        k += b > outer && k < n;
        while (c + 1 < present && present * k * k * (3 * n - 2 * k) >= (c + 1) * n * n * n)
            c++;
        coarse[b] = (uint8_t)(frame->schema.columns[column].labels ? b % present : c);
    }
    coarse[last] = (uint8_t)present;
}

fdiv_status fdiv_abbreviate_label(fdiv_job *job, const char **label)
{
    size_t length = strlen(*label);
    if (length > FDIV_LONGEST_WORD) {
        char *brief = FDIV_NEW(job, char, FDIV_LONGEST_WORD + 1);
        fdiv_abbreviate(*label, length, brief);
        *label = brief;
    }
    return FDIV_OK;
}

static fdiv_status decode(fdiv_job *job, const char *stored, size_t size, fdiv_frame **decoded)
{
    fdiv_frame *frame = *decoded = FDIV_NEW(job, fdiv_frame, 1);
    frame->stored = memcpy(FDIV_NEW(job, char, size), stored, size);
    frame->stored_size = size;
    fdiv_codec codec = {job, (const unsigned char *)stored, .size = size, .name = "profile"};
    FDIV_TRY(code_frame(&codec, frame));
    for (size_t j = 0; frame->schema.label_key == 0 && j < frame->schema.width; j++)
        for (size_t i = 0; i < frame->schema.columns[j].label_count; i++)
            FDIV_TRY(fdiv_abbreviate_label(job, &frame->schema.columns[j].labels[i]));
    frame->projection.map.isa = job->isa;
    /* Each direction has many edges, and a long tile pays for bringing them into the cache. */
    frame->tile = frame->projection.map.features < 128 ? FDIV_BINS_RUN : 256;
    size_t views = fdiv_frame_views(frame);
    frame->first_bin = FDIV_NEW(job, size_t, views + 1);
    frame->bins = FDIV_NEW(job, fdiv_bins, views);
    for (size_t view = 0; view < views; view++) {
        if (view < frame->schema.width && frame->schema.columns[view].labels)
            frame->bins[view] = fdiv_bins_of_labels(&frame->schema.columns[view]);
        else
            FDIV_TRY(fdiv_bins_of_stored(job, &frame->edges[view], &frame->bins[view]));
        frame->first_bin[view + 1] = frame->bin_count += frame->bins[view].count;
    }
    frame->coarse_of = FDIV_NEW(job, uint8_t, frame->first_bin[frame->schema.width]);
    frame->has_many_atoms = FDIV_NEW(job, bool, frame->schema.width);
    for (size_t j = 0; j < frame->schema.width; j++) {
        size_t atoms = 0;
        for (size_t i = 0; i < frame->edges[j].inner_count; i++)
            atoms += frame->edges[j].starts_atom[i] != 0;
        frame->has_many_atoms[j] = 8 * atoms > frame->edges[j].inner_count;
        assign_coarse_bins(frame, j);
    }
    return FDIV_OK;
}

fdiv_status fdiv_frame_open(fdiv_job *job, const char *stored, size_t size, fdiv_frame **opened)
{
    fdiv_job own = fdiv_job_apart(job);
    fdiv_frame *frame = NULL;
    fdiv_status status = decode(&own, stored, size, &frame);
    if (status != FDIV_OK) {
        fdiv_arena_free(&own.arena);
        return status;
    }
    frame->arena = own.arena;
    frame->users = 1;
    *opened = frame;
    return FDIV_OK;
}

bool fdiv_frames_agree(const fdiv_frame *a, const fdiv_frame *b)
{
    return a == b ||
           (a->stored_size == b->stored_size && memcmp(a->stored, b->stored, a->stored_size) == 0);
}
