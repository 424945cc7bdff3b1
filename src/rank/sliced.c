#include "rank/sliced.h"

#include "base/numeric.h"
#include "rank/slicing.h"

/* The directions of one pass over the rows. It must not depend on the threads. */
static size_t batch_size(const fdiv_rank_settings *settings, const fdiv_pair *pair)
{
    const size_t most = 128, exact_values = (size_t)1 << 21;
    size_t rows = pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows;
    return settings->exact ? fdiv_max(fdiv_min(exact_values / rows, most), 2) : most;
}

static fdiv_status view_batch(fdiv_job *job, const fdiv_rank_settings *settings,
                              const fdiv_pair *pair, fdiv_projection batch, size_t order,
                              const fdiv_watched *watched, fdiv_view **views)
{
    *views = FDIV_NEW(job, fdiv_view, batch.count);
    return settings->exact
               ? fdiv_slice_exactly(job, pair, &batch, watched, *views)
               : fdiv_slice(job, pair, &batch, order << settings->extrapolate, watched, *views);
}

static size_t largest_order(const fdiv_rank_settings *settings, const fdiv_units *units)
{
    size_t fewest = fdiv_min(units->side[FDIV_P].rows, units->side[FDIV_Q].rows);
    return settings->order ? settings->order : fdiv_largest_order(units, fewest < 50000 ? 64 : 256);
}

fdiv_status fdiv_summarise_directions(fdiv_job *job, const fdiv_rank_settings *settings,
                                      const fdiv_units *units,
                                      const fdiv_binned_directions *directions,
                                      fdiv_rank_summary *summary)
{

    fdiv_tally tally;
    FDIV_TRY(fdiv_summary_begin(job, settings, largest_order(settings, units), directions->watched,
                                directions->views, directions->count, directions->count, &tally));
    FDIV_TRY(fdiv_tally_add(job, &tally, directions->views, directions->count));
    return fdiv_summary_end(job, settings, &tally, directions->set_size, summary);
}

fdiv_status fdiv_summarise_slices(fdiv_job *job, const fdiv_rank_settings *settings,
                                  const fdiv_pair *pair, const fdiv_projection *projection,
                                  fdiv_rank_summary *summary)
{
    size_t largest = largest_order(settings, &pair->units);
    fdiv_watched watched[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &pair->units.side[side];
        watched[side].units = *units;
        FDIV_TRY(fdiv_sample_units(job, units, fdiv_rows_to_watch(units), &watched[side].sample));
    }
    fdiv_tally tally = {0};
    for (size_t first = 0, most = batch_size(settings, pair); first < projection->count;
         first += most) {
        fdiv_projection batch = fdiv_projection_part(*projection, first, most);
        fdiv_arena mark = job->arena;
        fdiv_view *views = NULL;
        FDIV_TRY(view_batch(job, settings, pair, batch, largest, watched, &views));
        if (first == 0)
            FDIV_TRY(fdiv_summary_begin(job, settings, largest, watched, views, batch.count,
                                        projection->count, &tally));
        FDIV_TRY(fdiv_tally_add(job, &tally, views, batch.count));
        if (first > 0) /* the first batch lies under the tally */
            fdiv_arena_rewind(&job->arena, mark);
    }
    return fdiv_summary_end(job, settings, &tally, projection->set_size, summary);
}
