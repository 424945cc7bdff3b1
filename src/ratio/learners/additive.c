/* A generalised additive model, by backfitting on an offset: logit = offset + sum_j g_j(x_j). For a
 * number, g_j is a penalised linear spline. For a large category, or the combination of a few, it
 * is a random effect for each label. Empirical Bayes chooses each penalty, and may leave g_j at 0.
 */
#include "ratio/learners/learner.h"

enum { knots_per_deviation = 8, knots = 2 * FDIV_SCORE_LIMIT * knots_per_deviation + 2 };

/* The prior's variance for a curve's second differences, and for a label's effect. */
static const double curve_variances[FDIV_PRIOR_VARIANCES] = {0,    1e-5, 8e-5, 6e-4,
                                                             5e-3, 0.04, 0.3,  2.5};
static const double label_variances[FDIV_PRIOR_VARIANCES] = {0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10};

/* A model is a curve for each number and summary, then the effects of each column's labels. */
typedef struct {
    float heights[knots];
    bool is_used;
} curve;

/* A symmetric matrix with two bands on either side: band[b][k] is at row k and column k - b. */
typedef struct {
    double band[3][knots];
} banded;

typedef struct {
    fdiv_mixture_prior curve_prior, label_prior;
    banded prior; /* its precision at a variance of 1 */
    double prior_log_determinant;
} progress;

static size_t curve_count(const fdiv_layout *layout)
{
    return layout->inputs - layout->indicators.count;
}

static size_t feature_of(const fdiv_layout *layout, size_t c)
{
    return c < layout->numbers.count ? c : c + layout->indicators.count;
}

static size_t model_size(const fdiv_layout *layout)
{
    size_t size = curve_count(layout) * sizeof(curve);
    for (size_t c = 0; c < layout->codes.count; c++)
        size += layout->code_limits[c] * sizeof(float);
    return size;
}

/* The knot below x, and how far x is towards the next. */
static inline int locate(float x, float *share)
{
    float place = (x + FDIV_SCORE_LIMIT) * knots_per_deviation;
    int knot = (int)place;
    *share = place - (float)knot;
    return knot;
}

static void add_curve(const float *heights, const float *x, size_t count, float *out)
{
    for (size_t i = 0; i < count; i++) {
        float share = 0;
        int k = locate(x[i], &share);
        out[i] += heights[k] + share * (heights[k + 1] - heights[k]);
    }
}

/* The prior is that of a stationary second-order autoregression along the knots, with a double
 * root. */
static void add_prior(banded *matrix)
{
    const double root = FDIV_TUNED(additive_correlation), filter[] = {1, -2 * root, root * root};
    const double stationary = pow(1 - root * root, 3) / (1 + root * root);
    const double next = 2 * root / (1 + root * root), fresh = stationary / (1 - next * next);
    for (size_t k = 2; k < knots; k++)
        for (size_t i = 0; i < 3; i++)
            for (size_t j = i; j < 3; j++)
                matrix->band[j - i][k - i] += filter[i] * filter[j];
    matrix->band[0][0] += fresh;
    matrix->band[0][1] += fresh;
    matrix->band[1][1] -= next * fresh;
}

/* Replaces x by the solution of A y = x, and gives x'y - ln det A. The matrix is spoilt. */
static double solve(banded *matrix, double *x)
{
    double *pivot = matrix->band[0], *near = matrix->band[1], *far = matrix->band[2];
    double fit = 0, product = 1;
    for (size_t k = 0; k < knots; k++) {
        if (k >= 2) {
            near[k] -= far[k] * near[k - 1];
            pivot[k] -= far[k] * far[k] / pivot[k - 2];
            far[k] /= pivot[k - 2];
            x[k] -= far[k] * x[k - 2];
        }
        if (k >= 1) {
            pivot[k] -= near[k] * near[k] / pivot[k - 1];
            near[k] /= pivot[k - 1];
            x[k] -= near[k] * x[k - 1];
        }
        fit += x[k] * x[k] / pivot[k];
        product *= pivot[k];
        if (k % 16 == 0) {
            fit -= log(product);
            product = 1;
        }
    }
    for (size_t k = knots; k-- > 0;)
        x[k] = x[k] / pivot[k] - (k + 1 < knots ? near[k + 1] * x[k + 1] : 0) -
               (k + 2 < knots ? far[k + 2] * x[k + 2] : 0);
    return fit - log(product);
}

/* The Newton system for a curve's heights, as if the curve were not yet in the logits. */
static void gather(const fdiv_logistic *fit, const float *x, const curve *old, banded *curvature,
                   double *slopes)
{
    typedef float quad __attribute__((vector_size(16)));
    quad weights[knots] = {0}, residuals[knots] = {0};
    for (size_t i = 0; i < fit->count; i++) {
        float share = 0;
        int k = locate(x[i], &share);
        quad powers = {1, share, share * share, 0};
        weights[k] += fit->weight[i] * powers;
        residuals[k] += fit->residual[i] * powers;
    }
    double *diagonal = curvature->band[0], *beside = curvature->band[1];
    for (size_t k = 0; k + 1 < knots; k++) {
        double upper = weights[k][2] + 1e-9, both = weights[k][1] - upper;
        double lower = fmax(weights[k][0] - 2 * both - upper, both * both / upper); /* if rounded */
        diagonal[k] += lower;
        diagonal[k + 1] += upper;
        beside[k + 1] = both;
        slopes[k] += residuals[k][0] - residuals[k][1] + lower * old->heights[k] +
                     both * old->heights[k + 1];
        slopes[k + 1] += residuals[k][1] + both * old->heights[k] + upper * old->heights[k + 1];
    }
}

static const double longest_step = 2;

/* Under each variance of the prior: the curve's heights, and its log Bayes factor against 0. */
static void fit_curve(const fdiv_fold *fold, const float *x, const curve *it, double (*fits)[knots],
                      double *posterior)
{
    const progress *at = fold->state;
    banded curvature = {0};
    double slopes[knots] = {0};
    posterior[0] = 0;
    gather(&fold->fit, x, it, &curvature, slopes);
    for (size_t s = 1; s < FDIV_PRIOR_VARIANCES; s++) {
        banded system;
        const double precision = 1 / curve_variances[s];
        for (size_t b = 0; b < 3; b++)
            for (size_t k = 0; k < knots; k++)
                system.band[b][k] = curvature.band[b][k] + precision * at->prior.band[b][k];
        memcpy(fits[s], slopes, sizeof slopes);
        posterior[s] = (solve(&system, fits[s]) + at->prior_log_determinant -
                        knots * log(curve_variances[s])) /
                       2;
    }
}

/* True if the logits changed. */
static bool improve_curve(const fdiv_fold *fold, const float *x, curve *it)
{
    progress *at = fold->state;
    double fits[FDIV_PRIOR_VARIANCES][knots], posterior[FDIV_PRIOR_VARIANCES];
    fit_curve(fold, x, it, fits, posterior);
    fdiv_prior_posterior(&at->curve_prior, posterior);
    if (!it->is_used && 1 - posterior[0] < FDIV_TUNED(additive_least_posterior))
        return false;
    float steps[knots];
    for (size_t k = 0; k < knots; k++) {
        double height = 0;
        for (size_t s = 1; s < FDIV_PRIOR_VARIANCES; s++)
            height += posterior[s] * fits[s][k];
        steps[k] = (float)fdiv_clamp(height - it->heights[k], -longest_step, longest_step);
        it->heights[k] += steps[k];
    }
    add_curve(steps, x, fold->fit.count, fold->fit.logits);
    it->is_used = true;
    return true;
}

static void add_labels(const float *effects, const float *codes, size_t count, float *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] += effects[(int)codes[i]];
}

static fdiv_status improve_labels(fdiv_job *job, const fdiv_fold *fold, const float *codes,
                                  size_t labels, float *effects)
{
    progress *at = fold->state;
    fdiv_arena mark = job->arena;
    float *slopes = FDIV_NEW(job, float, 2 * labels);
    float *weights = slopes + labels, *steps = slopes;
    for (size_t i = 0; i < fold->fit.count; i++) {
        int code = (int)codes[i];
        slopes[code] += fold->fit.residual[i] + fold->fit.weight[i] * effects[code];
        weights[code] += fold->fit.weight[i];
    }
    for (size_t code = 0; code < labels; code++) {
        if (weights[code] == 0)
            continue;
        double effect = slopes[code] * fdiv_prior_shrinkage(&at->label_prior, label_variances,
                                                            slopes[code], weights[code]);
        steps[code] = (float)fdiv_clamp(effect - effects[code], -longest_step, longest_step);
        effects[code] += steps[code];
    }
    add_labels(steps, codes, fold->fit.count, fold->fit.logits);
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, 0);
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    (void)job;
    progress *at = fold->state;
    add_prior(&at->prior);
    banded prior = at->prior;
    at->prior_log_determinant = -solve(&prior, (double[knots]){0});
    at->curve_prior.responsibilities[0] = (double)curve_count(fold->layout) / 2;
    return FDIV_OK;
}

static const float *input_of(const fdiv_fold *fold, size_t c)
{
    return fdiv_feature(fold->rows, feature_of(fold->layout, c));
}

static fdiv_status sweep_curves(fdiv_job *job, const fdiv_fold *fold, bool adds_curves)
{
    progress *at = fold->state;
    curve *curves = fold->model;
    fdiv_prior_update(&at->curve_prior);
    for (size_t c = 0; c < curve_count(fold->layout); c++) {
        if ((adds_curves || curves[c].is_used) &&
            improve_curve(fold, input_of(fold, c), &curves[c]))
            fdiv_learning_kernels_for(job->isa)->refresh(&fold->fit);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status sweep_labels(fdiv_job *job, const fdiv_fold *fold)
{
    const fdiv_layout *layout = fold->layout;
    progress *at = fold->state;
    float *effects = (float *)((curve *)fold->model + curve_count(layout));
    fdiv_prior_update(&at->label_prior);
    for (size_t c = 0; c < layout->codes.count; effects += layout->code_limits[c++]) {
        const float *codes = fdiv_feature(fold->rows, layout->codes.first + c);
        FDIV_TRY(improve_labels(job, fold, codes, layout->code_limits[c], effects));
        fdiv_learning_kernels_for(job->isa)->refresh(&fold->fit);
    }
    return FDIV_OK;
}

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    if (round == 0)
        fdiv_learning_kernels_for(job->isa)->refresh(&fold->fit);
    FDIV_TRY(sweep_curves(job, fold, true));
    return sweep_labels(job, fold);
}

/* Forward selection: a round adds the one curve with the most evidence, and refits those in use, so
 * columns that only resemble the one that matters stay out. Labels wait until no curve is added. */
static fdiv_status learn_sparsely(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    size_t count = curve_count(fold->layout);
    curve *curves = fold->model, *best = NULL;
    double most = FDIV_TUNED(curves_least_evidence) + log((double)count + 1);
    if (round == 0)
        fdiv_learning_kernels_for(job->isa)->refresh(&fold->fit);
    for (size_t c = 0; c < count; c++) {
        double fits[FDIV_PRIOR_VARIANCES][knots], evidence[FDIV_PRIOR_VARIANCES] = {0};
        if (!curves[c].is_used)
            fit_curve(fold, input_of(fold, c), &curves[c], fits, evidence);
        for (size_t s = 1; s < FDIV_PRIOR_VARIANCES; s++)
            if (evidence[s] > most) {
                most = evidence[s];
                best = &curves[c];
            }
        FDIV_TRY(fdiv_advance(job, 0));
    }
    if (best)
        best->is_used = true;
    for (int sweep = 0; sweep < 3; sweep++) {
        FDIV_TRY(sweep_curves(job, fold, false));
        if (!best)
            FDIV_TRY(sweep_labels(job, fold));
    }
    return FDIV_OK;
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const curve *curves = fitted;
    for (size_t c = 0; c < curve_count(layout); c++)
        if (curves[c].is_used)
            add_curve(curves[c].heights, fdiv_feature(rows, feature_of(layout, c)), rows.count,
                      out);
    const float *effects = (const float *)(curves + curve_count(layout));
    for (size_t c = 0; c < layout->codes.count; effects += layout->code_limits[c++])
        add_labels(effects, fdiv_feature(rows, layout->codes.first + c), rows.count, out);
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    curve *curves = fitted;
    for (size_t c = 0; c < curve_count(layout); c++) {
        fdiv_code_flag(codec, &curves[c].is_used);
        fdiv_code_parameters(codec, curves[c].heights, curves[c].is_used ? knots : 0);
    }
    float *effects = (float *)(curves + curve_count(layout));
    for (size_t c = 0; c < layout->codes.count; effects += layout->code_limits[c++])
        fdiv_code_parameters(codec, effects, layout->code_limits[c]);
}

const fdiv_model_type fdiv_additive_model = {
    12, sizeof(progress), model_size, .start = start, .learn = learn, .score = score, .code = code};
const fdiv_model_type fdiv_sparse_model = {4,
                                           sizeof(progress),
                                           model_size,
                                           .start = start,
                                           .learn = learn_sparsely,
                                           .score = score,
                                           .code = code};
