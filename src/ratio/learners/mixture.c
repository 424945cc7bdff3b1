/* Mixture discriminant analysis: the score is ln p(x) - ln q(x), for two Student mixtures. One
 * mixture is fitted to the pooled rows. Each side then adapts a copy, with the pooled one as a
 * prior that weakens in every round (MAP adaptation). */
#include "ratio/learners/learner.h"
#include "ratio/learners/student_mixture.h"

static const double prior_strengths[] = {400, 100, 30, 10, 4, 2, 2, 2, 2, 2};

/* P's mixture follows this header, and then Q's. */
typedef struct {
    fdiv_span features;
} mixtures;

static size_t size_with(size_t sides, fdiv_span features)
{
    return sizeof(mixtures) + sides * fdiv_mixture_size(features.count, FDIV_MOST_COMPONENTS);
}

static fdiv_mixture *mixture_of(const mixtures *model, int side)
{
    return (fdiv_mixture *)((char *)model + size_with((size_t)side, model->features));
}

static fdiv_span usual_features(const fdiv_layout *layout)
{
    enum { most_principal = 12 };
    if (layout->numbers.count <= FDIV_FEW_NUMBERS)
        return layout->numbers;
    return (fdiv_span){layout->principal.first, fdiv_min(layout->principal.count, most_principal)};
}

static size_t usual_size(const fdiv_layout *layout)
{
    return usual_features(layout).count > 0 ? size_with(FDIV_SIDES, usual_features(layout)) : 0;
}

static size_t raw_size(const fdiv_layout *layout)
{
    return layout->raw.count > 0 ? size_with(FDIV_SIDES, layout->raw) : 0;
}

static fdiv_status prepare(fdiv_job *job, const fdiv_training_set *set, fdiv_span features,
                           mixtures *pooled)
{
    pooled->features = features;
    fdiv_tile rows = fdiv_tile_span(set->rows, features);
    rows.count = set->starts[FDIV_HOLDOUT];
    size_t enough = (size_t)fdiv_clamp((double)rows.count / 4, 4096, 16384);
    rows.count = fdiv_min(rows.count, fdiv_round_up(enough, FDIV_MAX_LANES));
    fdiv_mixture_settings settings = fdiv_rough_mixtures();
    /* Real tables are no mixtures, and would take ever more components, at a cost in time alone. */
    double parameters = fmax(FDIV_TUNED(mixture_parameters), (double)rows.count / 4);
    size_t each = (rows.width + 1) * (rows.width + 2) / 2;
    settings.most_components = fdiv_min(settings.most_components, (size_t)parameters / each);
    FDIV_TRY(fdiv_mixture_find(job, rows, set->side, &settings, mixture_of(pooled, FDIV_P), NULL));
    fdiv_mixture_copy(mixture_of(pooled, FDIV_Q), mixture_of(pooled, FDIV_P));
    return FDIV_OK;
}

static fdiv_status prepare_usual(fdiv_job *job, const fdiv_training_set *set, void *prepared)
{
    return prepare(job, set, usual_features(set->layout), prepared);
}

static fdiv_status prepare_raw(fdiv_job *job, const fdiv_training_set *set, void *prepared)
{
    return prepare(job, set, set->layout->raw, prepared);
}

static fdiv_status adapt_side(fdiv_job *job, const fdiv_fold *fold, int side, double strength)
{
    const size_t most_rows = 1 << 16;
    const mixtures *pooled = fold->prepared;
    mixtures *model = fold->model;
    fdiv_arena mark = job->arena;
    fdiv_side_rows own;
    FDIV_TRY(fdiv_gather_side(job, fold, model->features, side, most_rows, &own));
    FDIV_TRY(fdiv_mixture_adapt(job, fdiv_latent_tile(own.rows), own.weights,
                                mixture_of(pooled, side), strength, mixture_of(model, side)));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    const mixtures *pooled = fold->prepared;
    if (round == 0)
        memcpy(fold->model, pooled, size_with(FDIV_SIDES, pooled->features));
    FDIV_TRY(adapt_side(job, fold, FDIV_P, prior_strengths[round]));
    return adapt_side(job, fold, FDIV_Q, prior_strengths[round]);
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const mixtures *model = fitted;
    float in_p[FDIV_TILE], in_q[FDIV_TILE];
    rows = fdiv_tile_span(rows, model->features);
    fdiv_mixture_log_density(mixture_of(model, FDIV_P), layout->isa, rows, in_p);
    fdiv_mixture_log_density(mixture_of(model, FDIV_Q), layout->isa, rows, in_q);
    for (size_t i = 0; i < rows.count; i++)
        out[i] += in_p[i] - in_q[i];
}

static void code(fdiv_codec *codec, mixtures *model, fdiv_span features)
{
    if (codec->in)
        model->features = features;
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_code_mixture(codec, mixture_of(model, side), features.count);
}

static void code_usual(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    code(codec, fitted, usual_features(layout));
}

static void code_raw(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    code(codec, fitted, layout->raw);
}

const fdiv_model_type fdiv_mixture_model = {FDIV_COUNT(prior_strengths),
                                            .model_size = usual_size,
                                            .prepare = prepare_usual,
                                            .learn = learn,
                                            .score = score,
                                            .code = code_usual};
const fdiv_model_type fdiv_raw_mixture_model = {FDIV_COUNT(prior_strengths),
                                                .model_size = raw_size,
                                                .prepare = prepare_raw,
                                                .learn = learn,
                                                .score = score,
                                                .code = code_raw};
