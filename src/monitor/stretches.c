#include "monitor/stretches.h"

#include "base/numeric.h"
#include "inference/tuning.h"
#include "monitor/views.h"

/* In the stretches' own measure: time or position. */
static double length_of(const fdiv_counts *counts, fdiv_span_of_rows every)
{
    const fdiv_stretches *stretches = &counts->stretches;
    if (stretches->count == 0 || every.seconds)
        return stretches->count && counts->grouping.has_time ? every.seconds : 0;
    return (stretches->high - stretches->low) * (double)every.rows / (double)counts->rows;
}

size_t fdiv_windows_of_profile(const struct fdiv_profile *profile, fdiv_span_of_rows every)
{
    const fdiv_counts *counts = &profile->counts;
    double length = length_of(counts, every);
    if (every.rows)
        return counts->rows / every.rows;
    return length > 0
               ? (size_t)fmin(round((counts->stretches.high - counts->stretches.low) / length), 1e9)
               : 0;
}

fdiv_status fdiv_sum_stretches(fdiv_job *job, const struct fdiv_profile *profile,
                               fdiv_span_of_rows every, const fdiv_monitored_view *view,
                               const double *fine, double **sums, size_t *runs)
{
    const fdiv_frame *frame = profile->frame;
    const fdiv_counts *counts = &profile->counts;
    const fdiv_stretches *stretches = &counts->stretches;
    double length = ldexp(length_of(counts, every), -stretches->level);
    size_t joined = (size_t)fdiv_clamp(length, 1, FDIV_MOST_STRETCHES);
    size_t count = stretches->count / joined, pitch = fdiv_group_size(frame);
    if (!(length > 0) || (double)count < FDIV_TUNED(monitor_fewest_windows) ||
        !fdiv_is_counted(view->kind) ||
        !(counts->grouping.has_time || counts->grouping.order == FDIV_ROWS_SERIAL))
        return FDIV_OK;
    const uint8_t *coarse_of = frame->coarse_of + frame->first_bin[view->column];
    const double *coarse = stretches->in_bin + view->column * FDIV_COARSE_BINS;
    double totals[FDIV_COARSE_BINS] = {0}, all = 0;
    for (size_t s = 0; s < stretches->count; s++)
        for (size_t c = 0; c < FDIV_COARSE_BINS; c++) {
            totals[c] += coarse[s * pitch + c];
            all += coarse[s * pitch + c];
        }
    double *in_bin = FDIV_NEW(job, double, count *(FDIV_NO_BIN + 1));
    *runs = 0;
    for (size_t run = 0; run < count; run++) {
        double own[FDIV_COARSE_BINS] = {0};
        for (size_t s = run * joined; s < (run + 1) * joined; s++)
            for (size_t c = 0; c < FDIV_COARSE_BINS; c++)
                own[c] += coarse[s * pitch + c];
        if (fdiv_sum(own, FDIV_COARSE_BINS) < all / (double)count / 2) /* at an end, or a gap */
            continue;
        for (size_t b = 0; b < fdiv_fine_bins(frame, view->column); b++) {
            size_t c = b < frame->bins[view->column].count ? coarse_of[b] : FDIV_COARSE_BINS - 1;
            in_bin[*runs * (FDIV_NO_BIN + 1) + view->bin_of[b]] +=
                totals[c] > 0 ? fine[b] * own[c] / totals[c] : 0;
        }
        ++*runs;
    }
    return *runs > 2 ? fdiv_sum_scores(job, view, in_bin, *runs, sums) : FDIV_OK;
}

void fdiv_widen_for_stretches(const struct fdiv_profile *profile, fdiv_span_of_rows every,
                              fdiv_monitored_view *view)
{
    double length = ldexp(length_of(&profile->counts, every), -profile->counts.stretches.level);
    float largest = 0;
    for (const fdiv_view_score *it = view->scores; it < view->scores + view->score_count; it++)
        largest = it->shape == FDIV_SHAPE_INTERVAL ? fmaxf(largest, it->excess) : largest;
    /* Labels that share a coarse bin may come and go, and leave its count as it was. */
    bool shares_bins =
        profile->frame->schema.columns[view->column].label_count >= FDIV_COARSE_BINS &&
        view->kind != FDIV_VIEW_MISSING;
    largest = shares_bins ? fmaxf(largest, (float)FDIV_TUNED(monitor_label_excess)) : largest;
    view->rare_excess =
        (float)fmin(fmaxf(view->rare_excess, (float)FDIV_TUNED(monitor_hidden_excess) * largest),
                    FDIV_TUNED(monitor_most_hidden));
    for (fdiv_view_score *it = view->scores; it < view->scores + view->score_count; it++) {
        float least = it->shape == FDIV_SHAPE_INTERVAL || shares_bins ? view->rare_excess : 0;
        it->persistence = shares_bins ? fmaxf(it->persistence, 0.8F) : it->persistence;
        it->excess = fmaxf(it->excess, least) / (float)fdiv_clamp(length, 1e-6, 1);
    }
}
