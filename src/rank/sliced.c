#include "rank/sliced.h"

#include "base/numeric.h"
#include "features/directions.h"

static fdiv_status check_raw_columns(fdiv_job *job, const fdiv_pair *pair, size_t width)
{
    if (width != pair->width)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "each of the `directions` has %zu numbers, but %zu columns are compared",
                         width, pair->width);
    for (size_t j = 0; j < width; j++)
        if (pair->columns[j].labels || pair->side[FDIV_P].missing[j] ||
            pair->side[FDIV_Q].missing[j])
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "given `directions` apply to plain numbers, but column '%s' has %s",
                             pair->columns[j].name,
                             pair->columns[j].labels ? "categories" : "missing values (NaN)");
    return FDIV_OK;
}

/* Scales each by a power of two, which changes no rank, so that projections are near 1 in size. */
static fdiv_status copy_directions(fdiv_job *job, const fdiv_options *options, fdiv_frame *frame)
{
    size_t width = options->own_directions.width;
    double *directions = FDIV_NEW(job, double, frame->count *width);
    if (!(frame->directions = directions))
        return FDIV_NO_MEMORY;
    for (size_t s = 0; s < options->own_directions.count; s++) {
        const double *given = options->own_directions.values + s * width;
        double largest = 0;
        for (size_t k = 0; k < width; k++)
            largest = isfinite(given[k]) ? fmax(largest, fabs(given[k])) : INFINITY;
        if (largest == 0 || isinf(largest))
            return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "row %zu of the `directions` is %s",
                             s + 1, largest == 0 ? "all zeros" : "not finite");
        for (size_t k = 0; k < width; k++)
            directions[s * width + k] = ldexp(given[k], -ilogb(largest));
    }
    return FDIV_OK;
}

static fdiv_status draw_directions(fdiv_job *job, const fdiv_options *options, bool spelt_out,
                                   fdiv_frame *frame, size_t *set_size)
{
    const size_t most_unwoven = 64; /* past it, any directions are nearly orthogonal */
    size_t features = frame->encoding->features;
    bool orthogonal = strcmp(options->directions, "orthogonal") == 0;
    bool woven = orthogonal && features > most_unwoven;
    double *directions = NULL;
    if ((spelt_out || !woven) &&
        !(frame->directions = directions = FDIV_NEW(job, double, frame->count *features)))
        return FDIV_NO_MEMORY;
    fdiv_random random = fdiv_random_stream(job->seed, "directions", 0);
    if (woven) {
        *set_size = FDIV_STRANDS;
        return fdiv_weave_draw(job, &random, frame->count, features, &frame->weave, directions);
    }
    if (features == 1) {
        directions[0] = 1;
        return FDIV_OK;
    }
    *set_size = orthogonal && fdiv_directions_set_size(features) == features ? features : 1;
    fdiv_directions_draw(&random, orthogonal, frame->count, features, directions);
    return FDIV_OK;
}

fdiv_status fdiv_frame_chosen(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                              fdiv_scaling scaling, bool spelt_out, fdiv_frame *frame,
                              size_t *set_size)
{
    const size_t usual_slices = 128, most_numbers = (size_t)1 << 27;
    bool own = options->own_directions.values;

    size_t count = own               ? options->own_directions.count
                   : options->slices ? options->slices
                                     : usual_slices;
    if (count == 0 || (options->slices && options->slices != count))
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "%zu `directions` are given%s", count,
                         count ? ", which is not `slices`" : "");
    if (own)
        FDIV_TRY(check_raw_columns(job, pair, options->own_directions.width));
    fdiv_feature_map *encoding = FDIV_NEW(job, fdiv_feature_map, 1);
    if (!encoding)
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_feature_map_fit(
        job, pair, (fdiv_map_settings){.scaling = own ? FDIV_SCALE_COMMON : scaling}, encoding));
    if (options->exact) { /* no rounding that the caller's own product would not have */
        encoding->limit = 1e290;
        for (size_t j = 0; own && j < pair->width; j++)
            encoding->column[j].centre = 0;
    }
    size_t features = encoding->features;
    if (count > most_numbers / features)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "%zu `slices` of %zu features are past the limit of %zu numbers", count,
                         features, most_numbers);

    if (!own && features == 1) /* a line has two directions, and they give the same divergence */
        count = 1;
    *frame = (fdiv_frame){.encoding = encoding, .count = count};
    *set_size = 0;
    return own ? copy_directions(job, options, frame)
               : draw_directions(job, options, spelt_out, frame, set_size);
}

/* The directions of one pass over the rows. It must not depend on the threads. */
static size_t batch_size(const fdiv_rank_settings *settings, const fdiv_pair *pair)
{
    const size_t most = 128, exact_values = (size_t)1 << 21;
    size_t rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    return settings->exact ? fdiv_max(fdiv_min(exact_values / rows, most), 2) : most;
}

static fdiv_status view_batch(fdiv_job *job, const fdiv_rank_settings *settings,
                              const fdiv_pair *pair, fdiv_frame batch, size_t order,
                              const fdiv_watched *watched, fdiv_view **views)
{
    if (!(*views = FDIV_NEW(job, fdiv_view, batch.count)))
        return FDIV_NO_MEMORY;
    return settings->exact
               ? fdiv_slice_exactly(job, pair, &batch, watched, *views)
               : fdiv_slice(job, pair, &batch, order << settings->extrapolate, watched, *views);
}

static size_t largest_order(const fdiv_rank_settings *settings, const fdiv_pair *pair)
{
    size_t fewest = fdiv_min(pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows);
    return settings->order ? settings->order : fdiv_largest_order(pair, fewest < 50000 ? 64 : 256);
}

fdiv_status fdiv_summarise_counted(fdiv_job *job, const fdiv_rank_settings *settings,
                                   const fdiv_pair *pair, fdiv_rank_summary *summary)
{
    const fdiv_counted *counted = pair->counted;
    fdiv_tally tally;
    FDIV_TRY(fdiv_summary_begin(job, settings, largest_order(settings, pair), counted->watched,
                                counted->directions, counted->slices, counted->slices, &tally));
    FDIV_TRY(fdiv_tally_add(job, &tally, counted->directions, counted->slices));
    return fdiv_summary_end(job, settings, &tally, counted->set_size, summary);
}

fdiv_status fdiv_summarise_slices(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, const fdiv_frame *frame, size_t set_size,
                                  fdiv_rank_summary *summary)
{
    size_t largest = largest_order(settings, pair);
    fdiv_watched watched[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &pair->units.side[side];
        watched[side].units = *units;
        FDIV_TRY(fdiv_sample_units(job, units, fdiv_rows_to_watch(units), &watched[side].sample));
    }
    fdiv_tally tally = {0};
    for (size_t first = 0, most = batch_size(settings, pair); first < frame->count; first += most) {
        fdiv_frame batch = {frame->encoding, NULL, fdiv_min(most, frame->count - first),
                            fdiv_weave_from(frame->weave, first)};
        if (frame->directions)
            batch.directions = frame->directions + first * frame->encoding->features;
        fdiv_arena mark = job->arena;
        fdiv_view *views = NULL;
        FDIV_TRY(view_batch(job, settings, pair, batch, largest, watched, &views));
        if (first == 0)
            FDIV_TRY(fdiv_summary_begin(job, settings, largest, watched, views, batch.count,
                                        frame->count, &tally));
        FDIV_TRY(fdiv_tally_add(job, &tally, views, batch.count));
        if (first > 0) /* the first batch lies under the tally */
            fdiv_arena_rewind(&job->arena, mark);
    }
    return fdiv_summary_end(job, settings, &tally, set_size, summary);
}
