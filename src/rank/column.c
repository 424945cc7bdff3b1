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

/* Finds the bin of a value by the bins' largest values. Where there are many values to find, a
 * compander's step first narrows the search, as it does in fdiv_bins, which has fewer edges. */
typedef struct {
    const double *maxima;
    size_t count;
    fdiv_compander guide;
    uint32_t *before; /* the bins before each step; NULL without a guide */
} bin_finder;

static fdiv_status guide_finder(fdiv_job *job, bin_finder *finder)
{
    size_t count = finder->count, stride = count / 256 + 1, some = count / stride;
    double few[256];
    for (size_t i = 0; i < some; i++)
        few[i] = finder->maxima[i * stride];
    finder->guide = fdiv_fit_octaves((fdiv_sorted){few, some}, some / 8 + 1,
                                     fdiv_clamp((double)count / 16, 1, 65536));
    size_t steps = (size_t)finder->guide.steps;
    int32_t *step_of = FDIV_NEW(job, int32_t, count + FDIV_MAX_LANES);
    finder->before = FDIV_NEW(job, uint32_t, steps + 2);
    fdiv_compander_kernels_for(job->isa)->quantise(&finder->guide, finder->maxima, count, step_of);
    for (size_t b = 0; b < count; b++)
        finder->before[step_of[b] + 1]++;
    for (size_t step = 0, total = 0; step < steps + 2; step++)
        finder->before[step] = (uint32_t)(total += finder->before[step]);
    return FDIV_OK;
}

/* For up to FDIV_BINS_RUN rows. */
static void find_bins(fdiv_isa isa, const bin_finder *finder, fdiv_values values, fdiv_rows rows,
                      int32_t *found)
{
    double buffer[FDIV_BINS_RUN];
    const double *x = fdiv_values_read(values, rows, buffer);
    if (finder->before)
        fdiv_compander_kernels_for(isa)->quantise(&finder->guide, x, rows.count, found);
    for (size_t i = 0; i < rows.count; i++) {
        size_t first = finder->before ? finder->before[found[i]] : 0;
        size_t end = finder->before ? finder->before[found[i] + 1] : finder->count;
        found[i] = (int32_t)(first + fdiv_count_below(finder->maxima + first, end - first, x[i]));
    }
}

/* The sort carries no weights, so a side that has some is counted again. */
static fdiv_status weigh_bins(fdiv_job *job, const bin_finder *finder, fdiv_values values,
                              const fdiv_side_units *units, size_t bins, double *before)
{
    memset(before, 0, (bins + 1) * sizeof *before);
    for (size_t first = 0; first < units->rows; first += FDIV_BINS_RUN) {
        int32_t found[FDIV_BINS_RUN];
        fdiv_rows run = fdiv_rows_from(fdiv_all_rows(units->rows), first, FDIV_BINS_RUN);
        find_bins(job->isa, finder, values, run, found);
        for (size_t i = 0; i < run.count; i++)
            before[found[i] + 1] += units->weights[first + i];
        if (first % 0x40000 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t b = 0; b < bins; b++)
        before[b + 1] += before[b];
    return FDIV_OK;
}

fdiv_status fdiv_view_sort(fdiv_job *job, const fdiv_values values[FDIV_SIDES],
                           const fdiv_units *units, const fdiv_unit_rows sample[FDIV_SIDES],
                           fdiv_view *view)
{
    fdiv_arena mark = job->arena;
    fdiv_histogram *histogram = &view->histogram;
    size_t rows[] = {units->side[FDIV_P].rows, units->side[FDIV_Q].rows},
           total = rows[FDIV_P] + rows[FDIV_Q];
    size_t to_find =
        fdiv_has_weights(units) ? total : sample[FDIV_P].rows.count + sample[FDIV_Q].rows.count;
    double *sorted = FDIV_NEW(job, double, total + FDIV_SIDES);
    double *maxima = to_find ? FDIV_NEW(job, double, total) : NULL;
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

    bin_finder finder = {.maxima = maxima, .count = histogram->count};
    FDIV_TRY(8 * to_find > total ? guide_finder(job, &finder) : FDIV_OK);
    if (work.sorted[FDIV_P].count + work.sorted[FDIV_Q].count < total)
        fdiv_histogram_append(histogram, (double)(rows[FDIV_P] - work.sorted[FDIV_P].count),
                              (double)(rows[FDIV_Q] - work.sorted[FDIV_Q].count));
    for (int side = 0; side < FDIV_SIDES; side++) {
        for (size_t first = 0; first < sample[side].rows.count; first += FDIV_BINS_RUN)
            find_bins(job->isa, &finder, values[side],
                      fdiv_rows_from(sample[side].rows, first, FDIV_BINS_RUN),
                      view->bin_of[side] + first);
        if (units->side[side].weights)
            FDIV_TRY(weigh_bins(job, &finder, values[side], &units->side[side], histogram->count,
                                histogram->before[side]));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

double fdiv_crowding_tolerance(size_t order, const fdiv_units *units)
{
    const fdiv_side_units *p = &units->side[FDIV_P], *q = &units->side[FDIV_Q];
    double noise =
        sqrt(p->mean_square_weight / (double)p->rows + q->mean_square_weight / (double)q->rows);
    return fmin(sqrt(0.2 * noise / sqrt((double)order)), 0.25 / sqrt((double)order));
}

double fdiv_view_fill(fdiv_isa isa, const fdiv_bins *bins, const fdiv_tally counts[FDIV_SIDES],
                      size_t order, const fdiv_unit_rows sample[FDIV_SIDES], uint32_t *numbers,
                      fdiv_view *view)
{
    const fdiv_cumulative_kernels *kernels = fdiv_cumulative_kernels_for(isa);
    fdiv_histogram *histogram = &view->histogram;
    histogram->count = bins->count;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double *before = histogram->before[side];
        int64_t weight = 0;
        if (counts[side].rows)
            kernels->accumulate(counts[side].rows, bins->count, 1, before);
        for (size_t b = 0; counts[side].sums && b < bins->count; b++)
            before[b + 1] = (double)(weight += counts[side].sums[b]) / FDIV_FIXED_ONE;
    }
    fdiv_worst_bins worst = {0};
    if (bins->guide.steps) /* categories hide no order */
        worst = kernels->find_worst(histogram->before[FDIV_P], histogram->before[FDIV_Q],
                                    bins->count, bins->is_atom, (double)order);
    histogram->quantisation_error = worst.overlap;
    if (bins->guide.octaves || !bins->guide.steps) { /* few steps of a bell shape are empty */
        fdiv_histogram_drop_empty(histogram, numbers);
        for (int side = 0; side < FDIV_SIDES; side++)
            for (size_t i = 0; i < sample[side].rows.count; i++)
                view->bin_of[side][i] = (int32_t)numbers[view->bin_of[side][i]];
    }
    return sqrt(sqrt(worst.crowding));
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
    fdiv_bins bins = fdiv_bins_of_labels(&pair->columns[column]);
    size_t total = fdiv_pooled_rows(pair);
    bool has_labels = pair->columns[column].labels;
    fdiv_view *view = views->views;
    if (has_labels || (!exact && total > cheaper_to_sort)) {
        double tolerance = fdiv_crowding_tolerance(order, &pair->units);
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
        uint32_t *scratch = FDIV_NEW(job, uint32_t, bins.count);
        if (fdiv_view_fill(job->isa, &bins, counts, order, views->sample, scratch, view) <=
            4 * tolerance)
            return FDIV_OK; /* or else the subsample was misleading */
    }
    FDIV_TRY(fdiv_view_new(job, total, views->sample, view));
    return fdiv_view_sort(job, values, &pair->units, views->sample, view);
}
