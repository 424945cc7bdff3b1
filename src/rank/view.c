#include "rank/view.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "kernels/dispatch.h"

fdiv_status fdiv_need_directions(fdiv_job *job, const fdiv_binned_directions *directions)
{
    if (directions->count > 0)
        return FDIV_OK;
    return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                     "sliced needs a profile that has directions, and all of its columns");
}

size_t fdiv_rows_to_watch(const fdiv_side_units *units)
{
    return units->largest > 1 ? 4096 : (size_t)fdiv_clamp((double)units->rows / 32, 512, 4096);
}

fdiv_status fdiv_view_new(fdiv_job *job, size_t capacity, const fdiv_watched watched[FDIV_SIDES],
                          fdiv_view *view)
{
    for (int side = 0; side < FDIV_SIDES; side++)
        view->bin_of[side] =
            FDIV_NEW(job, int32_t, watched[side].sample.rows.count + FDIV_MAX_LANES);
    return fdiv_histogram_new(job, capacity, &view->histogram);
}

typedef struct {
    const fdiv_values *values;
    const size_t *rows;
    fdiv_sorted sorted[FDIV_SIDES];
    double *scratch[FDIV_SIDES];
} sorting;

/* As fdiv_sort_present, but for whole columns: it can be cancelled, and borrows its scratch. */
static fdiv_status sort_side(fdiv_job *job, void *context, size_t side)
{
    sorting *work = context;
    double *sorted = work->sorted[side].values;
    size_t present = 0;
    for (size_t i = 0; i < work->rows[side]; i++) {
        sorted[present] = fdiv_value(work->values[side], i);
        present += !isnan(sorted[present]);
    }
    work->sorted[side].count = present;
    sorted[present] = NAN;
    return fdiv_sort_in_job(job, sorted, present, work->scratch[side]);
}

fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const size_t rows[FDIV_SIDES], const fdiv_watched watched[FDIV_SIDES],
                           fdiv_view *view)
{
    fdiv_arena mark = job->arena;
    fdiv_histogram *cells = &view->histogram;
    size_t total = rows[FDIV_P] + rows[FDIV_Q];
    bool watches = watched[FDIV_P].sample.rows.count + watched[FDIV_Q].sample.rows.count > 0;
    double *sorted = FDIV_NEW(job, double, total + FDIV_SIDES),
           *tops = FDIV_NEW(job, double, watches ? total : 0);
    sorting work = {values,
                    rows,
                    {{sorted, 0}, {sorted + rows[FDIV_P] + 1, 0}},
                    {cells->before[FDIV_P] + 1, cells->before[FDIV_Q] + 1}};
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, 20.0 * (double)total), FDIV_SIDES,
                           sort_side, &work));
    /* Runs stay far too short to pass for ties. */
    fdiv_histogram_merge(work.sorted, total / 65536 + 1, cells, watches ? tops : NULL);

    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < watched[side].sample.rows.count; i++)
            view->bin_of[side][i] = (int32_t)fdiv_count_below(
                tops, cells->count,
                fdiv_value(values[side], fdiv_row_of(watched[side].sample.rows, i)));
    if (work.sorted[FDIV_P].count + work.sorted[FDIV_Q].count < total)
        fdiv_histogram_append(cells, (double)(rows[FDIV_P] - work.sorted[FDIV_P].count),
                              (double)(rows[FDIV_Q] - work.sorted[FDIV_Q].count));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
