/* Values on a line become a view by sorting, or by counting them in bins that are fine enough. */
#include "base/parallel.h"
#include "base/sort.h"
#include "bins/categories.h"
#include "bins/count.h"
#include "data/subsample.h"
#include "rank/internal.h"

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
                           const size_t rows[FDIV_SIDES], const fdiv_unit_rows sample[FDIV_SIDES],
                           fdiv_view *view)
{
    fdiv_arena mark = job->arena;
    fdiv_histogram *histogram = &view->histogram;
    size_t total = rows[FDIV_P] + rows[FDIV_Q];
    bool has_sample = sample[FDIV_P].rows.count + sample[FDIV_Q].rows.count > 0;
    double *sorted = FDIV_NEW(job, double, total + FDIV_SIDES);
    double *maxima = has_sample ? FDIV_NEW(job, double, total) : NULL;
    sorting work = {values,
                    rows,
                    {{sorted, 0}, {sorted + rows[FDIV_P] + 1, 0}},
                    {histogram->before[FDIV_P] + 1, histogram->before[FDIV_Q] + 1}};
    size_t workers = fdiv_workers(job, FDIV_SIDES, 20.0 * (double)total);
    FDIV_TRY(workers > 1 ? fdiv_parallel(job, workers, FDIV_SIDES, sort_side, &work) : FDIV_OK);
    for (size_t side = 0; workers == 1 && side < FDIV_SIDES; side++)
        FDIV_TRY(sort_side(job, &work, side));
    /* Runs stay far too short to pass for ties. */
    fdiv_histogram_merge(work.sorted, total / 65536 + 1, histogram, maxima);

    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t i = 0; i < sample[side].rows.count; i++)
            view->bin_of[side][i] = (int32_t)fdiv_count_below(
                maxima, histogram->count,
                fdiv_value(values[side], fdiv_row_of(sample[side].rows, i)));
    if (work.sorted[FDIV_P].count + work.sorted[FDIV_Q].count < total)
        fdiv_histogram_append(histogram, (double)(rows[FDIV_P] - work.sorted[FDIV_P].count),
                              (double)(rows[FDIV_Q] - work.sorted[FDIV_Q].count));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

double fdiv_crowding_tolerance(size_t order, const size_t rows[FDIV_SIDES])
{
    double noise = sqrt(1 / (double)rows[FDIV_P] + 1 / (double)rows[FDIV_Q]);
    return fmin(sqrt(0.2 * noise / sqrt((double)order)), 0.25 / sqrt((double)order));
}

double fdiv_view_fill(const fdiv_bins *bins, const fdiv_tally counts[FDIV_SIDES], size_t order,
                      const fdiv_unit_rows sample[FDIV_SIDES], fdiv_view *view)
{
    fdiv_histogram *histogram = &view->histogram;
    histogram->count = bins->count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double *before = histogram->before[side], weight = 0;
        int64_t rows = 0;
        for (size_t b = 0; counts[side].rows && b < bins->count; b++)
            before[b + 1] = (double)(rows += counts[side].rows[b]);
        for (size_t b = 0; counts[side].sums && b < bins->count; b++)
            before[b + 1] = weight += counts[side].sums[b];
    }
    double crowding = 0, error = 0, per_p = 1 / fdiv_histogram_rows(histogram, FDIV_P),
           per_q = 1 / fdiv_histogram_rows(histogram, FDIV_Q);
    double per_order = 1 / (double)order;
    size_t ordered = bins->guide.steps ? bins->count - 1 : 0; /* no category, nor missing values */
    for (size_t b = 0; b < ordered; b++) {
        if (bins->is_atom && bins->is_atom[b])
            continue;
        double p = fdiv_histogram_in(histogram, FDIV_P, b) * per_p,
               q = fdiv_histogram_in(histogram, FDIV_Q, b) * per_q;
        double smaller = p < q ? p : q, u = histogram->before[FDIV_Q][b] * per_q + q / 2;
        double narrowing = 4 * (u * (1 - u) + per_order); /* var b(n, K, u), over that at 1/2 */
        double crowd = fdiv_square(p * q) / narrowing;
        crowding = crowd > crowding ? crowd : crowding;
        error = smaller > error ? smaller : error;
    }
    histogram->quantisation_error = error;
    if (bins->guide.octaves || !bins->guide.steps) { /* few steps of a bell shape are empty */
        uint32_t *numbers = counts->rows ? counts->rows : (void *)counts->sums;
        fdiv_histogram_drop_empty(histogram, numbers);
        for (int side = 0; side < FDIV_SIDES; side++)
            for (size_t i = 0; i < sample[side].rows.count; i++)
                view->bin_of[side][i] = (int32_t)numbers[view->bin_of[side][i]];
    }
    return sqrt(sqrt(crowding));
}

static fdiv_status fit_bins(fdiv_job *job, const fdiv_pair *pair, size_t column, double tolerance,
                            fdiv_bins *bins)
{
    fdiv_sorted sorted[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows some;
        FDIV_TRY(fdiv_stratified_rows(job, pair->side[side].rows, (size_t)(8 / tolerance), &some));
        double *values = FDIV_NEW(job, double, 2 * some.count + 1);
        fdiv_values_copy(pair->side[side].values[column], some, values);
        sorted[side] = fdiv_sort_present(values, some.count);
    }
    return fdiv_bins_on_reference(job, sorted, tolerance, bins);
}

fdiv_status fdiv_view_column(fdiv_job *job, const fdiv_pair *pair, size_t column, size_t order,
                             bool exact, const fdiv_views *views)
{
    const size_t cheaper_to_sort = 4096;
    fdiv_values values[] = {pair->side[FDIV_P].values[column], pair->side[FDIV_Q].values[column]};
    size_t rows[] = {pair->side[FDIV_P].rows, pair->side[FDIV_Q].rows};
    fdiv_bins bins = fdiv_bins_of_labels(&pair->columns[column]);
    size_t total = rows[FDIV_P] + rows[FDIV_Q];
    bool has_labels = pair->columns[column].labels;
    fdiv_view *view = views->views;
    if (has_labels || (!exact && total > cheaper_to_sort)) {
        double tolerance = fdiv_crowding_tolerance(order, rows);
        FDIV_TRY(has_labels ? FDIV_OK : fit_bins(job, pair, column, tolerance, &bins));
        fdiv_tally counts[FDIV_SIDES];
        FDIV_TRY(fdiv_view_new(job, bins.count, views->sample, view));
        FDIV_TRY(fdiv_count_column(job, pair, column, &bins, true, counts));
        for (int side = 0; side < FDIV_SIDES; side++) {
            fdiv_rows sample = views->sample[side].rows;
            double *buffer = FDIV_NEW(job, double, sample.count);
            fdiv_bins_locate(&bins, job->isa, fdiv_values_read(values[side], sample, buffer),
                             sample.count, view->bin_of[side]);
        }
        if (fdiv_view_fill(&bins, counts, order, views->sample, view) <= 4 * tolerance)
            return FDIV_OK; /* or else the subsample was misleading */
    }
    FDIV_TRY(fdiv_view_new(job, total, views->sample, view));
    return fdiv_view_sort(job, values, rows, views->sample, view);
}
