#include "density/shear.h"

#include "base/algebra.h"
#include "base/numeric.h"
#include "inference/tuning.h"

#include <string.h>

enum { TERMS = FDIV_SHEAR_TERMS, MOST_ROUNDS = 24, MOST_FOR_PRODUCTS = 48 };

/* out += factor times the shear's term t */
static void add_term(const fdiv_shear *shear, size_t t, float factor, fdiv_latent rows,
                     float *restrict out)
{
    const float *a = fdiv_latent_column(rows, shear->a), *b = fdiv_latent_column(rows, shear->b);
    const float centre = 0.625F * ((float)t - 6);
    for (size_t i = 0; t == 0 && i < rows.count; i++)
        out[i] += factor * a[i] * b[i];
    for (size_t i = 0; t == 1 && i < rows.count; i++)
        out[i] += factor * a[i] * a[i] * a[i];
    for (size_t i = 0; t > 1 && i < rows.count; i++) {
        float base = 1 + (a[i] - centre) * (a[i] - centre) / 2;
        out[i] += factor / base / base;
    }
}

static void subtract_terms(const fdiv_shear *shear, fdiv_latent rows)
{
    for (size_t t = 0; t < shear->terms; t++)
        add_term(shear, t, -shear->coefficients[t], rows, fdiv_latent_column(rows, shear->target));
}

static void standardise(const fdiv_shear *shear, fdiv_latent rows)
{
    float *x = fdiv_latent_column(rows, shear->target);
    for (size_t i = 0; i < rows.count; i++)
        x[i] = fdiv_to_latent((x[i] - shear->centre) * shear->stretch);
}

void fdiv_shear_apply(const fdiv_shear *shear, fdiv_latent rows)
{
    subtract_terms(shear, rows);
    standardise(shear, rows);
}

/* One round of the search, in which each column is regressed on all others and on some terms. */
typedef struct {
    const fdiv_learning_kernels *kernels;
    fdiv_latent rows;
    float *weights;
    fdiv_latent_moments moments;
    double *precision; /* the inverse of the covariance */
    /* For each term at hand: its centred values, those times the weights, its covariances with the
     * columns, and its coefficients in a regression on them. */
    float *terms, *weighted;
    double *covariances, *regression;
    fdiv_shear *best; /* for each target */
    double *gains;    /* of those, in nats a row */
} search;

static fdiv_status start_round(fdiv_job *job, fdiv_latent rows, const float *weights, search *at)
{
    size_t width = rows.width;
    *at = (search){fdiv_learning_kernels_for(job->isa), .rows = rows};
    FDIV_TRY(fdiv_robust_weights(job, rows, weights, &at->weights));
    FDIV_TRY(fdiv_moments_of(job, rows, at->weights, &at->moments));
    double *whitening = at->moments.covariance, *transpose = FDIV_NEW(job, double, width *width);
    fdiv_whiten(whitening, width);
    for (size_t i = 0; i < width * width; i++)
        transpose[i] = whitening[i % width * width + i / width];
    fdiv_times_transpose(transpose, transpose, width, at->precision = whitening);
    at->terms = FDIV_NEW(job, float, (TERMS + 1) * rows.count);
    at->weighted = at->terms + TERMS * rows.count;
    at->covariances = FDIV_NEW(job, double, (2 * TERMS + 1) * width);
    at->regression = at->covariances + TERMS * width;
    at->gains = at->regression + TERMS * width;
    at->best = FDIV_NEW(job, fdiv_shear, width);
    return FDIV_OK;
}

static double mean_product(const search *at, const float *a, const float *b)
{
    return at->kernels->dot(a, b, at->rows.count) / at->moments.weight;
}

/* Puts term t in the given place. */
static void measure_term(const search *at, const fdiv_shear *shear, size_t t, size_t place)
{
    size_t width = at->rows.width, count = at->rows.count;
    float *term = memset(at->terms + place * count, 0, count * sizeof *term);
    double *covariances = at->covariances + place * width;
    add_term(shear, t, 1, at->rows, term);
    float mean = (float)mean_product(at, term, at->weights);
    for (size_t i = 0; i < count; i++)
        at->weighted[i] = at->weights[i] * (term[i] -= mean);
    for (size_t j = 0; j < width; j++)
        covariances[j] = mean_product(at, at->weighted, fdiv_latent_column(at->rows, j));
    for (size_t j = 0; j < width; j++)
        at->regression[place * width + j] = fdiv_dot(at->precision + j * width, covariances, width);
}

/* The covariance of the last measured term with another, given all columns. Floats limit how little
 * of a term can be told from nothing. */
static double partial_covariance(const search *at, size_t last, size_t other)
{
    size_t width = at->rows.width;
    double whole = mean_product(at, at->weighted, at->terms + other * at->rows.count);
    double left =
        whole - fdiv_dot(at->covariances + last * width, at->regression + other * width, width);
    return last == other ? fmax(left, 0) + 1e-5 * whole + 1e-12 : left;
}

/* With g the term's coefficient on a column, v its partial variance and O the column's precision,
 * the term lowers the column's conditional entropy by ln(1 + g^2 / (O v)) / 2. */
static void screen(const search *at, size_t a, size_t b, size_t t)
{
    size_t width = at->rows.width;
    fdiv_shear shear = {.a = a, .b = b};
    measure_term(at, &shear, t, 0);
    double variance = partial_covariance(at, 0, 0);
    for (shear.target = 0; shear.target < width; shear.target++) {
        size_t j = shear.target;
        double gain =
            log1p(fdiv_square(at->regression[j]) / (at->precision[j * width + j] * variance)) / 2;
        if (j != a && j != b && gain > at->gains[j]) {
            at->gains[j] = gain;
            at->best[j] = shear;
        }
    }
}

/* Least squares on as many of the first terms as pay for themselves. Gives their gain. */
static double fit_terms(const search *at, fdiv_shear *shear)
{
    size_t width = at->rows.width, j = shear->target, count = shear->a == shear->b ? TERMS : 1;
    double precision = at->precision[j * width + j], gram[TERMS * TERMS], with_target[TERMS];
    for (size_t t = 0; t < count; t++) {
        measure_term(at, shear, t, t);
        with_target[t] = at->regression[t * width + j] / precision;
        for (size_t u = 0; u <= t; u++) /* given all columns but the target */
            gram[t * count + u] =
                partial_covariance(at, t, u) + with_target[t] * with_target[u] * precision;
    }
    fdiv_whiten(gram, count);
    double coefficients[TERMS] = {0}, left = 1, best = -INFINITY;
    for (size_t t = 0; t < count; t++) {
        double along = fdiv_dot(gram + t * count, with_target, t + 1);
        left = fmax(left - along * along * precision, 1e-6);
        for (size_t u = 0; u <= t; u++)
            coefficients[u] += along * gram[t * count + u];
        double criterion =
            -at->moments.weight * log(left) / 2 - FDIV_TUNED(shear_term_cost) * (double)t;
        if (criterion > best) {
            best = criterion;
            shear->terms = t + 1;
            for (size_t u = 0; u <= t; u++)
                shear->coefficients[u] = (float)coefficients[u];
        }
    }
    return best / at->moments.weight;
}

static void fit_scale(const search *at, fdiv_shear *shear)
{
    const float *x = fdiv_latent_column(at->rows, shear->target);
    double mean = mean_product(at, x, at->weights), variance = 1e-12;
    for (size_t i = 0; i < at->rows.count; i++)
        variance += at->weights[i] * fdiv_square(x[i] - mean) / at->moments.weight;
    shear->centre = (float)mean;
    shear->stretch = (float)(1 / sqrt(variance));
}

/* Takes the best shears that share no column, since each changes its target. Those far behind the
 * best wait, since they may only echo it. */
static fdiv_status take_best(fdiv_job *job, const search *at, fdiv_shears *shears)
{
    size_t width = at->rows.width, first = shears->count;
    bool *is_used = FDIV_NEW(job, bool, width);
    double least = fmax(FDIV_TUNED(shear_least_gain),
                        (FDIV_TUNED(shear_cost) + 3 * log((double)width)) / at->moments.weight);
    for (;;) {
        size_t j = 0;
        for (size_t k = 1; k < width; k++)
            j = at->gains[k] > at->gains[j] ? k : j;
        if (!(at->gains[j] > least))
            break;
        least = fmax(least, at->gains[j] / 4);
        at->gains[j] = 0;
        fdiv_shear shear = at->best[j];
        if (is_used[j] || is_used[shear.a] || is_used[shear.b])
            continue;
        is_used[j] = is_used[shear.a] = is_used[shear.b] = true;
        double gain = fit_terms(at, &shear);
        bool is_repeated = false;
        for (size_t s = 0; s < first; s++)
            is_repeated |= shears->items[s].target == j;
        shears->gain += gain;
        shears->repeated_gain += is_repeated ? gain : 0;
        shears->items[shears->count++] = shear;
    }
    for (fdiv_shear *shear = shears->items + first; shear < shears->items + shears->count;
         shear++) {
        subtract_terms(shear, at->rows);
        fit_scale(at, shear);
        standardise(shear, at->rows);
    }
    return FDIV_OK;
}

fdiv_status fdiv_shears_find(fdiv_job *job, fdiv_latent rows, const float *weights,
                             fdiv_shears *shears)
{
    static const size_t screened[] = {0, 1, 5, 7};
    size_t width = rows.width, rounds = width <= MOST_FOR_PRODUCTS ? MOST_ROUNDS : MOST_ROUNDS / 4;
    *shears = (fdiv_shears){.items = FDIV_NEW(job, fdiv_shear, rounds * width)};
    fdiv_arena mark = job->arena;
    for (size_t round = 0, before = SIZE_MAX; round < rounds && shears->count != before; round++) {
        search at;
        before = shears->count;
        FDIV_TRY(start_round(job, rows, weights, &at));
        for (size_t a = 0; a < width; a++) {
            for (size_t s = 0; s < FDIV_COUNT(screened); s++)
                screen(&at, a, a, screened[s]);
            for (size_t b = 0; width <= MOST_FOR_PRODUCTS && b < a; b++)
                screen(&at, a, b, 0);
            FDIV_TRY(fdiv_advance(job, 0));
        }
        FDIV_TRY(take_best(job, &at, shears));
        fdiv_arena_rewind(&job->arena, mark);
    }
    return FDIV_OK;
}
