#include "explain/regression.h"

#include "base/forward_selection.h"
#include "inference/tuning.h"

static double correlation(const void *pooled, size_t a, size_t b)
{
    return fdiv_feature_correlation(pooled, a, b);
}

fdiv_regression fdiv_regress(const fdiv_pooled *pooled, const float *correlations,
                             const uint32_t *columns, size_t count)
{
    fdiv_regressor all[FDIV_MOST_NEIGHBOURS * FDIV_MOST_COLUMN_FEATURES];
    double room[FDIV_COUNT(all) * FDIV_MOST_REGRESSORS];
    size_t offered = 0;
    for (const uint32_t *j = columns; j < columns + count; j++) {
        const fdiv_span features = pooled->columns[*j].features;
        for (size_t f = features.first; f < features.first + features.count; f++)
            all[offered++] = (fdiv_regressor){f, .with_response = correlations[f]};
    }
    const fdiv_selection_rule rule = {
        correlation,
        pooled,
        .total = 1,
        FDIV_MOST_REGRESSORS,
        .least_gain = fmax(FDIV_TUNED(explain_regressor_gain), 12 / (double)pooled->rows),
        .least_rest = 1e-5,
        .least_new = 1e-4 /* the correlations are floats */};
    fdiv_regression fit = {0};
    fit.count = fdiv_select_forward(&rule, all, offered, room, &fit.unexplained);
    for (size_t k = 0; k < fit.count; k++) {
        fit.features[k] = (uint32_t)all[k].id;
        fit.coefficients[k] = all[k].coefficient;
    }
    return fit;
}

void fdiv_predict(const fdiv_pooled *pooled, const fdiv_regression *fit, float *out)
{
    memset(out, 0, pooled->features.count * sizeof *out);
    for (size_t k = 0; k < fit->count; k++)
        pooled->kernels->add_multiple(out, (float)fit->coefficients[k],
                                      fdiv_feature(pooled->features, fit->features[k]),
                                      pooled->features.count);
}
