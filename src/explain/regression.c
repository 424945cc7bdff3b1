#include "explain/regression.h"

#include "inference/tuning.h"

/* A feature less its projection on those that are chosen (Gram-Schmidt). */
typedef struct {
    uint32_t feature;
    double variance, covariance; /* the second with the response */
    double loadings[FDIV_MOST_REGRESSORS];
} regressor;

static regressor *most_useful(regressor *first, regressor *end, double least_gain)
{
    const double least_variance = 1e-4; /* the correlations are floats */
    regressor *best = NULL;
    for (regressor *it = first; it < end; it++)
        if (it->variance > least_variance &&
            fdiv_square(it->covariance) > least_gain * it->variance) {
            least_gain = fdiv_square(it->covariance) / it->variance;
            best = it;
        }
    return best;
}

fdiv_regression fdiv_regress(const fdiv_pooled *pooled, const float *correlations,
                             const uint32_t *columns, size_t count)
{
    regressor all[FDIV_MOST_NEIGHBOURS * FDIV_MOST_COLUMN_FEATURES], *end = all;
    for (const uint32_t *j = columns; j < columns + count; j++)
        for (size_t k = 0; k < pooled->columns[*j].features.count; k++, end++) {
            end->feature = (uint32_t)(pooled->columns[*j].features.first + k);
            end->variance = fdiv_feature_correlation(pooled, end->feature, end->feature);
            end->covariance = correlations[end->feature];
        }
    fdiv_regression fit = {.unexplained = 1};
    const regressor *chosen[FDIV_MOST_REGRESSORS];
    double least_share = fmax(FDIV_TUNED(explain_regressor_gain), 12 / (double)pooled->rows);
    for (size_t k = 0; k < FDIV_MOST_REGRESSORS && fit.unexplained > 1e-5; k = ++fit.count) {
        if (!(chosen[k] = most_useful(all, end, least_share * fit.unexplained)))
            break;
        regressor best = *chosen[k];
        double length = sqrt(best.variance);
        fit.features[k] = best.feature;
        fit.coefficients[k] = best.covariance / length;
        fit.unexplained -= fdiv_square(fit.coefficients[k]);
        for (regressor *it = all; it < end; it++) {
            it->loadings[k] = (fdiv_feature_correlation(pooled, best.feature, it->feature) -
                               fdiv_dot(it->loadings, best.loadings, k)) /
                              length;
            it->variance -= fdiv_square(it->loadings[k]);
            it->covariance -= it->loadings[k] * fit.coefficients[k];
        }
    }
    for (size_t k = fit.count; k-- > 0;) {
        for (size_t later = k + 1; later < fit.count; later++)
            fit.coefficients[k] -= chosen[later]->loadings[k] * fit.coefficients[later];
        fit.coefficients[k] /= chosen[k]->loadings[k];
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
