#include "rank/view.h"

#include "base/numeric.h"
#include "kernels/dispatch.h"

fdiv_status fdiv_need_one_column(fdiv_job *job, size_t width)
{
    if (width != 1)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "rank takes exactly one column, not %zu: pick one with `columns`, or set "
                         "`method` to sliced",
                         width);
    return FDIV_OK;
}

fdiv_status fdiv_need_directions(fdiv_job *job, const fdiv_views *directions)
{
    if (directions->count > 0)
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                     "sliced needs a profile that has directions, and all of its columns");
}

size_t fdiv_influence_sample_size(const fdiv_side_units *units)
{
    const double enough_units = 200, rows = (double)units->rows;
    double for_units = fmin(enough_units * units->size, fmax(rows / 12, 1024));
    /* Long units need a good part of their rows, or a weak correlation is lost in the noise. */
    double for_long_units = fmin(fmin(20 * units->size, rows / 3), 8192);
    return (size_t)fmax(fdiv_clamp(fmax(rows / 32, for_units), 512, 4096), for_long_units);
}

fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_unit_rows sample[FDIV_SIDES],
                          fdiv_view *view)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        view->bin_of[side] = FDIV_NEW(job, int32_t, sample[side].rows.count + FDIV_MAX_LANES);
    return fdiv_histogram_new(job, capacity, &view->histogram);
}
