/* Takes out of a column what the given columns tell of its mean and its spread. Any function of the
 * given columns would be valid here, so the fits need be neither exact nor weighted. */
#include "information/conditional.h"

#include "base/numeric.h"
#include "base/random.h"
#include "information/basis.h"
#include "information/ceiling.h"
#include "information/regression.h"
#include "kernels/learning.h"

enum { MOST_LABELS = 6 };

typedef struct {
    size_t column;
    double *coefficients;
    double *residuals;  /* at first the response; NULL for a discrete column */
    float *predictions; /* may be NULL */
} regression;

typedef struct {
    fdiv_basis basis;
    regression *items;
    size_t count;
    fdiv_classes *groupings;
    size_t grouping_count;
} regressions;

/* A one-way analysis of variance, of the finite values. */
typedef struct {
    double *means, *counts;
    double within; /* the variance */
    double ratio;  /* of that to the variance between the classes; infinite unless they differ */
} anova;

static fdiv_status analyse_variance(fdiv_job *job, const fdiv_classes *classes, size_t rows,
                                    const double *values, anova *of)
{
    double *means = FDIV_NEW(job, double, 2 * classes->count), *counts = means + classes->count;
    double within = 0, between = 0, present = 0, occupied = 0;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(values[row])) {
            size_t k = classes->of_row[row];
            double before = values[row] - means[k];
            occupied += counts[k]++ == 0, present++;
            means[k] += before / counts[k];
            within += before * (values[row] - means[k]);
        }
    for (size_t k = 0; k < classes->count; k++)
        between += counts[k] * means[k] * means[k];
    within = within / fmax(present - occupied, 1) + 1e-30;
    bool differ = between > within * (occupied + 4 * sqrt(occupied));
    *of = (anova){means, counts, within,
                  differ ? within * present / (between - within * occupied) : INFINITY};
    return FDIV_OK;
}

/* The response is the column itself or its normal scores, whichever is the better explained. */
static fdiv_status fit_numbers(fdiv_job *job, const regressions *all, const fdiv_fit_rows *rows,
                               const fdiv_axis *axis, regression *fit)
{
    const fdiv_basis *at = &all->basis;
    fdiv_scale scales[2];
    FDIV_TRY(fdiv_normal_scale(job, rows, 0, axis, &scales[0]));
    FDIV_TRY(fdiv_own_scale(job, rows, 0, axis, &scales[1]));
    double *coefficients = FDIV_NEW(job, double, at->size), most = -INFINITY;
    for (const fdiv_scale *scale = scales; scale < scales + 2 && scale->of_row; scale++) {
        double *values = scale->of_row, variance = 0;
        for (size_t row = 0; row < rows->rows; row++)
            if (!fdiv_is_ranked(axis, rows->codes[0][row]))
                values[row] = axis->codes->values[rows->codes[0][row]];
        for (size_t i = 0; i < at->sample.count; i++) {
            double value = values[fdiv_row_of(at->sample, i)];
            at->response[i] = isfinite(value) ? value : NAN;
        }
        FDIV_TRY(fdiv_basis_fit(job, at, 1, coefficients, &variance));
        for (size_t k = 0; k < all->grouping_count; k++) {
            anova of;
            FDIV_TRY(analyse_variance(job, &all->groupings[k], rows->rows, values, &of));
            variance = fmin(variance, of.within);
        }
        double gain = scale->entropy - log(variance) / 2;
        if (!(gain > most))
            continue;
        most = gain + 0.02; /* the entropy of the second is an estimate */
        memcpy(fit->coefficients, coefficients, at->size * sizeof *coefficients);
        for (size_t row = 0; row < rows->rows; row++)
            fit->residuals[row] = values[row] - coefficients[0];
    }
    return FDIV_OK;
}

/* Subtracting a function of Z from tied values would only hide their ties. */
static bool is_discrete(const fdiv_axis *axis, double rows)
{
    double ties = 0;
    for (size_t code = 0; code < axis->codes->count; code++)
        if (isfinite(axis->codes->values[code]))
            ties += fdiv_is_ranked(axis, code) ? fdiv_square(axis->weights[code] / rows) : 1;
    return axis->codes->are_labels || ties > 0.04 + 1 / rows || axis->ranked < 16;
}

/* Of a label's indicator or, with `label` SIZE_MAX, of the mid-ranks. */
static fdiv_status fit_discrete(fdiv_job *job, const fdiv_basis *at, const fdiv_codes *codes,
                                size_t label, const float *ranks, double *coefficients)
{
    for (size_t i = 0; i < at->sample.count; i++) {
        size_t row = fdiv_row_of(at->sample, i);
        at->response[i] = label == SIZE_MAX ? ranks[row] : (float)(codes->of_row[row] == label);
    }
    return fdiv_basis_fit(job, at, 1, coefficients, &(double){0});
}

static fdiv_status fit_column(fdiv_job *job, const fdiv_pair *paired, size_t column,
                              regressions *all)
{
    size_t count = paired->side[FDIV_P].rows, size = all->basis.size;
    double *residuals = paired->columns[column].labels ? NULL : FDIV_NEW(job, double, count);
    double *coefficients = FDIV_NEW(job, double, size *MOST_LABELS);
    fdiv_arena mark = job->arena;
    fdiv_codes codes;
    fdiv_axis axis;
    FDIV_TRY(fdiv_codes_of(job, paired, column, &codes));
    fdiv_fit_rows rows = {
        count, {codes.of_row}, .weight = (double)count, .column_effect = 1, .design_effect = 1};
    FDIV_TRY(fdiv_axis_fit(job, &codes, &rows, 0, &axis));
    if (!is_discrete(&axis, rows.weight)) {
        all->items[all->count] = (regression){column, coefficients, residuals, NULL};
        FDIV_TRY(fit_numbers(job, all, &rows, &axis, &all->items[all->count++]));
    } else {
        float *ranks = FDIV_NEW(job, float, count);
        FDIV_TRY(fdiv_mid_ranks(job, paired, column, ranks));
        size_t wanted = codes.are_labels ? fdiv_min(codes.count - 1, MOST_LABELS) : 1;
        for (size_t k = 0; k < wanted; k++, coefficients += size) {
            size_t commonest = 0;
            for (size_t code = 1; code < codes.count; code++)
                commonest = axis.weights[code] > axis.weights[commonest] ? code : commonest;
            axis.weights[commonest] = 0;
            FDIV_TRY(fit_discrete(job, &all->basis, &codes, codes.are_labels ? commonest : SIZE_MAX,
                                  ranks, coefficients));
            all->items[all->count++] = (regression){column, coefficients, NULL, NULL};
        }
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* Subtracts the fitted means, or divides by the fitted spreads. */
static fdiv_status apply_fits(fdiv_job *job, const regressions *all, size_t rows, bool of_spread)
{
    for (size_t first = 0; first < rows; first += FDIV_TILE) {
        fdiv_rows some = fdiv_rows_from(fdiv_all_rows(rows), first, FDIV_TILE);
        fdiv_basis_load(&all->basis, some);
        for (const regression *it = all->items; it < all->items + all->count; it++) {
            double sums[FDIV_TILE], *own = it->residuals ? it->residuals + first : NULL;
            fdiv_basis_predict(&all->basis, it->coefficients, sums);
            for (size_t i = 0; own && i < some.count; i++)
                own[i] = of_spread ? own[i] / exp(fdiv_clamp(sums[i], -30, 30)) : own[i] - sums[i];
            for (size_t i = 0; it->predictions && !of_spread && i < some.count; i++)
                it->predictions[first + i] = (float)fdiv_clamp(sums[i], -1e15, 1e15);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* A regression of the logarithm of the residuals' size. */
static fdiv_status fit_spread(fdiv_job *job, const fdiv_basis *at, const regression *it)
{
    double sum = 0, count = 1e-9;
    for (size_t i = 0; i < at->sample.count; i++) {
        double size = fabs(it->residuals[fdiv_row_of(at->sample, i)]);
        at->response[i] = isfinite(size) ? size : NAN;
        sum += isnormal(size) ? log(size) : 0;
        count += isnormal(size) != 0;
    }
    for (size_t i = 0; i < at->sample.count; i++)
        at->response[i] = log(at->response[i] + exp(sum / count) / 4);
    return fdiv_basis_fit(job, at, 3, it->coefficients, &(double){0});
}

/* A random effect for each class, by empirical Bayes. Subtracting a mean of m rows leaves them with
 * a covariance of -1/m between one's X and another's Y, which swapping Y would take for dependence.
 * So each class gets back that much of a random row's residual, of the same row in every column. */
static fdiv_status remove_classes(fdiv_job *job, const fdiv_classes *classes, size_t rows,
                                  double *residuals)
{
    fdiv_arena mark = job->arena;
    anova of;
    FDIV_TRY(analyse_variance(job, classes, rows, residuals, &of));
    if (of.ratio < INFINITY) {
        for (size_t k = 0; k < classes->count; k++)
            of.means[k] *= of.counts[k] / (of.counts[k] + of.ratio);
        for (size_t row = 0; row < rows; row++)
            residuals[row] -= of.means[classes->of_row[row]];
        fdiv_random random = fdiv_random_stream(job->seed, "classes", classes->count);
        for (size_t k = 0; k < classes->count; k++) {
            double other = residuals[fdiv_random_below(&random, rows)];
            double kept = of.counts[k] / (of.counts[k] + of.ratio);
            of.means[k] =
                isfinite(other) ? other * sqrt(kept * (2 - kept) / fmax(of.counts[k], 1)) : 0;
        }
        for (size_t row = 0; row < rows; row++)
            residuals[row] += of.means[classes->of_row[row]];
    }
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

/* Those of each discrete given column, and then of all together. */
static fdiv_status find_groupings(fdiv_job *job, const fdiv_pair *paired, size_t first,
                                  regressions *all)
{
    size_t width = paired->width - first;
    all->groupings = FDIV_NEW(job, fdiv_classes, width + 1);
    for (size_t k = 0; k < width + (width > 1); k++) {
        fdiv_arena mark = job->arena;
        fdiv_classes *classes = &all->groupings[all->grouping_count];
        FDIV_TRY(fdiv_find_classes(job, paired, first + k % width, k < width ? 1 : width, classes));
        if (classes->count > 2)
            all->grouping_count++;
        else
            fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}

/* Without the intercept. */
static double terms_a_row(const fdiv_basis *at, const regression *it)
{
    double terms = 0;
    for (size_t t = 1; t < at->size; t++)
        terms += it->coefficients[t] != 0;
    return terms / (double)at->sample.count;
}

/* Gives whether the values vary. */
static bool standardise(float *values, size_t count)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += fdiv_square(values[i] - mean) / (double)count;
    for (size_t i = 0; variance > 0 && i < count; i++)
        values[i] = (float)((values[i] - mean) / sqrt(variance));
    return variance > 0;
}

fdiv_status fdiv_regress_on_given(fdiv_job *job, const fdiv_pair *paired, size_t first_given,
                                  fdiv_residuals *residuals)
{
    size_t rows = paired->side[FDIV_P].rows, predicted = 0;
    regressions all = {.items = FDIV_NEW(job, regression, MOST_LABELS * first_given)};
    *residuals = (fdiv_residuals){FDIV_NEW(job, fdiv_values, first_given),
                                  .is_residual = FDIV_NEW(job, bool, first_given)};
    FDIV_TRY(fdiv_basis_build(job, paired, first_given, &all.basis));
    FDIV_TRY(find_groupings(job, paired, first_given, &all));
    for (size_t j = 0; j < first_given; j++) {
        residuals->columns[j] = paired->side[FDIV_P].values[j];
        FDIV_TRY(fit_column(job, paired, j, &all));
    }
    for (int of_numbers = 0; of_numbers < 2; of_numbers++)
        for (regression *it = all.items; it < all.items + all.count; it++)
            if ((it->residuals != NULL) == of_numbers && predicted++ < FDIV_MOST_PREDICTIONS)
                it->predictions = FDIV_NEW(job, float, rows);
    FDIV_TRY(apply_fits(job, &all, rows, false));
    for (const regression *it = all.items; it < all.items + all.count; it++)
        for (size_t k = 0; it->residuals && k < all.grouping_count; k++)
            FDIV_TRY(remove_classes(job, &all.groupings[k], rows, it->residuals));
    for (const regression *it = all.items; it < all.items + all.count; it++)
        if (it->residuals) {
            double of_mean = terms_a_row(&all.basis, it);
            FDIV_TRY(fit_spread(job, &all.basis, it));
            residuals->terms_a_row =
                fmax(residuals->terms_a_row, of_mean + terms_a_row(&all.basis, it));
        }
    FDIV_TRY(apply_fits(job, &all, rows, true));
    for (const regression *it = all.items; it < all.items + all.count; it++) {
        if (it->residuals) {
            residuals->is_residual[it->column] = true;
            residuals->columns[it->column] =
                (fdiv_values){(const char *)it->residuals, sizeof(double), FDIV_FLOAT64};
        }
        if (it->predictions && standardise(it->predictions, rows)) {
            residuals->predicted[residuals->prediction_count] = it->column;
            residuals->predictions[residuals->prediction_count++] =
                (fdiv_values){(const char *)it->predictions, sizeof(float), FDIV_FLOAT32};
        }
    }
    return FDIV_OK;
}
