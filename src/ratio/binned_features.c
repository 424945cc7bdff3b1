#include "ratio/binned_features.h"

#include "base/numeric.h"
#include "base/parallel.h"
#include "bins/quantiles.h"

#include <string.h>

enum { most_sorted = 2048, most_in_tails = 128, rows_a_bin = 8, fewest_bins = 32 };

typedef struct {
    fdiv_tile rows;
    const float *side;
    size_t fitted;
    fdiv_binned_feature *at;
} binning;

static fdiv_status bin_feature(fdiv_job *job, void *context, size_t index)
{
    const binning *all = context;
    fdiv_binned_feature *it = &all->at[index];
    const float *x = fdiv_feature(all->rows, it->feature);
    double sample[2 * (most_sorted + most_in_tails)];
    size_t count = 0, row = 0;
    for (; row < all->fitted && count < most_sorted; row++)
        if (all->side[row] != 0)
            sample[count++] = x[row];
    /* Further rows from past the outermost few give the tails finer bins. */
    fdiv_sorted sorted = fdiv_sort_finite(sample, count);
    double low = fdiv_quantile(sorted, 0.004), high = fdiv_quantile(sorted, 0.996);
    for (; row < all->fitted && count < most_sorted + most_in_tails; row++)
        if ((x[row] < low || x[row] > high) && all->side[row] != 0) {
            size_t place = fdiv_count_below(sample, count, x[row]);
            memmove(sample + place + 1, sample + place, (count++ - place) * sizeof *sample);
            sample[place] = x[row];
        }
    sorted.count = count;
    if (count > 0 && sample[0] == sample[count - 1]) /* a rare indicator still needs an edge */
        sample[sorted.count++] = sample[0] + 1e-3;
    size_t most = fdiv_min(fdiv_max(count / rows_a_bin, fewest_bins), FDIV_MOST_FEATURE_BINS);
    fdiv_bins bins;
    FDIV_TRY(fdiv_bins_at_quantiles(job, sorted, (fdiv_quantile_settings){most, .is_even = true},
                                    &bins));
    it->bin_count = (uint32_t)bins.edge_count + 1;
    for (size_t bin = 0; bin < bins.edge_count; bin++) {
        double edge = bins.edges[bin];
        it->maxima[bin] = (float)edge < edge ? (float)edge : nextafterf((float)edge, -INFINITY);
    }
    for (size_t first = 0; first < all->rows.count; first += FDIV_BINS_RUN) {
        int32_t found[FDIV_BINS_RUN];
        size_t run = fdiv_min(all->rows.count - first, FDIV_BINS_RUN);
        fdiv_bins_locate_floats(&bins, job->isa, x + first, run, found);
        uint8_t *out = it->bins + first;
        for (size_t i = 0; i < run; i++)
            out[i] = (uint8_t)found[i];
    }
    return FDIV_OK;
}

static void list_span(fdiv_span span, bool is_ordered, fdiv_binned_features *binned)
{
    for (size_t f = span.first; f < span.first + span.count; f++) {
        binned->at[binned->count].feature = (uint32_t)f;
        binned->at[binned->count++].is_ordered = is_ordered;
    }
}

fdiv_status fdiv_features_bin(fdiv_job *job, const fdiv_features *features, fdiv_tile rows,
                              const float *side, size_t fitted, fdiv_binned_features *binned)
{
    const fdiv_layout *layout = &features->layout;
    const fdiv_feature_map *map = &features->map;
    fdiv_span summaries = {layout->norms.first, layout->inputs - layout->norms.first};
    *binned = (fdiv_binned_features){
        0, FDIV_NEW(job, fdiv_binned_feature, 2 * map->columns + summaries.count)};
    list_span(layout->numbers, true, binned);
    list_span(summaries, true, binned);
    list_span(layout->labels, false, binned);
    list_span((fdiv_span){layout->codes.first, layout->codes.count - layout->has_crossed_code},
              false, binned);
    for (const fdiv_column_map *it = map->column; it < map->column + map->columns; it++)
        list_span((fdiv_span){it->flag, it->flags_missing && !it->one_hot}, true, binned);
    uint8_t *bins = FDIV_ALLOCATE(job, binned->count, rows.pitch);
    for (size_t k = 0; k < binned->count; k++)
        binned->at[k].bins = bins + k * rows.pitch;
    double nanoseconds =
        (double)(binned->count * (2 * rows.count + 20 * fdiv_min(fitted, most_sorted)));
    return fdiv_parallel(job, fdiv_workers(job, binned->count, nanoseconds), binned->count,
                         bin_feature, &(binning){rows, side, fitted, binned->at});
}
