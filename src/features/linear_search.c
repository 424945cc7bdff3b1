/* The search for linear relations: robust regression of a column on a few others, by forward
 * selection and iteratively reweighted least squares. */
#include "features/relation_search.h"

#include "base/decimals.h"
#include "base/forward_selection.h"
#include "data/sorted.h"
#include "features/latent.h"
#include "inference/tuning.h"

enum { most_columns = 64, most_terms = 2 * most_columns, most_sorted = 64 };
enum { most_iterations = 12 };

/* A residual under this share of the response's scale counts as rounding. */
static const double tolerance = 1e-4;

typedef struct {
    size_t rows;
    fdiv_latent x;                        /* the terms' values; 0 where there is none */
    fdiv_relation_term terms[most_terms]; /* which standardise them */
    float *weights;                       /* against outliers in the columns themselves */
    fdiv_latent_moments moments;          /* under those */
    double *room;                         /* for the selection */
} sample;

typedef struct {
    size_t response, count;
    fdiv_regressor regressors[most_terms];
    double intercept;
    double unexplained; /* the share of the response's variance */
    /* After a robust fit: the normal deviations that match the 38 % and the 80 % smallest
     * residuals. */
    double scale, spread;
} regression;

/* ---- The sample ----------------------------------------------------------------------------- */

/* Gives the term's lowest decile. One that is nearly constant is left out. */
static double add_term(sample *at, fdiv_relation_term term, const double *values)
{
    double room[2 * most_sorted];
    fdiv_sorted some = fdiv_sort_few(values, at->rows, most_sorted, room);
    fdiv_location_scale usual = fdiv_winsorised_scale(some, values, at->rows);
    if (!isnormal(usual.scale))
        return 0;
    term.centre = usual.centre;
    term.factor = 1 / usual.scale;
    at->terms[at->x.width] = term;
    float *out = fdiv_latent_column(at->x, at->x.width++);
    for (size_t i = 0; i < at->rows; i++)
        out[i] = isfinite(values[i]) ? fdiv_to_latent((values[i] - term.centre) * term.factor) : 0;
    return fdiv_quantile(some, 0.1);
}

static void add_column(sample *at, size_t column, double *values)
{
    double lowest_decile = add_term(at, (fdiv_relation_term){column, .is_logged = false}, values);
    if (lowest_decile <= 0)
        return;
    for (size_t i = 0; i < at->rows; i++)
        values[i] = log(values[i]);
    add_term(at, (fdiv_relation_term){column, .is_logged = true}, values);
}

static fdiv_status read_sample(fdiv_job *job, const fdiv_relation_input *input, sample *at)
{
    size_t columns[most_columns];
    size_t width = fdiv_relation_columns(input, false, most_columns, columns);
    if (width < 2)
        return FDIV_OK;
    at->rows = fdiv_min(input->count, FDIV_RELATION_ROWS);
    FDIV_TRY(fdiv_latent_new(job, 2 * width, at->rows, &at->x));
    at->x.width = 0;
    for (const size_t *j = columns; j < columns + width; j++) {
        double values[FDIV_RELATION_ROWS];
        for (size_t i = 0; i < at->rows; i++)
            values[i] = fdiv_relation_value(input, *j, i);
        add_column(at, *j, values);
    }
    float *ones = FDIV_NEW(job, float, at->x.count);
    for (size_t i = 0; i < at->rows; i++)
        ones[i] = 1;
    at->room = FDIV_NEW(job, double, at->x.width *FDIV_MOST_RELATION_TERMS);
    FDIV_TRY(fdiv_robust_weights(job, at->x, ones, &at->weights));
    return fdiv_moments_of(job, at->x, at->weights, &at->moments);
}

/* ---- Robust regression ---------------------------------------------------------------------- */

/* Among the first `count` regressors, whose ids are set. */
static void select_among(const sample *at, const fdiv_latent_moments *moments, size_t count,
                         regression *fit)
{
    const double *with_response = moments->covariance + fit->response * at->x.width;
    double rest = 0, total = with_response[fit->response];
    for (fdiv_regressor *it = fit->regressors; it < fit->regressors + count; it++)
        it->with_response = with_response[it->id];
    fit->count = fdiv_select_forward(
        &(fdiv_selection_rule){fdiv_gram_product, &(fdiv_gram){moments->covariance, at->x.width},
                               total, FDIV_MOST_RELATION_TERMS - 1,
                               .least_gain = FDIV_TUNED(relation_least_gain) / moments->weight,
                               .least_rest = fdiv_square(tolerance) / 2, .least_new = 1e-5},
        fit->regressors, count, at->room, &rest);
    fit->unexplained = total > fdiv_square(tolerance) ? rest / total : 1;
    fit->intercept = moments->mean[fit->response];
    for (const fdiv_regressor *it = fit->regressors; it < fit->regressors + fit->count; it++)
        fit->intercept -= it->coefficient * moments->mean[it->id];
}

/* A logarithm may also follow plain values, as a price does the rate of a discount. */
static void regress(const sample *at, const fdiv_latent_moments *moments, regression *fit)
{
    const fdiv_relation_term response = at->terms[fit->response];
    size_t count = 0;
    for (size_t t = 0; t < at->x.width; t++)
        if (at->terms[t].column != response.column && at->terms[t].is_logged <= response.is_logged)
            fit->regressors[count++].id = t;
    select_among(at, moments, count, fit);
}

/* Forward selection keeps regressors that later ones make needless. Each would cost the relation
 * the rows that lack it. */
static void prune(const sample *at, const fdiv_latent_moments *moments, double least,
                  regression *fit)
{
    size_t count = 0;
    for (size_t k = 0; k < fit->count; k++)
        if (fabs(fit->regressors[k].coefficient) > least)
            fit->regressors[count++] = fit->regressors[k];
    select_among(at, moments, count, fit);
}

/* Measures the residuals, and sets their Geman-McClure weights. Those follow a quantile under the
 * median, so that the fit can settle on one side's relation if the other has none. */
static void reweigh(const sample *at, regression *fit, float *weights)
{
    const double reach = 1.6;
    double direction[most_terms] = {0}, sizes[FDIV_RELATION_ROWS], room[2 * most_sorted];
    direction[fit->response] = 1;
    for (const fdiv_regressor *it = fit->regressors; it < fit->regressors + fit->count; it++)
        direction[it->id] = -it->coefficient;
    fdiv_latent_project(at->x, direction, sizes);
    for (size_t i = 0; i < at->rows; i++)
        sizes[i] = fabs(sizes[i] - fit->intercept);
    fdiv_sorted some = fdiv_sort_few(sizes, at->rows, most_sorted, room);
    fit->scale = fmax(fdiv_quantile(some, 0.38) / 0.5, tolerance / reach);
    fit->spread = fmax(fdiv_quantile(some, 0.8) / 1.28, fit->scale);
    for (size_t i = 0; i < at->rows; i++)
        weights[i] =
            at->weights[i] / (float)fdiv_square(1 + fdiv_square(sizes[i] / (reach * fit->scale)));
}

/* Iterates while the residuals' scale keeps falling, as it does towards an exact relation. */
static fdiv_status regress_robustly(fdiv_job *job, const sample *at, regression *fit)
{
    fdiv_arena mark = job->arena;
    float *weights = FDIV_NEW(job, float, at->x.count);
    fdiv_latent_moments moments = at->moments;
    regress(at, &moments, fit);
    double before = INFINITY;
    for (size_t k = 0; k < most_iterations; k++) {
        reweigh(at, fit, weights);
        if (fit->scale > FDIV_TUNED(relation_fall) * before)
            break;
        before = fit->scale;
        FDIV_TRY(fdiv_moments_of(job, at->x, weights, &moments));
        regress(at, &moments, fit);
    }
    prune(at, &moments, fit->scale * FDIV_TUNED(relation_least_effect), fit);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* A side that is only written with fewer decimals breaks no relation. */
static double step_of_one_side(const fdiv_relation_input *input, size_t column)
{
    uint8_t most[FDIV_SIDES] = {0};
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_rows rows = input->rows[side];
        for (size_t i = 0; i < rows.count; i += 1 + rows.count / most_sorted) {
            uint8_t own =
                fdiv_decimals_of(fdiv_value_at(input->pair->side[side].values[column], rows, i));
            most[side] = own > most[side] ? own : most[side];
        }
    }
    return most[FDIV_P] == most[FDIV_Q] ? 0 : pow(0.1, fmin(most[FDIV_P], most[FDIV_Q]));
}

static fdiv_relation to_relation(const fdiv_relation_input *input, const sample *at,
                                 const regression *fit)
{
    const double scale = fit->spread;
    fdiv_relation relation = {
        1 + fit->count, {at->terms[fit->response]}, .rounding = tolerance / scale};
    relation.terms->centre += fit->intercept / relation.terms->factor;
    relation.terms->factor /= scale;
    for (size_t k = 0; k < fit->count; k++) {
        relation.terms[1 + k] = at->terms[fit->regressors[k].id];
        relation.terms[1 + k].factor *= -fit->regressors[k].coefficient / scale;
    }
    for (fdiv_relation_term *it = relation.terms; it < relation.terms + relation.count; it++) {
        it->rounding = input->pair->columns[it->column].rounding;
        it->rounding.absolute = fmax(it->rounding.absolute, step_of_one_side(input, it->column));
    }
    return relation;
}

/* ---- The search ----------------------------------------------------------------------------- */

/* The best explained terms come first. One that is in a relation would only find it again. */
fdiv_status fdiv_linear_search(fdiv_job *job, const fdiv_relation_input *input,
                               fdiv_relation *relations, size_t *count)
{
    fdiv_arena mark = job->arena;
    sample *at = FDIV_NEW(job, sample, 1);
    regression *fit = FDIV_NEW(job, regression, 1);
    double explained[most_terms] = {0};
    FDIV_TRY(read_sample(job, input, at));
    for (fit->response = 0; fit->response < at->x.width; fit->response++) {
        regress(at, &at->moments, fit);
        explained[fit->response] = 1 - fit->unexplained;
    }
    for (size_t tries = 0; tries < FDIV_MOST_LINEAR; tries++) {
        fit->response = fdiv_argmax(explained, at->x.width);
        if (!(explained[fit->response] > 1 - FDIV_TUNED(relation_tried)))
            break;
        explained[fit->response] = 0;
        FDIV_TRY(regress_robustly(job, at, fit));
        if (!(fit->unexplained < FDIV_TUNED(relation_tight)))
            continue;
        for (size_t k = 0; k < fit->count; k++)
            explained[fit->regressors[k].id] = 0;
        relations[(*count)++] = to_relation(input, at, fit);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
