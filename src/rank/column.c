#include "rank/column.h"

#include "base/parallel.h"
#include "bins/categories.h"
#include "bins/count.h"
#include "bins/reference.h"
#include "data/subsample.h"
#include "rank/resolution.h"

typedef struct {
    fdiv_values values[FDIV_SIDES];
    fdiv_tiling tiling;
    fdiv_bins bins;
} column_counting;

static fdiv_status count_tile(fdiv_job *job, void *context, int side, fdiv_rows rows,
                              uint32_t *counts)
{
    const column_counting *work = context;
    fdiv_count_rows(&work->bins, job->isa, work->values[side], rows, counts);
    return fdiv_advance(job, rows.count);
}

static fdiv_status fit_bins(fdiv_job *job, column_counting *work, double tolerance)
{
    fdiv_sorted sorted[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows some;
        FDIV_TRY(
            fdiv_stratified_rows(job, work->tiling.rows[side], (size_t)(8 / tolerance), &some));
        double *values = FDIV_NEW(job, double, 2 * some.count + 1);
        fdiv_values_copy(work->values[side], some, values);
        sorted[side] = fdiv_sort_present(values, some.count);
    }
    return fdiv_bins_on_reference(job, sorted, tolerance, &work->bins);
}

/* Leaves `crowding` as fdiv_collect_counts gives it. */
static fdiv_status view_by_counting(fdiv_job *job, column_counting *work, size_t order,
                                    const fdiv_watched watched[FDIV_SIDES], fdiv_view *view,
                                    double *crowding)
{
    const size_t *rows = work->tiling.rows;
    size_t workers =
        fdiv_workers(job, fdiv_tile_count(work->tiling), (double)(rows[FDIV_P] + rows[FDIV_Q]));
    uint32_t *counts[FDIV_SIDES];
    FDIV_TRY(fdiv_view_new(job, work->bins.count, watched, view));
    FDIV_TRY(
        fdiv_count_tiles(job, work->tiling, workers, work->bins.count, count_tile, work, counts));
    *crowding = fdiv_collect_counts(&work->bins, counts, order, &view->histogram);
    uint32_t *numbers = counts[FDIV_P];
    fdiv_histogram_drop_empty(&view->histogram, numbers);
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows sample = watched[side].sample.rows;
        double *buffer = FDIV_NEW(job, double, sample.count);
        int32_t *bin_of = view->bin_of[side];
        fdiv_bins_locate(&work->bins, job->isa,
                         fdiv_values_read(work->values[side], sample, buffer), sample.count,
                         bin_of);
        for (size_t i = 0; i < sample.count; i++)
            bin_of[i] = (int32_t)numbers[bin_of[i]];
    }
    return FDIV_OK;
}

fdiv_status fdiv_column_view(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t order,
                             bool exact, const fdiv_watched watched[FDIV_SIDES], fdiv_view *view)
{
    const size_t cheaper_to_sort = 4096;
    column_counting work = {
        {pair->side[FDIV_P].values[column], pair->side[FDIV_Q].values[column]},
        {{pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows}, 32 * (size_t)FDIV_BINS_RUN},
        fdiv_bins_of_labels(&pair->columns[column])};
    const size_t *rows = work.tiling.rows;
    size_t total = rows[FDIV_P] + rows[FDIV_Q];
    double crowding = 0, tolerance = fdiv_crowding_tolerance(order, rows);
    if (pair->columns[column].labels)
        return view_by_counting(job, &work, order, watched, view, &crowding);
    if (!exact && total > cheaper_to_sort) {
        FDIV_TRY(fit_bins(job, &work, tolerance));
        FDIV_TRY(view_by_counting(job, &work, order, watched, view, &crowding));
        if (crowding <= 4 * tolerance) /* or else the subsample was misleading */
            return FDIV_OK;
    }
    FDIV_TRY(fdiv_view_new(job, total, watched, view));
    return fdiv_view_sort(job, work.values, rows, watched, view);
}

fdiv_status fdiv_need_one_column(fdiv_job *job, size_t width)
{
    if (width != 1)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "rank takes exactly one column, not %zu: pick one with `columns`, or set "
                         "`method` to sliced",
                         width);
    return FDIV_OK;
}
