/* Logistic regression on the features, their squares and their products, by coordinate descent.
 * Each step takes a coefficient to its empirical Bayes posterior mean: the Newton estimate times
 * sum_s P(s | z) v_s / (1 + v_s), for its z-score z. Each kind of term has a prior of its own, so
 * no penalty needs choosing. */
#include "ratio/learners/terms.h"

#include <stdlib.h>

enum { most_paired = 56, most_screened = 1024, most_found = 128 };
enum { LINEAR, SQUARE, PRODUCT, KINDS };

typedef struct {
    uint32_t a, b;
    float coefficient;
    uint32_t kind;
} term;

typedef struct {
    size_t count;
    float constant;
    term terms[];
} quadratic;

typedef struct {
    uint32_t feature;
    float strength;
} candidate;

typedef struct {
    fdiv_mixture_prior priors[KINDS];
    fdiv_descent descent;
    float *z_scores; /* of each term, when it was last measured */
    candidate *candidates;
} progress;

static size_t most_terms(const fdiv_layout *layout)
{
    size_t paired = fdiv_min(layout->inputs, most_paired);
    return 2 * layout->inputs + paired * (paired - 1) / 2 + most_found;
}

static size_t model_size(const fdiv_layout *layout)
{
    return sizeof(quadratic) + most_terms(layout) * sizeof(term);
}

static bool is_indicator(const fdiv_layout *layout, size_t feature)
{
    return feature >= layout->indicators.first && feature < layout->norms.first;
}

/* The first round has only the features and their squares. */
static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    const fdiv_layout *layout = fold->layout;
    progress *at = fold->state;
    quadratic *model = fold->model;
    FDIV_TRY(fdiv_descent_start(job, fold->fit, &model->constant, FDIV_TUNED(quadratic_ridge),
                                &at->descent));
    at->z_scores = FDIV_NEW(job, float, most_terms(layout));
    at->candidates = FDIV_NEW(job, candidate, layout->inputs);
    for (uint32_t f = 0; f < layout->inputs; f++)
        model->terms[model->count++] = (term){f, f, 0, LINEAR};
    for (uint32_t f = 0; f < layout->inputs; f++)
        if (!is_indicator(layout, f))
            model->terms[model->count++] = (term){f, f, 0, SQUARE};
    return FDIV_OK;
}

static int strongest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    if (a->strength != b->strength)
        return a->strength > b->strength ? -1 : 1;
    return a->feature < b->feature ? -1 : 1;
}

/* Among too many features, those that matter alone are paired, and the summaries of the rest. */
static void add_products(const fdiv_layout *layout, progress *at, quadratic *model)
{
    for (uint32_t f = 0; f < layout->inputs; f++) {
        float bonus = f >= layout->norms.first ? 6 : is_indicator(layout, f) ? 0 : 3;
        at->candidates[f] = (candidate){f, bonus};
    }
    for (size_t t = 0; t < model->count; t++)
        at->candidates[model->terms[t].a].strength += at->z_scores[t] * at->z_scores[t];
    qsort(at->candidates, layout->inputs, sizeof(candidate), strongest_first);
    for (size_t i = 1; i < fdiv_min(layout->inputs, most_paired); i++)
        for (size_t j = 0; j < i; j++) {
            uint32_t a = at->candidates[i].feature, b = at->candidates[j].feature;
            if (!(layout->has_crossed_code && is_indicator(layout, a) && is_indicator(layout, b)))
                model->terms[model->count++] = (term){a, b, 0, PRODUCT};
        }
}

/* Two numbers may matter only together. On some of the rows, one matrix of moments tries every
 * pair, and those that stand above the largest that chance would give become terms. */
static fdiv_status find_products(fdiv_job *job, const fdiv_fold *fold)
{
    const double enough_weight = FDIV_TUNED(quadratic_screen_weight);
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(job->isa);
    fdiv_tile rows = fdiv_tile_span(fold->rows, fold->layout->numbers);
    size_t width = rows.width = fdiv_min(rows.width, most_screened), found = 0;
    double *sums = FDIV_NEW(job, double, (width + 1) * (width + 1)), weight = 0;
    for (size_t first = 0; first < rows.count && weight < enough_weight; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(rows, first);
        const float *residual = fold->fit.residual + first;
        double own = kernels->dot(residual, residual, tile.count);
        if (own > 0)
            kernels->add_moments(tile, residual, sums);
        weight += own;
        FDIV_TRY(fdiv_advance(job, 0));
    }
    quadratic *model = fold->model;
    double by_chance = sqrt(weight * 4 * log((double)width));
    for (uint32_t a = 1; a < width; a++)
        for (uint32_t b = 0; b < a; b++)
            if (fabs(sums[a * (width + 1) + b]) > by_chance && found++ < most_found)
                model->terms[model->count++] = (term){a, b, 0, PRODUCT};
    return FDIV_OK;
}

/* The posterior mean of an effect with this z-score, as a share of its estimate. */
static double shrinkage(fdiv_mixture_prior *prior, double z)
{
    return fdiv_prior_shrinkage(prior, fdiv_term_variances, z, 1);
}

static void improve_term(const fdiv_fold *fold, progress *at, size_t t)
{
    term *it = &((quadratic *)fold->model)->terms[t];
    const float *b = it->kind == LINEAR ? at->descent.ones : fdiv_feature(fold->rows, it->b);
    fdiv_term measured =
        fdiv_term_measure(&at->descent, fdiv_feature(fold->rows, it->a), b, &it->coefficient);
    at->z_scores[t] = (float)measured.z;
    fdiv_term_step(&at->descent, &measured, shrinkage(&at->priors[it->kind], measured.z),
                   FDIV_TUNED(quadratic_least_z));
}

/* Terms at 0 are measured only in a full sweep, but always count towards the prior. */
static fdiv_status sweep(fdiv_job *job, const fdiv_fold *fold, progress *at, bool full)
{
    quadratic *model = fold->model;
    for (int kind = 0; kind < KINDS; kind++)
        fdiv_prior_update(&at->priors[kind]);
    fdiv_descent_refresh(&at->descent);
    for (size_t t = 0; t < model->count; t++) {
        if (full || model->terms[t].coefficient != 0)
            improve_term(fold, at, t);
        else
            (void)shrinkage(&at->priors[model->terms[t].kind], at->z_scores[t]);
        if (t % 64 == 0)
            FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

/* Fits the priors to the z-scores as they stand, which costs no pass over the rows. */
static void refit_priors(progress *at, const quadratic *model)
{
    for (int iteration = 0; iteration < 6; iteration++) {
        for (int kind = 0; kind < KINDS; kind++)
            fdiv_prior_update(&at->priors[kind]);
        for (size_t t = 0; t < model->count; t++)
            (void)shrinkage(&at->priors[model->terms[t].kind], at->z_scores[t]);
    }
}

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    enum { most_updates = 500 };
    progress *at = fold->state;
    quadratic *model = fold->model;
    if (round == 1) {
        if (fold->layout->inputs > most_paired && fold->layout->numbers.count > 1)
            FDIV_TRY(find_products(job, fold));
        add_products(fold->layout, at, model);
    }
    FDIV_TRY(sweep(job, fold, at, true));
    refit_priors(at, model);
    for (size_t s = 0, updates = 0; s < 3 + round && updates < most_updates; s++) {
        FDIV_TRY(sweep(job, fold, at, false));
        for (size_t t = 0; t < model->count; t++)
            updates += model->terms[t].coefficient != 0;
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const quadratic *model = fitted;
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(layout->isa);
    for (size_t i = 0; i < rows.count; i++)
        out[i] += model->constant;
    for (const term *it = model->terms; it < model->terms + model->count; it++) {
        const float *a = fdiv_feature(rows, it->a), *b = fdiv_feature(rows, it->b);
        if (it->coefficient != 0 && it->kind == LINEAR)
            kernels->add_multiple(out, it->coefficient, a, rows.count);
        else if (it->coefficient != 0)
            kernels->add_product(out, it->coefficient, a, b, rows.count);
    }
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    quadratic *model = fitted;
    fdiv_code_parameters(codec, &model->constant, 1);
    size_t count = 0; /* most terms stay at 0, and are left out */
    for (size_t t = 0; t < model->count; t++)
        count += model->terms[t].coefficient != 0;
    fdiv_code_size(codec, &count, 0, most_terms(layout), "the number of terms");
    if (codec->in)
        model->count = count;
    for (term *it = model->terms; it < model->terms + model->count; it++) {
        if (!codec->in && it->coefficient == 0)
            continue;
        FDIV_CODE(codec, it->kind);
        FDIV_CODE(codec, it->a);
        FDIV_CODE(codec, it->b);
        fdiv_code_parameters(codec, &it->coefficient, 1);
        fdiv_codec_require(codec, it->kind < KINDS && fdiv_max(it->a, it->b) < layout->inputs,
                           "a term's features");
    }
}

const fdiv_model_type fdiv_quadratic_model = {
    8, sizeof(progress), model_size, .start = start, .learn = learn, .score = score, .code = code};
