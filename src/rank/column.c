#include "rank/column.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "data/subsample.h"
#include "rank/grid.h"

enum { rows_in_task = 32 * FDIV_GRID_RUN };

typedef struct {
    fdiv_values values[FDIV_SIDES];
    size_t rows[FDIV_SIDES];
    const fdiv_grid *grid; /* NULL for categories */
    size_t order, cells;
    uint32_t *counts; /* [worker][side][cell] */
} counting;

static void locate(const counting *work, fdiv_isa isa, const double *x, size_t count,
                   int32_t *cells)
{
    if (work->grid)
        fdiv_grid_locate(work->grid, isa, x, count, cells);
    else
        fdiv_locate_labels(x, count, work->cells - 1, cells);
}

static fdiv_status count_rows(fdiv_job *job, void *context, size_t task)
{
    const counting *work = context;
    size_t p_tasks = fdiv_pieces(work->rows[FDIV_P], rows_in_task), side = task >= p_tasks;
    size_t start = (task - side * p_tasks) * rows_in_task;
    size_t end = fdiv_min(start + rows_in_task, work->rows[side]);
    uint32_t *counts = work->counts + (job->worker * FDIV_SIDES + side) * work->cells;
    for (size_t first = start; first < end; first += FDIV_GRID_RUN) {
        double buffer[FDIV_GRID_RUN];
        int32_t cells[FDIV_GRID_RUN];
        size_t run = fdiv_min(end - first, FDIV_GRID_RUN);
        locate(work, job->isa,
               fdiv_values_read(work->values[side], (fdiv_rows){NULL, first, run}, buffer), run,
               cells);
        for (size_t i = 0; i < run; i++)
            counts[cells[i]]++;
    }
    return fdiv_advance(job, end - start);
}

static fdiv_status count_cells(fdiv_job *job, counting *work)
{
    size_t total = work->rows[FDIV_P] + work->rows[FDIV_Q], both = FDIV_SIDES * work->cells;
    size_t tasks = fdiv_pieces(work->rows[FDIV_P], rows_in_task) +
                   fdiv_pieces(work->rows[FDIV_Q], rows_in_task);
    size_t workers = fdiv_workers(job, tasks, (double)total);
    if (!(work->counts = FDIV_NEW(job, uint32_t, workers * both)))
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_parallel(job, workers, tasks, count_rows, work));
    for (size_t worker = 1; worker < workers; worker++)
        for (size_t c = 0; c < both; c++)
            work->counts[c] += work->counts[worker * both + c];
    return FDIV_OK;
}

static fdiv_status probe_side(fdiv_job *job, fdiv_values values, size_t rows, size_t most,
                              double **probe, size_t *present)
{
    fdiv_rows some;
    FDIV_TRY(fdiv_stratified_rows(job, rows, most, &some));
    size_t count = some.count;
    double *found = *probe = FDIV_NEW(job, double, 2 * count + 1);
    if (!found)
        return FDIV_NO_MEMORY;
    fdiv_values_copy(values, some, found);
    *present = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(found[i]))
            found[(*present)++] = found[i];
    fdiv_sort(found, *present, found + count);
    found[*present] = NAN;
    return FDIV_OK;
}

static fdiv_status fit_grid(fdiv_job *job, const counting *work, fdiv_grid *grid)
{
    double tolerance = fdiv_grid_tolerance(work->order, work->rows), *probes[FDIV_SIDES];
    size_t counts[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(probe_side(job, work->values[side], work->rows[side], (size_t)(8 / tolerance),
                            &probes[side], &counts[side]));
    return fdiv_grid_fit(job, probes, counts, tolerance, grid);
}

/* Leaves `crowding` as fdiv_grid_collect gives it. */
static fdiv_status view_by_counting(fdiv_job *job, counting *work,
                                    const fdiv_watched watched[FDIV_SIDES], fdiv_view *view,
                                    double *crowding)
{
    FDIV_TRY(fdiv_view_new(job, work->cells, watched, view));
    FDIV_TRY(count_cells(job, work));
    uint32_t *counts[] = {work->counts, work->counts + work->cells};
    if (work->grid)
        *crowding = fdiv_grid_collect(work->grid, counts, work->order, &view->cells);
    for (size_t c = 0; !work->grid && c < work->cells; c++)
        fdiv_histogram_append(&view->cells, counts[FDIV_P][c], counts[FDIV_Q][c]);
    uint32_t *numbers = work->counts;
    fdiv_histogram_drop_empty(&view->cells, numbers);
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < watched[side].sample.rows.count; i++) {
            double x = fdiv_value(work->values[side], fdiv_row_of(watched[side].sample.rows, i));
            int32_t cell[FDIV_MAX_LANES];
            locate(work, job->isa, &x, 1, cell);
            view->cell_of[side][i] = (int32_t)numbers[*cell];
        }
    return FDIV_OK;
}

fdiv_status fdiv_column_view(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t order,
                             bool exact, const fdiv_watched watched[FDIV_SIDES], fdiv_view *view)
{
    const size_t cheaper_to_sort = 4096;
    if (pair->counted) {
        *view = (fdiv_view){.cells = pair->counted->columns[column].cells};
        return FDIV_OK;
    }
    counting work = {
        .values = {pair->side[FDIV_P].values[column], pair->side[FDIV_Q].values[column]},
        .rows = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows},
        .order = order,
        .cells = pair->columns[column].label_count + 1};
    size_t total = work.rows[FDIV_P] + work.rows[FDIV_Q];
    double crowding = 0;
    if (pair->columns[column].labels)
        return view_by_counting(job, &work, watched, view, &crowding);
    if (!exact && total > cheaper_to_sort) {
        fdiv_grid grid;
        FDIV_TRY(fit_grid(job, &work, &grid));
        work.grid = &grid;
        work.cells = fdiv_grid_cells(&grid);
        FDIV_TRY(view_by_counting(job, &work, watched, view, &crowding));
        if (crowding <=
            4 * fdiv_grid_tolerance(order, work.rows)) /* or else the probe was misled */
            return FDIV_OK;
    }
    FDIV_TRY(fdiv_view_new(job, total, watched, view));
    return fdiv_view_sort(job, work.values, work.rows, watched, view);
}

fdiv_status fdiv_need_one_column(fdiv_job *job, const fdiv_pair *pair)
{
    if (pair->width != 1)
        return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                         "rank takes exactly one column, not %zu: pick one with `columns`, or set "
                         "`method` to sliced",
                         pair->width);
    return FDIV_OK;
}
