/* The test of one divergence: the plug-in D^(K) of a column, or its mean over directions. It is not
 * linear in the labels, so every permutation gets a rank histogram of its own. */
#include "permutation/views.h"

#include "bins/categories.h"
#include "divergence/divergence.h"
#include "features/projection.h"
#include "rank/bernstein.h"
#include "rank/view.h"

enum { USUAL_ORDER = 16, SLICE_QUANTILES = 254, COLUMN_QUANTILES = 4096, MOST_COUNTS = 1 << 24 };

typedef struct {
    fdiv_workspaces all;
    fdiv_divergence divergence;
    fdiv_basis basis;
    fdiv_projection projection; /* without directions for `rank` */
    size_t quantiles;
    float *values; /* [view of a batch][permutation] */
    size_t first_view;
} divergence_work;

static fdiv_status count_view(fdiv_job *job, const divergence_work *work, size_t view,
                              fdiv_workspace *own)
{
    const fdiv_permutations *permutations = own->permutations;
    const fdiv_pair *pair = permutations->pair;
    fdiv_pooled pooled = fdiv_pooled_column(permutations, 0);
    if (work->projection.count) {
        fdiv_projection one = fdiv_projection_part(work->projection, view, 1);
        double *projected = FDIV_NEW(job, double, permutations->rows), *out = projected;
        for (int side = 0; side < FDIV_SIDES; out += pooled.rows[side++].count)
            FDIV_TRY(fdiv_project_double(job, &one, &pair->side[side], pooled.rows[side], out, 0));
        pooled = fdiv_pooled_array(projected, FDIV_FLOAT64, permutations->rows);
    }
    fdiv_bins bins;
    FDIV_TRY(work->basis.order
                 ? fdiv_pooled_bins(job, permutations, &pooled, work->quantiles, NULL, &bins)
                 : fdiv_bins_of_commonest(job, pair->columns, 2 * work->quantiles, &bins));
    FDIV_TRY(fdiv_pooled_locate(job, &pooled, &bins, own->fine_of));
    fdiv_workspace_count(own, own->fine_of, bins.count, NULL, 0);
    return FDIV_OK;
}

static void take_histogram(const fdiv_workspace *own, size_t i, fdiv_histogram *histogram)
{
    const fdiv_permutations *permutations = own->permutations;
    double share =
        fdiv_share_of_p(permutations) +
        (permutations->excess ? permutations->excess[i] / (double)permutations->rows : 0);
    histogram->count = 0;
    for (size_t c = 0, start = 0; c < own->bins; start = own->ends[c++]) {
        double rows = (double)(own->ends[c] - start);
        double in_p = fdiv_clamp(rint(own->counts[c * own->pitch + i] + share * rows), 0, rows);
        fdiv_histogram_append(histogram, in_p, rows - in_p);
    }
}

/* The ratios of a frequency table and their weights, with half a row where a side has none. */
static void read_frequencies(const fdiv_histogram *histogram, double *ratios, double *weights)
{
    for (size_t c = 0; c < histogram->count; c++) {
        weights[c] = fmax(fdiv_histogram_in(histogram, FDIV_Q, c), 0.5) /
                     fdiv_histogram_rows(histogram, FDIV_Q);
        ratios[c] = fmax(fdiv_histogram_in(histogram, FDIV_P, c), 0.5) /
                    fdiv_histogram_rows(histogram, FDIV_P) / weights[c];
    }
}

static fdiv_status measure_view(fdiv_job *job, void *context, size_t index)
{
    const divergence_work *work = context;
    fdiv_workspace *own = &work->all.each[job->worker];
    FDIV_TRY(count_view(job, work, work->first_view + index, own));
    size_t order = work->basis.order, terms = order ? order + 1 : own->bins;
    size_t room = order ? work->basis.room : terms;
    double *ratios = FDIV_NEW(job, double, 3 * room), *f = ratios + room, *weights = f + room;
    fdiv_histogram histogram;
    FDIV_TRY(fdiv_histogram_new(job, own->bins, &histogram));
    for (size_t i = 0; i < own->permutations->count; i++) {
        take_histogram(own, i, &histogram);
        if (order)
            fdiv_rank_histogram(&work->basis, &histogram, ratios);
        else
            read_frequencies(&histogram, ratios, weights);
        FDIV_TRY(fdiv_divergence_apply(job, &work->divergence, ratios, terms, f, NULL));
        double sum = 0;
        for (size_t n = 0; n < terms; n++)
            sum += f[n] * (order ? 1 / (double)terms : weights[n]);
        work->values[index * own->pitch + i] = fdiv_histogram_agree(&histogram) ? 0 : (float)sum;
        FDIV_TRY(fdiv_advance(job, 1));
    }
    return FDIV_OK;
}

static fdiv_status prepare(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                           divergence_work *work)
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
    size_t most = fdiv_max(MOST_COUNTS / work->all.permutations.labels.lanes, SLICE_QUANTILES);
    most = fdiv_min(most, work->all.permutations.rows);
    work->quantiles = fdiv_min(is_sliced ? SLICE_QUANTILES : COLUMN_QUANTILES, most);
    size_t bins = FDIV_MOST_QUANTILE_BINS(work->quantiles);
    return fdiv_workspaces_allocate(job, &work->all, bins, bins);
}

fdiv_status fdiv_test_divergence(fdiv_job *job, const fdiv_pair *pair, const fdiv_options *options,
                                 fdiv_test_outcome *outcome)
{
    const size_t batch = 64;
    divergence_work work = {0};
    FDIV_TRY(fdiv_permutations_draw(job, pair, options, &work.all.permutations));
    FDIV_TRY(prepare(job, pair, options, &work));
    size_t slices = work.projection.count, views = fdiv_max(slices, 1);
    size_t pitch = work.all.each->pitch, permutations = work.all.permutations.count;
    float *means = FDIV_NEW(job, float, permutations);
    work.values = FDIV_NEW(job, float, fdiv_min(views, batch) * pitch);
    fdiv_stage(job, "permuting", views * permutations);
    for (; work.first_view < views; work.first_view += batch) {
        size_t count = fdiv_min(views - work.first_view, batch);
        size_t workers = work.divergence.own ? 1 : fdiv_min(count, work.all.count);
        FDIV_TRY(fdiv_parallel(job, workers, count, measure_view, &work));
        for (size_t view = 0; view < count; view++)
            for (size_t i = 0; i < permutations; i++)
                means[i] += work.values[view * pitch + i] / (float)views;
    }
    *outcome = fdiv_outcome_of(&work.all.permutations, means);
    outcome->finding.kind = slices ? FDIV_VIEW_DIRECTION : FDIV_VIEW_COLUMN;
    outcome->finding.columns[0] = slices ? NULL : pair->columns->name;
    outcome->divergence = work.divergence.name;
    outcome->statistic = fdiv_divergence_show(&work.divergence, means[0]);
    outcome->order = work.basis.order;
    outcome->slices = slices;
    return FDIV_OK;
}
