#include "explain/share.h"

#include "ratio/ratio.h"

/* `estimate` has room for the influences. It stays 0 for no columns. */
static fdiv_status estimate_on(fdiv_job *job, const fdiv_pair *pair, const bool *is_kept,
                               const fdiv_share_settings *settings,
                               fdiv_interval_estimate *estimate, float *log_ratios)
{
    double *influence = FDIV_NEW(job, double, pair->units.count);
    fdiv_arena mark = job->arena;
    fdiv_pair some = *pair;
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(is_kept ? fdiv_pair_select(job, pair, is_kept, &some) : FDIV_OK);
    FDIV_TRY(fdiv_fit_ratio(job, &some, NULL, &fit));
    FDIV_TRY(
        fdiv_ratio_estimate(job, fit, settings->divergence, settings->confidence, true, estimate));
    estimate->influence =
        memcpy(influence, estimate->influence, pair->units.count * sizeof *influence);
    for (size_t row = 0; log_ratios && row < fdiv_pooled_rows(pair); row++)
        log_ratios[row] = (float)fdiv_held_out_log_ratio(fit, row);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Influences hold the critics fixed, and either critic may have missed something. So the upper end
 * keeps the larger estimate's allowance for that, which its interval adds to the sampling error in
 * quadrature. The lower end keeps both whole intervals. */
static fdiv_interval_estimate difference_of(fdiv_interval_estimate more,
                                            fdiv_interval_estimate less, size_t units,
                                            double confidence)
{
    double variance = 0;
    for (size_t unit = 0; unit < units; unit++)
        variance += fdiv_square(more.influence[unit] - less.influence[unit]);
    double error =
        fdiv_student_quantile((1 + confidence) / 2, fmax((double)units - 1, 1)) * sqrt(variance);
    double value = fmax(more.value - less.value, 0);
    double missed =
        sqrt(fmax(fdiv_square(more.high - more.value) - fdiv_square(more.value - more.low), 0));
    return (fdiv_interval_estimate){.value = value,
                                    .low = fdiv_clamp(more.low - less.high, 0, value),
                                    .high = value + error + missed};
}

static double share_beside(double unexplained, double whole)
{
    return unexplained <= 0 ? 1 : unexplained < whole ? 1 - unexplained / whole : 0;
}

fdiv_status fdiv_estimate_share(fdiv_job *job, const fdiv_pair *pair,
                                const fdiv_share_settings *settings,
                                fdiv_interval_estimate estimates[FDIV_SHARE_ESTIMATES],
                                float *log_ratios)
{
    const fdiv_column_set *altered = settings->altered, *selected = settings->selected;
    fdiv_interval_estimate whole, left = {0};
    FDIV_TRY(estimate_on(job, pair, NULL, settings, &whole, log_ratios));
    if (altered->count + selected->count < pair->width) {
        bool *is_kept = FDIV_NEW(job, bool, pair->width);
        for (size_t j = 0; j < pair->width; j++)
            is_kept[j] = !altered->has[j];
        left = whole;
        FDIV_TRY(altered->count ? estimate_on(job, pair, is_kept, settings, &left, NULL) : FDIV_OK);
        if (selected->count) {
            fdiv_interval_estimate of_selected;
            FDIV_TRY(estimate_on(job, pair, selected->has, settings, &of_selected, NULL));
            left = difference_of(left, of_selected, pair->units.count, settings->confidence);
        }
    }
    whole.influence = NULL;
    estimates[FDIV_WHOLE_DIVERGENCE] = whole;
    estimates[FDIV_EXPLAINED_SHARE] =
        (fdiv_interval_estimate){.value = share_beside(left.value, whole.value),
                                 .low = share_beside(left.high, whole.low),
                                 .high = share_beside(left.low, whole.high),
                                 .lower_bound = NAN};
    return FDIV_OK;
}
