/* The test of one divergence: the plug-in D^(K) of a column, or its mean over directions. It is not
 * linear in the labels, so every split gets a rank histogram of its own. */
#include "permutation/test.h"

#include "base/numeric.h"
#include "bins/categories.h"
#include "divergence/divergence.h"
#include "features/projection.h"
#include "permutation/pool.h"
#include "permutation/workspace.h"
#include "rank/bernstein.h"
#include "rank/view.h"

enum { USUAL_ORDER = 16, SLICE_STEPS = 254, COLUMN_STEPS = 4096, MOST_COUNTS = 1 << 24 };

typedef struct {
    fdiv_crew crew;
    fdiv_divergence divergence;
    fdiv_basis basis;
    fdiv_projection projection; /* without directions for `rank` */
    size_t steps;
    float *values; /* [view of a batch][split] */
    size_t first_view;
} plain_work;

static fdiv_status pool_projections(fdiv_job *job, const plain_work *work, size_t direction,
                                    fdiv_pool *pool)
{
    fdiv_projection one = fdiv_projection_part(work->projection, direction, 1);
    size_t rows = work->crew.splits->rows;
    double *projected = FDIV_NEW(job, double, rows), *out = projected;
    for (int side = 0; side < FDIV_SIDES; out += pool->rows[side++].count)
        FDIV_TRY(
            fdiv_project_double(job, &one, &work->crew.pair->side[side], pool->rows[side], out, 0));
    *pool = fdiv_pool_of_array(projected, FDIV_FLOAT64, rows);
    return FDIV_OK;
}

static fdiv_status count_view(fdiv_job *job, const plain_work *work, size_t view, fdiv_tray *tray)
{
    fdiv_bins bins;
    fdiv_pool pool = fdiv_pool_of_column(work->crew.pair, tray->splits, 0);
    if (work->projection.count)
        FDIV_TRY(pool_projections(job, work, view, &pool));
    if (work->basis.order) {
        FDIV_TRY(fdiv_pool_bin(job, tray->splits, &pool, work->steps, &bins, tray->bin_of));
    } else {
        FDIV_TRY(fdiv_bins_of_commonest(job, work->crew.pair->columns, 2 * work->steps, &bins));
        FDIV_TRY(fdiv_pool_locate(job, &pool, &bins, tray->bin_of));
    }
    fdiv_tray_sort(tray, tray->bin_of, bins.count);
    fdiv_tray_count(tray, NULL, 0);
    return FDIV_OK;
}

static void take_cells(const fdiv_tray *tray, size_t split, fdiv_histogram *cells)
{
    const fdiv_splits *splits = tray->splits;
    double share = fdiv_splits_share(splits) +
                   (splits->excess ? splits->excess[split] / (double)splits->rows : 0);
    cells->count = 0;
    for (size_t c = 0, start = 0; c < tray->cells; start = tray->ends[c++]) {
        double rows = (double)(tray->ends[c] - start);
        double in_p =
            fdiv_clamp(rint(tray->counts[c * tray->pitch + split] + share * rows), 0, rows);
        fdiv_histogram_append(cells, in_p, rows - in_p);
    }
}

/* The ratios of a frequency table and their weights, with half a row where a side has none. */
static void read_frequencies(const fdiv_histogram *cells, double *ratios, double *weights)
{
    for (size_t c = 0; c < cells->count; c++) {
        weights[c] =
            fmax(fdiv_histogram_in(cells, FDIV_Q, c), 0.5) / fdiv_histogram_rows(cells, FDIV_Q);
        ratios[c] = fmax(fdiv_histogram_in(cells, FDIV_P, c), 0.5) /
                    fdiv_histogram_rows(cells, FDIV_P) / weights[c];
    }
}

static fdiv_status measure_view(fdiv_job *job, void *context, size_t index)
{
    const plain_work *work = context;
    fdiv_tray *tray = &work->crew.trays[job->worker];
    FDIV_TRY(count_view(job, work, work->first_view + index, tray));
    size_t order = work->basis.order, terms = order ? order + 1 : tray->cells;
    size_t room = order ? work->basis.room : terms;
    double *ratios = FDIV_NEW(job, double, 3 * room), *f = ratios + room, *weights = f + room;
    fdiv_histogram cells;
    FDIV_TRY(fdiv_histogram_new(job, tray->cells, &cells));
    for (size_t split = 0; split < tray->splits->count; split++) {
        take_cells(tray, split, &cells);
        if (order)
            fdiv_rank_histogram(&work->basis, &cells, ratios);
        else
            read_frequencies(&cells, ratios, weights);
        FDIV_TRY(fdiv_divergence_apply(job, &work->divergence, ratios, terms, f, NULL));
        double sum = 0;
        for (size_t n = 0; n < terms; n++)
            sum += f[n] * (order ? 1 / (double)terms : weights[n]);
        work->values[index * tray->pitch + split] = fdiv_histogram_agree(&cells) ? 0 : (float)sum;
        FDIV_TRY(fdiv_advance(job, 1));
    }
    return FDIV_OK;
}

static fdiv_status measure_views(fdiv_job *job, plain_work *work, size_t views, float *means)
{
    const size_t batch = 64;
    size_t pitch = work->crew.trays->pitch, splits = work->crew.splits->count;
    work->values = FDIV_NEW(job, float, fdiv_min(views, batch) * pitch);
    fdiv_stage(job, "permuting", views * splits);
    for (; work->first_view < views; work->first_view += batch) {
        size_t count = fdiv_min(views - work->first_view, batch);
        size_t workers = work->divergence.own ? 1 : fdiv_min(count, work->crew.count);
        FDIV_TRY(fdiv_parallel(job, workers, count, measure_view, work));
        for (size_t view = 0; view < count; view++)
            for (size_t split = 0; split < splits; split++)
                means[split] += work->values[view * pitch + split] / (float)views;
    }
    return FDIV_OK;
}

static fdiv_status prepare(fdiv_job *job, const fdiv_pair *pair, const fdiv_splits *splits,
                           const fdiv_options *options, plain_work *work)
{
    bool is_sliced = strcmp(options->method, "sliced") == 0;
    fdiv_divergences chosen;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    if (chosen.count != 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "a test takes one `divergence`, not %zu",
                         chosen.count);
    FDIV_TRY(is_sliced ? FDIV_OK : fdiv_need_one_column(job, pair->width));
    work->divergence = chosen.items[0];

    if (is_sliced)
        FDIV_TRY(
            fdiv_projection_choose(job, pair, options, FDIV_SCALE_ROBUST, true, &work->projection));
    if (is_sliced || !pair->columns->labels)
        FDIV_TRY(fdiv_basis_new(job, options->order ? options->order : USUAL_ORDER, false,
                                &work->basis));
    work->steps = fdiv_min(is_sliced ? SLICE_STEPS : COLUMN_STEPS,
                           fdiv_max(MOST_COUNTS / splits->labels.lanes, SLICE_STEPS));
    work->steps = fdiv_min(work->steps, splits->rows);
    return fdiv_crew_new(job, pair, splits, FDIV_MOST_QUANTILE_BINS(work->steps),
                         FDIV_MOST_QUANTILE_BINS(work->steps), &work->crew);
}

fdiv_status fdiv_test_divergence(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                 fdiv_test_outcome *outcome)
{
    plain_work work = {0};
    fdiv_splits splits;
    FDIV_TRY(fdiv_splits_draw(job, pair, options, &splits));
    float *means = FDIV_NEW(job, float, splits.count);
    FDIV_TRY(prepare(job, pair, &splits, options, &work));
    size_t slices = work.projection.count;
    FDIV_TRY(measure_views(job, &work, slices ? slices : 1, means));
    *outcome = fdiv_outcome_of(&splits, means);
    outcome->finding.kind = slices ? FDIV_VIEW_DIRECTION : FDIV_VIEW_COLUMN;
    outcome->finding.columns[0] = slices ? NULL : pair->columns->name;
    outcome->divergence = work.divergence.name;
    outcome->statistic = fdiv_divergence_show(&work.divergence, means[0]);
    outcome->order = work.basis.order;
    outcome->slices = slices;
    return FDIV_OK;
}
