#include "conditional/adjustment.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "base/sort.h"
#include "conditional/regression.h"
#include "inference/tuning.h"
#include "kernels/product.h"

enum { MOST_LINEAR = 512, MOST_OTHERS = 128, OF_PROPENSITY = 2, MOST_KNOTS = 8 };

typedef struct {
    double total, mean, variance;
} moments;

static moments moments_of(const fdiv_pooled_sample *sample, const float *x)
{
    double total = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        double offset = x[i] - x[0];
        total += sample->variance[i];
        sum += sample->variance[i] * offset;
        squares += sample->variance[i] * offset * offset;
    }
    return (moments){total, x[0] + sum / total, squares / total - fdiv_square(sum / total)};
}

static void centre_in_strata(const fdiv_adjustment *self, float *x)
{
    const uint32_t *stratum = self->strata.of_row;
    memset(self->sums, 0, self->strata.count * sizeof *self->sums);
    for (size_t i = 0; i < self->sample->rows; i++)
        self->sums[stratum[i]] += (double)self->shares[i] * x[i];
    for (size_t i = 0; i < self->sample->rows; i++)
        x[i] -= (float)self->sums[stratum[i]];
}

/* Gives the share that is left of a variance that was `before`: 0 if that is mere rounding. */
static double standardise(const fdiv_pooled_sample *sample, double before, float *x)
{
    double left = moments_of(sample, x).variance;
    float scale = left > 1e-6 * before && before > 1e-7 ? (float)(1 / sqrt(left)) : 0;
    for (size_t i = 0; i < sample->pitch; i++)
        x[i] *= scale;
    return scale > 0 ? left / before : 0;
}

static float *next_term(const fdiv_adjustment *self)
{
    return self->terms + self->count * self->sample->pitch;
}

/* Keeps the term just written, unless the strata already hold it. */
static void keep_term(fdiv_adjustment *self)
{
    double before = moments_of(self->sample, next_term(self)).variance;
    centre_in_strata(self, next_term(self));
    self->count += standardise(self->sample, before, next_term(self)) > 0;
}

/* The given columns' features, from the one whose mean differs most between the sides. */
typedef struct {
    uint32_t *all, *numbers;
    size_t count, number_count;
} ranking;

static fdiv_status rank_features(fdiv_job *job, const fdiv_pooled_sample *sample, ranking *ranked)
{
    size_t most = sample->map.features;
    *ranked =
        (ranking){.all = FDIV_NEW(job, uint32_t, most), .numbers = FDIV_NEW(job, uint32_t, most)};
    double *keys = FDIV_NEW(job, double, most);
    for (size_t j = 0; j < sample->pair->width; j++) {
        const fdiv_column_map *column = &sample->map.column[j];
        for (size_t k = 0; sample->pair->columns[j].is_given && k < fdiv_count_features(column);
             k++) {
            size_t f = fdiv_nth_feature(column, k);
            const float *x = fdiv_feature_in(sample, f);
            double sums[FDIV_SIDES] = {0}, totals[FDIV_SIDES] = {0};
            for (size_t i = 0; i < sample->rows; i++) {
                sums[fdiv_side_in(sample, i)] += sample->weight[i] * x[i];
                totals[fdiv_side_in(sample, i)] += sample->weight[i];
            }
            keys[f] = -fdiv_square(sums[FDIV_P] / totals[FDIV_P] - sums[FDIV_Q] / totals[FDIV_Q]) /
                      (moments_of(sample, x).variance + 1e-9);
            ranked->all[ranked->count++] = (uint32_t)f;
            if (k == 0 && !column->one_hot)
                ranked->numbers[ranked->number_count++] = (uint32_t)f;
        }
    }
    FDIV_TRY(fdiv_sort_by_key(job, keys, ranked->all, ranked->count));
    return fdiv_sort_by_key(job, keys, ranked->numbers, ranked->number_count);
}

static void add_hinges(fdiv_adjustment *self, const ranking *ranked, float knot, size_t most)
{
    for (size_t k = 0; k < ranked->number_count && self->count < most; k++) {
        const float *x = fdiv_feature_in(self->sample, ranked->numbers[k]);
        float *term = next_term(self);
        for (size_t i = 0; i < self->sample->rows; i++)
            term[i] = x[i] > knot ? x[i] - knot : 0;
        keep_term(self);
    }
}

static void add_products(fdiv_adjustment *self, const ranking *ranked, size_t most)
{
    for (size_t k = 1; k < fdiv_min(ranked->count, 16); k++)
        for (size_t l = 0; l < k && self->count < most; l++) {
            const float *a = fdiv_feature_in(self->sample, ranked->all[k]);
            const float *b = fdiv_feature_in(self->sample, ranked->all[l]);
            float *term = next_term(self);
            for (size_t i = 0; i < self->sample->rows; i++)
                term[i] = a[i] * b[i];
            keep_term(self);
        }
}

static fdiv_status add_spline(fdiv_job *job, const double *scores, fdiv_adjustment *self)
{
    size_t rows = self->sample->rows, knots = fdiv_min(1 + rows / 200, MOST_KNOTS);
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_sort_copy(job, scores, rows, &sorted));
    for (size_t k = 0; k < knots; k++) {
        double knot = fdiv_quantile(sorted, (double)k / (double)knots);
        float *term = next_term(self);
        for (size_t i = 0; i < rows; i++)
            term[i] = (float)fmax(scores[i] - knot, 0);
        keep_term(self);
    }
    return FDIV_OK;
}

/* The terms come in order of need, since few rows afford only the first ones. */
static fdiv_status add_terms(fdiv_job *job, const fdiv_adjustment_settings *settings,
                             fdiv_adjustment *self)
{
    const fdiv_pooled_sample *sample = self->sample;
    ranking ranked;
    FDIV_TRY(rank_features(job, sample, &ranked));
    size_t linear =
        fdiv_min(fdiv_min(ranked.count, MOST_LINEAR), (size_t)sample->effective_rows / 2);
    size_t others = fdiv_min((size_t)(sample->effective_rows / FDIV_TUNED(given_rows_per_term)),
                             fdiv_min(MOST_OTHERS, ranked.count * (ranked.count + 22)));
    self->lacks_features = linear < ranked.count;
    self->terms =
        FDIV_ALLOCATE(job, linear + OF_PROPENSITY + others + settings->learnt_count * MOST_KNOTS,
                      sample->pitch * sizeof(float));
    for (size_t k = 0; k < linear; k++) {
        memcpy(next_term(self), fdiv_feature_in(sample, ranked.all[k]),
               sample->rows * sizeof(float));
        keep_term(self);
    }
    if (settings->is_linear)
        return FDIV_OK;
    for (int k = 0; k < OF_PROPENSITY; k++) {
        float *term = next_term(self);
        for (size_t i = 0; i < sample->rows; i++) {
            float chance = sample->propensity[i];
            term[i] = k ? chance : logf((chance + 1e-6F) / (1 - chance + 1e-6F));
        }
        keep_term(self);
    }
    size_t first = self->count;
    add_hinges(self, &ranked, 0, first + others / 2);
    add_products(self, &ranked, first + others * 3 / 4);
    for (int step = 4; step > 0; step /= 2) /* in quarters of a standard deviation */
        for (int knot = step; knot < 12; knot += step == 4 ? step : 2 * step) {
            add_hinges(self, &ranked, (float)knot / 4, first + others);
            add_hinges(self, &ranked, (float)-knot / 4, first + others);
        }
    for (size_t k = 0; k < settings->learnt_count; k++)
        FDIV_TRY(add_spline(job, settings->learnt[k], self));
    return fdiv_advance(job, 0);
}

/* The weighted sums of each view times each term. */
static void sum_products(const fdiv_adjustment *self, const float *views, size_t count)
{
    fdiv_product_kernels_for(self->sample->map.isa)
        ->multiply(&(fdiv_product){count, self->sample->rows, self->lanes, views,
                                   self->sample->pitch, 1, self->weighted, self->lanes,
                                   self->coefficients, self->lanes});
}

fdiv_status fdiv_adjustment_fit(fdiv_job *job, const fdiv_pooled_sample *sample,
                                const fdiv_adjustment_settings *settings,
                                fdiv_adjustment *adjustment)
{
    const double ridge = 1e-4;
    fdiv_adjustment *self = adjustment;
    *self = (fdiv_adjustment){sample, .shares = FDIV_NEW(job, float, sample->rows)};
    FDIV_TRY(fdiv_strata_form(job, sample, settings->strata, &self->strata));
    self->sums = FDIV_NEW(job, double,
                          self->strata.count + MOST_LINEAR + OF_PROPENSITY + MOST_OTHERS +
                              settings->learnt_count * MOST_KNOTS);
    for (size_t i = 0; i < sample->rows; i++)
        self->sums[self->strata.of_row[i]] += sample->variance[i];
    for (size_t i = 0; i < sample->rows; i++)
        self->shares[i] = (float)(sample->variance[i] / self->sums[self->strata.of_row[i]]);
    self->total_weight = fdiv_sum(self->sums, self->strata.count);
    FDIV_TRY(add_terms(job, settings, self));
    size_t count = self->count, lanes = self->lanes = fdiv_round_up(count, FDIV_MAX_LANES);
    self->weighted = FDIV_ALLOCATE(job, sample->rows, lanes * sizeof(float));
    self->whitening = FDIV_NEW(job, double, count *count);
    self->coefficients = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE *lanes);
    self->fitted = FDIV_NEW(job, float, FDIV_VIEWS_AT_ONCE * sample->pitch);
    for (size_t i = 0; i < sample->rows; i++)
        for (size_t k = 0; k < count; k++)
            self->weighted[i * lanes + k] =
                sample->variance[i] * self->terms[k * sample->pitch + i];
    for (size_t k = 0; k < count; k++) {
        size_t place = k % FDIV_VIEWS_AT_ONCE;
        if (place == 0)
            sum_products(self, self->terms + k * sample->pitch,
                         fdiv_min(count - k, FDIV_VIEWS_AT_ONCE));
        for (size_t l = 0; l <= k; l++)
            self->whitening[k * count + l] =
                self->coefficients[place * lanes + l] * (l == k ? 1 + ridge : 1);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_whiten(self->whitening, count);
    return FDIV_OK;
}

/* Replaces the sums of products with the coefficients. */
static void solve(const fdiv_adjustment *self, float *sums)
{
    size_t count = self->count;
    memset(self->sums, 0, count * sizeof *self->sums);
    for (size_t k = 0; k < count; k++) {
        const double *row = self->whitening + k * count;
        double white = 0;
        for (size_t l = 0; l <= k; l++)
            white += row[l] * sums[l];
        for (size_t l = 0; l <= k; l++)
            self->sums[l] += row[l] * white;
    }
    for (size_t k = 0; k < count; k++)
        sums[k] = (float)self->sums[k];
}

void fdiv_remove_fit(const fdiv_adjustment *adjustment, float *views, size_t count)
{
    const fdiv_adjustment *self = adjustment;
    size_t pitch = self->sample->pitch;
    for (size_t v = 0; v < count; v++)
        centre_in_strata(self, views + v * pitch);
    if (self->count == 0)
        return;
    sum_products(self, views, count);
    for (size_t v = 0; v < count; v++)
        solve(self, self->coefficients + v * self->lanes);
    fdiv_product_kernels_for(self->sample->map.isa)
        ->multiply(&(fdiv_product){count, self->count, pitch, self->coefficients, self->lanes, 1,
                                   self->terms, pitch, self->fitted, pitch});
    for (size_t i = 0; i < count * pitch; i++)
        views[i] -= self->fitted[i];
}

double fdiv_leverage(const fdiv_adjustment *adjustment, size_t row)
{
    const fdiv_adjustment *self = adjustment;
    double weight = self->sample->variance[row],
           own = weight * (double)self->count / self->total_weight;
    if (own > 0.02) {
        const float *weighted = self->weighted + row * self->lanes;
        for (size_t k = 0; k < self->count; k++)
            self->sums[k] = weighted[k];
        own = 0;
        for (size_t k = 0; k < self->count; k++)
            own += fdiv_square(fdiv_dot(self->whitening + k * self->count, self->sums, k + 1)) /
                   weight;
    }
    return self->shares[row] + own;
}

void fdiv_adjust(const fdiv_adjustment *adjustment, float *views, size_t count, double *left)
{
    const fdiv_pooled_sample *sample = adjustment->sample;
    double before[FDIV_VIEWS_AT_ONCE];
    for (size_t v = 0; v < count; v++)
        before[v] = moments_of(sample, views + v * sample->pitch).variance;
    fdiv_remove_fit(adjustment, views, count);
    for (size_t v = 0; v < count; v++) {
        double share = standardise(sample, before[v], views + v * sample->pitch);
        if (left)
            left[v] = share;
    }
}
