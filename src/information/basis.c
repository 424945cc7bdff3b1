#include "information/basis.h"

#include "base/forward_selection.h"
#include "base/numeric.h"
#include "base/random.h"
#include "data/subsample.h"
#include "kernels/learning.h"

enum { MOST_BUMPS = 13, BUMP_BUDGET = 130, MOST_PRODUCTS = 120, MOST_STEPS = 160 };
enum { MOST_CENTRES = 192, CENTRE_WIDTH = 3, MOST_NUMBERS_FOR_CENTRES = 10 };

/* A radial basis function of a few columns' normal scores. */
typedef struct fdiv_centre {
    size_t columns[CENTRE_WIDTH];
    float at[CENTRE_WIDTH], precisions[CENTRE_WIDTH];
} centre;

static double bump(float square)
{
    return square < 36 ? expf(-square / 2) : 0;
}

/* Writes term t of the i-th of up to FDIV_TILE rows to out[t * pitch + i]. */
static void compute_terms(const fdiv_basis *at, fdiv_rows rows, double *out, size_t pitch)
{
    float *scores = at->tile, *values = scores + at->scores.features * FDIV_TILE;
    fdiv_map_rows(&at->scores, at->given.side, rows, scores, FDIV_TILE);
    fdiv_map_rows(&at->values, at->given.side, rows, values, FDIV_TILE);
    for (size_t i = 0; i < rows.count; i++) {
        double *next = out + i, factors[MOST_PRODUCTS];
        *next = 1;
        for (size_t f = 0; f < at->scores.features; f++) {
            bool is_number = f < at->numbers;
            double score = *(next += pitch) = scores[f * FDIV_TILE + i], value = score;
            if (is_number)
                value = *(next += pitch) = fdiv_clamp(values[f * FDIV_TILE + i], -1e4, 1e4);
            if (is_number && at->bumps)
                *(next += pitch) = value * value;
            for (size_t k = 0; is_number && k < at->bumps; k++)
                *(next += pitch) = bump(
                    (float)fdiv_square((score / 6 + 0.5) * (double)at->bumps - (double)k - 0.5));
            for (size_t g = 0; f < at->factors && g < f; g++)
                *(next += pitch) = value * factors[g];
            if (f < at->factors)
                factors[f] = value;
        }
        for (const centre *it = at->centres; it < at->centres + at->centre_count; it++) {
            float square = 0;
            for (int k = 0; k < CENTRE_WIDTH; k++) {
                float distance = scores[it->columns[k] * FDIV_TILE + i] - it->at[k];
                square += it->precisions[k] * distance * distance;
            }
            *(next += pitch) = bump(square);
        }
    }
}

/* Each is on two or three neighbouring columns of a random order, with widths from 1/2 to 2. */
static fdiv_status draw_centres(fdiv_job *job, fdiv_basis *at)
{
    if (at->numbers < 2 || at->numbers > MOST_NUMBERS_FOR_CENTRES)
        return FDIV_OK;
    at->centre_count = fdiv_min(at->given.side->rows / 4, MOST_CENTRES);
    at->centres = FDIV_NEW(job, centre, at->centre_count);
    fdiv_random random = fdiv_random_stream(job->seed, "centres", 0);
    uint32_t order[MOST_NUMBERS_FOR_CENTRES];
    for (uint32_t f = 0; f < at->numbers; f++)
        order[f] = f;
    for (size_t c = 0; c < at->centre_count; c++) {
        fdiv_random_shuffle(&random, order, at->numbers);
        for (size_t k = 0; k < fdiv_min(c % 3 ? 2 : CENTRE_WIDTH, at->numbers); k++) {
            at->centres[c].columns[k] = order[k];
            at->centres[c].at[k] = (float)(5 * fdiv_random_uniform(&random) - 2.5);
            at->centres[c].precisions[k] = (float)exp2(4 * fdiv_random_uniform(&random) - 2);
        }
    }
    return FDIV_OK;
}

/* Adds `sign` times the products of the terms, which have `count` rows each. */
static fdiv_status add_products(fdiv_job *job, const double *terms, size_t size, size_t count,
                                double sign, double *gram)
{
    for (size_t s = 0; s < size; s++) {
        for (size_t t = 0; t <= s; t++)
            gram[t * size + s] = gram[s * size + t] +=
                sign * fdiv_dot(terms + s * count, terms + t * count, count);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

fdiv_status fdiv_basis_build(fdiv_job *job, const fdiv_pair *paired, size_t first,
                             fdiv_basis *basis)
{
    const fdiv_side_units *units = &paired->units.side[FDIV_P];
    fdiv_basis at = {0};
    bool *is_given = FDIV_NEW(job, bool, paired->width);
    for (size_t j = first; j < paired->width; j++) {
        is_given[j] = true;
        at.numbers += !paired->columns[j].labels;
    }
    FDIV_TRY(fdiv_pair_select(job, paired, is_given, &at.given));
    FDIV_TRY(fdiv_feature_map_fit(
        job, &at.given, (fdiv_map_settings){FDIV_SCALE_NORMAL_SCORES, NULL, true}, &at.scores));
    FDIV_TRY(fdiv_feature_map_fit(job, &at.given,
                                  (fdiv_map_settings){FDIV_SCALE_ROBUST, NULL, true}, &at.values));
    FDIV_TRY(draw_centres(job, &at));
    size_t features = at.scores.features;
    at.bumps = at.numbers ? fdiv_min(BUMP_BUDGET / at.numbers, MOST_BUMPS) : 0;
    while (at.factors < features && at.factors * (at.factors + 1) / 2 <= MOST_PRODUCTS)
        at.factors++;
    at.size = 1 + features + at.numbers * (at.bumps ? at.bumps + 2 : 1) +
              at.factors * (at.factors - 1) / 2 + at.centre_count;
    size_t wanted = (size_t)fdiv_clamp(4e8 / fdiv_square((double)at.size), 2048, 32768);
    FDIV_TRY(fdiv_stratified_rows(job, units->rows, wanted, &at.sample));
    size_t count = at.sample.count;
    at.effect = sqrt(fmax(units->design_effect * (double)count / (double)units->rows, 1));
    at.tile = FDIV_NEW(job, float, (features + at.values.features) * FDIV_TILE);
    at.of_tile = FDIV_ALLOCATE(job, at.size, sizeof(double[FDIV_TILE]));
    at.terms = FDIV_ALLOCATE(job, at.size, count * sizeof(double));
    at.gram = FDIV_ALLOCATE(job, at.size, at.size * sizeof(double));
    at.response = FDIV_NEW(job, double, count);
    for (size_t i = 0; i < count; i += FDIV_TILE)
        compute_terms(&at, fdiv_rows_from(at.sample, i, FDIV_TILE), at.terms + i, count);
    *basis = at;
    return add_products(job, at.terms, at.size, count, 1, at.gram);
}

/* Sets missing responses to 0, and gives the terms' products without their rows. */
static fdiv_status leave_out_missing(fdiv_job *job, const fdiv_basis *at, const double **gram)
{
    size_t count = at->sample.count, size = at->size, missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += isnan(at->response[i]) != 0;
    *gram = at->gram;
    if (missing == 0)
        return FDIV_OK;
    double *fewer = FDIV_NEW(job, double, size *(size + missing)), *terms = fewer + size * size;
    for (size_t i = 0, k = 0; i < count; i++)
        if (isnan(at->response[i])) {
            at->response[i] = 0;
            for (size_t t = 0; t < size; t++)
                terms[t * missing + k] = at->terms[t * count + i];
            k++;
        }
    *gram = memcpy(fewer, at->gram, size * size * sizeof *fewer);
    return add_products(job, terms, size, missing, -1, fewer);
}

fdiv_status fdiv_basis_fit(fdiv_job *job, const fdiv_basis *basis, double caution,
                           double *coefficients, double *variance)
{
    size_t size = basis->size, count = basis->sample.count;
    fdiv_arena mark = job->arena;
    fdiv_gram gram = {.size = size};
    FDIV_TRY(leave_out_missing(job, basis, &gram.products));
    fdiv_regressor *terms = FDIV_NEW(job, fdiv_regressor, size);
    double *room = FDIV_NEW(job, double, MOST_STEPS *size), rows = gram.products[0], rest = 0;
    for (size_t t = 0; t < size; t++)
        terms[t] = (fdiv_regressor){
            t, .with_response = fdiv_dot(basis->terms + t * count, basis->response, count)};
    const fdiv_selection_rule rule = {fdiv_gram_product,
                                      &gram,
                                      fdiv_dot(basis->response, basis->response, count),
                                      .most = (size_t)fmin(ceil(rows / 4), MOST_STEPS),
                                      .keeps_first = true,
                                      .least_gain = caution * fmax(4, 1.2 * log((double)size)) *
                                                    basis->effect / rows,
                                      .least_rest = 1e-14,
                                      .least_new = 1e-8};
    size_t chosen = fdiv_select_forward(&rule, terms, size, room, &rest);
    memset(coefficients, 0, size * sizeof *coefficients);
    for (size_t k = 0; k < chosen; k++)
        coefficients[terms[k].id] = terms[k].coefficient;
    *variance = fmax(rest, rule.least_rest * rule.total) / fmax(rows - (double)chosen, 1);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

void fdiv_basis_load(const fdiv_basis *basis, fdiv_rows rows)
{
    compute_terms(basis, rows, basis->of_tile, FDIV_TILE);
}

void fdiv_basis_predict(const fdiv_basis *basis, const double *coefficients, double *out)
{
    memset(out, 0, FDIV_TILE * sizeof *out);
    for (size_t t = 1; t < basis->size; t++)
        for (size_t i = 0; coefficients[t] != 0 && i < FDIV_TILE; i++)
            out[i] += coefficients[t] * basis->of_tile[t * FDIV_TILE + i];
}
