/* Regression on the given columns, by forward selection among their features, their values,
 * squares, radial basis functions and products. Any function of those columns would be valid, so
 * the fit may use a subsample and ignore weights. */
#include "information/conditional.h"

#include "base/numeric.h"
#include "data/subsample.h"
#include "features/map.h"
#include "information/regression.h"
#include "kernels/learning.h"

enum { MOST_BUMPS = 13, BUMP_BUDGET = 130, MOST_PRODUCTS = 120, MOST_STEPS = 160, MOST_LABELS = 6 };

typedef struct {
    fdiv_pair given;
    fdiv_feature_map scores, values; /* both have the numbers first */
    size_t numbers, bumps, factors, size;
    float *tile;
    /* On the subsample: */
    fdiv_rows sample;
    double *terms, *gram; /* term after term, and their products */
    double *factor, *left, *along, *response, effect;
    size_t *chosen;
} basis;

/* Writes term t of the i-th of up to FDIV_TILE rows to out[t * pitch + i]. */
static void compute_terms(const basis *at, fdiv_rows rows, double *out, size_t pitch)
{
    const float *scores = at->tile, *values = scores + at->scores.features * FDIV_TILE;
    fdiv_map_rows(&at->scores, at->given.side, rows, at->tile, FDIV_TILE);
    fdiv_map_rows(&at->values, at->given.side, rows, at->tile + (values - scores), FDIV_TILE);
    for (size_t i = 0; i < rows.count; i++) {
        double *next = out + i, factors[MOST_PRODUCTS];
        *next = 1;
        for (size_t f = 0; f < at->scores.features; f++) {
            double score = *(next += pitch) = scores[f * FDIV_TILE + i];
            double value =
                f < at->numbers ? fdiv_clamp(values[f * FDIV_TILE + i], -1e4, 1e4) : score;
            if (f < at->numbers)
                *(next += pitch) = value;
            if (f < at->numbers && at->bumps)
                *(next += pitch) = value * value;
            for (size_t k = 0; f < at->numbers && k < at->bumps; k++) {
                double distance = (score / 6 + 0.5) * (double)at->bumps - (double)k - 0.5;
                *(next += pitch) = fabs(distance) < 6 ? expf((float)(-distance * distance / 2)) : 0;
            }
            for (size_t g = 0; f < at->factors && g < f; g++)
                *(next += pitch) = value * factors[g];
            if (f < at->factors)
                factors[f] = value;
        }
    }
}

/* Over the subsample's rows that have a response. */
static fdiv_status multiply_terms(fdiv_job *job, const basis *at, const double *response)
{
    size_t count = at->sample.count;
    fdiv_arena mark = job->arena;
    double *masked = FDIV_NEW(job, double, count);
    for (size_t s = 0; s < at->size; s++) {
        for (size_t i = 0; i < count; i++)
            masked[i] = response && isnan(response[i]) ? 0 : at->terms[s * count + i];
        for (size_t t = 0; t <= s; t++)
            at->gram[s * at->size + t] = at->gram[t * at->size + s] =
                fdiv_dot(masked, at->terms + t * count, count);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status build_basis(fdiv_job *job, const fdiv_pair *paired, size_t first, basis *at)
{
    const fdiv_side_units *units = &paired->units.side[FDIV_P];
    bool *is_given = FDIV_NEW(job, bool, paired->width);
    for (size_t j = first; j < paired->width; j++) {
        is_given[j] = true;
        at->numbers += !paired->columns[j].labels;
    }
    FDIV_TRY(fdiv_pair_select(job, paired, is_given, &at->given));
    at->given.side[FDIV_Q] = at->given.side[FDIV_P];
    FDIV_TRY(fdiv_feature_map_fit(
        job, &at->given, (fdiv_map_settings){FDIV_SCALE_NORMAL_SCORES, NULL, true}, &at->scores));
    FDIV_TRY(fdiv_feature_map_fit(job, &at->given,
                                  (fdiv_map_settings){FDIV_SCALE_ROBUST, NULL, true}, &at->values));
    size_t features = at->scores.features;
    at->bumps = at->numbers ? fdiv_min(BUMP_BUDGET / at->numbers, MOST_BUMPS) : 0;
    while (at->factors < features && at->factors * (at->factors + 1) / 2 <= MOST_PRODUCTS)
        at->factors++;
    at->size = 1 + features + at->numbers * (at->bumps ? at->bumps + 2 : 1) +
               at->factors * (at->factors - 1) / 2;
    size_t wanted = (size_t)fdiv_clamp(4e8 / fdiv_square((double)at->size), 2048, 32768);
    FDIV_TRY(fdiv_stratified_rows(job, units->rows, wanted, &at->sample));
    size_t count = at->sample.count;
    at->effect = fmax(units->design_effect * (double)count / (double)units->rows, 1);
    at->effect = sqrt(at->effect);
    at->tile = FDIV_NEW(job, float, (features + at->values.features) * FDIV_TILE);
    at->terms = FDIV_NEW(job, double, at->size *fdiv_max(count, FDIV_TILE));
    at->gram = FDIV_NEW(job, double, at->size * at->size);
    at->factor = FDIV_NEW(job, double, at->size *MOST_STEPS);
    at->left = FDIV_NEW(job, double, 2 * at->size);
    at->along = at->left + at->size;
    at->response = FDIV_NEW(job, double, count);
    at->chosen = FDIV_NEW(job, size_t, MOST_STEPS);
    for (size_t i = 0; i < count; i += FDIV_TILE)
        compute_terms(at, fdiv_rows_from(at->sample, i, FDIV_TILE), at->terms + i, count);
    return multiply_terms(job, at, NULL);
}

/* Adds the term that explains most, while that is more than chance would. Each step adds a column
 * to a Cholesky factor of the terms' products. Gives the residuals' variance. */
static double select_terms(const basis *at, double *coefficients)
{
    size_t size = at->size, count = at->sample.count, steps = 0;
    double rows = at->gram[0], fits[MOST_STEPS];
    for (size_t i = 0; i < count; i++)
        at->response[i] = isnan(at->response[i]) ? 0 : at->response[i];
    double total = fdiv_dot(at->response, at->response, count), rest = total;
    for (size_t t = 0; t < size; t++) {
        at->left[t] = at->gram[t * size + t];
        at->along[t] = fdiv_dot(at->terms + t * count, at->response, count);
    }
    double by_chance = fmax(4, 1.2 * log((double)size)) * at->effect / rows;
    for (size_t best = 0; steps < MOST_STEPS && (double)steps < rows / 4;) {
        double pivot = sqrt(at->left[best]), *own = at->factor + best * MOST_STEPS;
        fits[steps] = at->along[best] / pivot;
        rest = fmax(rest - fits[steps] * fits[steps], 1e-14 * total);
        at->chosen[steps] = best;
        double most = by_chance * rest;
        for (size_t t = 0, added = best; t < size; t++) {
            double *row = at->factor + t * MOST_STEPS;
            row[steps] = (at->gram[added * size + t] - fdiv_dot(row, own, steps)) / pivot;
            at->left[t] -= row[steps] * row[steps];
            at->along[t] -= row[steps] * fits[steps];
            if (at->left[t] > 1e-9 * at->gram[t * size + t] &&
                fdiv_square(at->along[t]) > most * at->left[t])
                most = fdiv_square(at->along[t]) / at->left[t], best = t;
        }
        if (best == at->chosen[steps++])
            break;
    }
    memset(coefficients, 0, size * sizeof *coefficients);
    for (size_t k = steps; k-- > 0;) {
        const double *row = at->factor + at->chosen[k] * MOST_STEPS;
        coefficients[at->chosen[k]] = fits[k] / row[k];
        for (size_t j = 0; j < k; j++)
            fits[j] -= row[j] * coefficients[at->chosen[k]];
    }
    return rest / fmax(rows - (double)steps, 1);
}

typedef struct {
    size_t column;
    double *coefficients;
    double *residuals;  /* at first the response; NULL for a discrete column */
    float *predictions; /* may be NULL */
} regression;

typedef struct {
    basis basis;
    regression *items;
    size_t count;
} regressions;

/* The response is the column itself or its normal scores, whichever is the better explained. */
static fdiv_status fit_numbers(fdiv_job *job, const basis *at, const fdiv_fit_rows *rows,
                               const fdiv_axis *axis, regression *fit)
{
    fdiv_scale scales[2];
    FDIV_TRY(fdiv_normal_scale(job, rows, 0, axis, &scales[0]));
    FDIV_TRY(fdiv_own_scale(job, rows, 0, axis, &scales[1]));
    double *coefficients = FDIV_NEW(job, double, at->size), most = -INFINITY;
    for (const fdiv_scale *scale = scales; scale < scales + 2 && scale->of_row; scale++) {
        for (size_t i = 0; i < at->sample.count; i++) {
            size_t row = fdiv_row_of(at->sample, i);
            at->response[i] = fdiv_is_ranked(axis, rows->codes[0][row]) ? scale->of_row[row] : NAN;
        }
        if (axis->atoms && scale == scales)
            FDIV_TRY(multiply_terms(job, at, at->response));
        double gain = scale->entropy - log(select_terms(at, coefficients)) / 2;
        if (!(gain > most))
            continue;
        most = gain + 0.02; /* the entropy of the second is an estimate */
        memcpy(fit->coefficients, coefficients, at->size * sizeof *coefficients);
        for (size_t row = 0, code = 0; row < rows->rows; row++) {
            code = rows->codes[0][row];
            fit->residuals[row] =
                fdiv_is_ranked(axis, code) ? scale->of_row[row] : axis->codes->values[code];
        }
    }
    return axis->atoms ? multiply_terms(job, at, NULL) : FDIV_OK;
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
static void fit_discrete(const basis *at, const fdiv_codes *codes, size_t label, const float *ranks,
                         double *coefficients)
{
    for (size_t i = 0; i < at->sample.count; i++) {
        size_t row = fdiv_row_of(at->sample, i);
        at->response[i] = label == SIZE_MAX ? ranks[row] : (float)(codes->of_row[row] == label);
    }
    select_terms(at, coefficients);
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
    fdiv_fit_rows rows = {count, {codes.of_row}, .weight = (double)count, .column_effect = 1};
    FDIV_TRY(fdiv_axis_fit(job, &codes, &rows, 0, &axis));
    if (!is_discrete(&axis, rows.weight)) {
        all->items[all->count] = (regression){column, coefficients, residuals, NULL};
        FDIV_TRY(fit_numbers(job, &all->basis, &rows, &axis, &all->items[all->count++]));
    } else {
        float *ranks = FDIV_NEW(job, float, count);
        FDIV_TRY(fdiv_mid_ranks(job, paired, column, ranks));
        size_t wanted = codes.are_labels ? fdiv_min(codes.count - 1, MOST_LABELS) : 1;
        for (size_t k = 0; k < wanted; k++, coefficients += size) {
            size_t commonest = 0;
            for (size_t code = 1; code < codes.count; code++)
                commonest = axis.weights[code] > axis.weights[commonest] ? code : commonest;
            axis.weights[commonest] = 0;
            fit_discrete(&all->basis, &codes, codes.are_labels ? commonest : SIZE_MAX, ranks,
                         coefficients);
            all->items[all->count++] = (regression){column, coefficients, NULL, NULL};
        }
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status predict(fdiv_job *job, const regressions *all, size_t rows)
{
    const basis *at = &all->basis;
    for (size_t first = 0; first < rows; first += FDIV_TILE) {
        fdiv_rows some = fdiv_rows_from(fdiv_all_rows(rows), first, FDIV_TILE);
        compute_terms(at, some, at->terms, FDIV_TILE);
        for (const regression *it = all->items; it < all->items + all->count; it++) {
            double sums[FDIV_TILE] = {0};
            for (size_t t = 1; t < at->size; t++)
                for (size_t i = 0; it->coefficients[t] != 0 && i < some.count; i++)
                    sums[i] += it->coefficients[t] * at->terms[t * FDIV_TILE + i];
            for (size_t i = 0; it->residuals && i < some.count; i++)
                it->residuals[first + i] -= sums[i];
            for (size_t i = 0; it->predictions && i < some.count; i++)
                it->predictions[first + i] = (float)fdiv_clamp(sums[i], -1e15, 1e15);
        }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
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
    FDIV_TRY(build_basis(job, paired, first_given, &all.basis));
    for (size_t j = 0; j < first_given; j++) {
        residuals->columns[j] = paired->side[FDIV_P].values[j];
        FDIV_TRY(fit_column(job, paired, j, &all));
    }
    for (int of_numbers = 0; of_numbers < 2; of_numbers++)
        for (regression *it = all.items; it < all.items + all.count; it++)
            if ((it->residuals != NULL) == of_numbers && predicted++ < FDIV_MOST_PREDICTIONS)
                it->predictions = FDIV_NEW(job, float, rows);
    FDIV_TRY(predict(job, &all, rows));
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
