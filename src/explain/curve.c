#include "explain/curve.h"

#include "inference/tuning.h"

enum { MOST_COSINES = 12 };

typedef struct {
    double gain, freedom; /* the first is less the cost */
} curve;

/* Ranks go by the variances, which makes the cosines nearly orthogonal. */
static curve fit_cosines(const fdiv_score_sums *bins, size_t count, double price, float *effects)
{
    double cosines[FDIV_BYTE_BINS][MOST_COSINES + 1] = {{0}}, scores[MOST_COSINES + 1] = {0};
    double total = 0, below = 0, gain = 0;
    for (size_t bin = 0; bin < count; bin++)
        total += bins[bin].variance;
    curve best = {-INFINITY, 0};
    for (size_t bin = 0; total > 0 && bin < count; bin++) {
        double *of = cosines[bin];
        of[0] = 1;
        of[1] = cos(M_PI * (below + bins[bin].variance / 2) / total);
        below += bins[bin].variance;
        for (size_t k = 1; k <= MOST_COSINES; k++) {
            of[k] = k > 1 ? 2 * of[1] * of[k - 1] - of[k - 2] : of[1];
            scores[k] += of[k] * bins[bin].residual;
        }
    }
    for (size_t k = 1; total > 0 && k <= fdiv_min(MOST_COSINES, count / 4); k++) {
        gain += scores[k] * scores[k] / total - price;
        best = gain > best.gain ? (curve){gain, (double)k} : best;
    }
    for (size_t bin = 0; best.freedom > 0 && bin < count; bin++)
        effects[bin] =
            (float)(2 * fdiv_dot(cosines[bin] + 1, scores + 1, (size_t)best.freedom) / total);
    return best;
}

double fdiv_fit_residual_curve(const fdiv_side_model *model, const fdiv_pooled_column *column,
                               float effects[FDIV_BYTE_BINS])
{
    const double price = FDIV_TUNED(explain_value_cost);
    fdiv_score_sums bins[FDIV_BYTE_BINS];
    float smooth[FDIV_BYTE_BINS] = {0};
    curve each = {0};
    fdiv_sum_bins(model, column->bin_of, column->bins, bins);
    for (size_t bin = 0; bin < column->bins; bin++) { /* with a standard normal prior */
        double freedom = bins[bin].variance / (bins[bin].variance + 1);
        effects[bin] = bins[bin].residual / (bins[bin].variance + 1);
        each.freedom += freedom;
        each.gain += effects[bin] * bins[bin].residual / 2 - price * freedom;
    }
    curve series =
        column->column->labels ? each : fit_cosines(bins, column->bins - 1, price, smooth);
    if (!(series.gain > each.gain))
        return price * each.freedom;
    memcpy(effects, smooth, sizeof smooth);
    return price * (series.freedom + 2); /* with the choice of its length */
}
