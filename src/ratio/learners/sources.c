/* Projection pursuit: an additive model of a few independent components. A difference of shape
 * along a direction that no column, mean or covariance marks is all but hidden from the other
 * learners, and FastICA on one side's rows finds it. One more input sums the components' contrasts,
 * which shows a change of shape that is too weak in each. */
#include "features/unmixing.h"
#include "ratio/learners/learner.h"

enum { most_numbers = 64, most_sources = 12, most_rows = 2048, iterations = 12 };

/* An additive model follows this: of the sources, and then of their total contrast. */
typedef struct {
    size_t count;
    float signs[most_sources]; /* of P's contrast less Q's */
    float centres[most_sources];
    float axes[most_sources][most_numbers]; /* source k is axes[k] . numbers - centres[k] */
} sources;

typedef struct {
    fdiv_layout layout;
    fdiv_fold additive; /* the same fold, with the sources for features */
    float *projected;
    double z_scores[most_sources]; /* of the sides' difference in each source's contrast */
} progress;

static fdiv_layout layout_of(size_t count, fdiv_isa isa)
{
    return (fdiv_layout){.numbers = {0, count}, .inputs = count, .count = count, .isa = isa};
}

static size_t model_size(const fdiv_layout *layout)
{
    fdiv_layout widest = layout_of(most_sources + 1, layout->isa);
    bool suits = layout->numbers.count > 1 && layout->numbers.count <= most_numbers;
    return suits ? sizeof(sources) + fdiv_additive_model.model_size(&widest) : 0;
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    progress *at = fold->state;
    at->layout = layout_of(most_sources + 1, job->isa);
    at->projected = FDIV_ALLOCATE(job, fold->rows.count, sizeof(float[most_sources + 1]));
    at->additive = (fdiv_fold){.layout = &at->layout,
                               .rows = {at->projected, fold->rows.count, 0, fold->rows.count},
                               .fit = fold->fit,
                               .model = (sources *)fold->model + 1,
                               .state = FDIV_ALLOCATE(job, 1, fdiv_additive_model.state_size)};
    return fdiv_additive_model.start(job, &at->additive);
}

static void limit_scores(float *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        x[i] = (float)fdiv_clamp(x[i], -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT);
}

static void project(fdiv_isa isa, const float *axis, float centre, fdiv_tile numbers, float *out)
{
    for (size_t i = 0; i < numbers.count; i++)
        out[i] = -centre;
    for (size_t j = 0; j < numbers.width; j++)
        fdiv_learning_kernels_for(isa)->add_multiple(out, axis[j], fdiv_feature(numbers, j),
                                                     numbers.count);
    limit_scores(out, numbers.count);
}

/* The inputs of the additive model, `numbers.count` apart. Each source s adds sqrt(1 + s^2) to the
 * total contrast, less the part that its regression on s^2 explains in normal rows. */
static void find_inputs(fdiv_isa isa, const sources *model, fdiv_tile numbers, float *out)
{
    const float intercept = 1.072F, slope = 0.282F;
    const float scale = 5 / sqrtf((float)fdiv_max(model->count, 1));
    size_t count = numbers.count;
    float *total = memset(out + model->count * count, 0, count * sizeof *out);
    for (size_t k = 0; k < model->count; k++, out += count) {
        const float factor = scale * model->signs[k];
        project(isa, model->axes[k], model->centres[k], numbers, out);
        for (size_t i = 0; i < count; i++)
            total[i] += factor * (sqrtf(1 + out[i] * out[i]) - intercept - slope * out[i] * out[i]);
    }
    limit_scores(total, count);
}

/* ---- Finding the sources -------------------------------------------------------------------- */

/* FastICA's contrast: the mean of sqrt(1 + s^2), for the standardised projection s. */
static double contrast(fdiv_isa isa, const fdiv_side_rows *own, const float *axis, float centre)
{
    const fdiv_learning_kernels *kernels = fdiv_learning_kernels_for(isa);
    size_t count = own->rows.count;
    float s[most_rows], total = (float)own->total;
    project(isa, axis, centre, fdiv_latent_tile(own->rows), s);
    float mean = kernels->dot(own->weights, s, count) / total;
    for (size_t i = 0; i < count; i++)
        s[i] = (s[i] - mean) * (s[i] - mean);
    float variance = kernels->dot(own->weights, s, count) / total + 1e-12F;
    for (size_t i = 0; i < count; i++)
        s[i] = sqrtf(1 + s[i] / variance);
    return kernels->dot(own->weights, s, count) / total;
}

/* In a full model it replaces the weakest source, if it is stronger. */
static void offer(fdiv_fold *fold, const float axis[most_numbers], float centre, double z)
{
    progress *at = fold->state;
    sources *model = fold->model;
    size_t place = model->count < most_sources ? model->count++ : 0;
    for (size_t k = 0; k < model->count; k++)
        place = at->z_scores[k] < at->z_scores[place] ? k : place;
    if (fabs(z) <= at->z_scores[place])
        return;
    at->z_scores[place] = fabs(z);
    model->signs[place] = z > 0 ? 1 : -1;
    model->centres[place] = centre;
    memcpy(model->axes[place], axis, sizeof model->axes[place]);
}

/* Those of one side's independent components along which the sides differ in shape. */
static fdiv_status add_sources(fdiv_job *job, fdiv_fold *fold, const fdiv_side_rows *rows, int side)
{
    const double deviation = 0.0752; /* of the contrast of n normal rows, times sqrt(n) */
    fdiv_latent own = rows[side].rows, copy;
    fdiv_unmixing unmixing;
    if (rows[side].total < FDIV_TUNED(sources_rows_a_column) * (double)own.width)
        return FDIV_OK;
    FDIV_TRY(fdiv_latent_new(job, own.width, own.count, &copy));
    memcpy(copy.at, own.at, own.width * own.count * sizeof *own.at);
    FDIV_TRY(fdiv_unmixing_find(job, copy, rows[side].weights, iterations, &unmixing));
    double error = deviation * sqrt(1 / rows[FDIV_P].total + 1 / rows[FDIV_Q].total);
    double by_chance = FDIV_TUNED(sources_z_of_search) * sqrt((double)own.width);
    for (size_t k = 0; unmixing.matrix && k < own.width; k++) {
        const double *row = unmixing.matrix + k * own.width;
        float axis[most_numbers] = {0}, centre = (float)fdiv_dot(row, unmixing.mean, own.width);
        for (size_t j = 0; j < own.width; j++)
            axis[j] = (float)row[j];
        double gap = contrast(job->isa, &rows[FDIV_P], axis, centre) -
                     contrast(job->isa, &rows[FDIV_Q], axis, centre);
        if (fabs(gap) > by_chance * error)
            offer(fold, axis, centre, gap / error);
    }
    return FDIV_OK;
}

static fdiv_status find_sources(fdiv_job *job, fdiv_fold *fold)
{
    progress *at = fold->state;
    const sources *model = fold->model;
    fdiv_side_rows rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_gather_side(job, fold, fold->layout->numbers, side, most_rows, &rows[side]));
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(add_sources(job, fold, rows, side));
    at->layout = layout_of(model->count + 1, job->isa);
    find_inputs(job->isa, model, fdiv_tile_span(fold->rows, fold->layout->numbers), at->projected);
    return FDIV_OK;
}

/* ---- The learner ---------------------------------------------------------------------------- */

static fdiv_status learn(fdiv_job *job, fdiv_fold *fold, size_t round)
{
    progress *at = fold->state;
    if (round == 0)
        FDIV_TRY(find_sources(job, fold));
    return fdiv_additive_model.learn(job, &at->additive, round);
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    const sources *model = fitted;
    fdiv_layout inner = layout_of(model->count + 1, layout->isa);
    float inputs[(most_sources + 1) * FDIV_TILE];
    find_inputs(layout->isa, model, fdiv_tile_span(rows, layout->numbers), inputs);
    fdiv_additive_model.score(model + 1, &inner,
                              (fdiv_tile){inputs, rows.count, inner.count, rows.count}, out);
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    sources *model = fitted;
    fdiv_code_size(codec, &model->count, 0, most_sources, "the number of sources");
    fdiv_code_parameters(codec, model->centres, model->count);
    for (size_t k = 0; k < model->count; k++)
        fdiv_code_parameters(codec, model->axes[k], layout->numbers.count);
    bool has_total = codec->version > 2;
    fdiv_code_parameters(codec, model->signs, has_total ? model->count : 0);
    fdiv_layout inner = layout_of(model->count + has_total, layout->isa);
    fdiv_additive_model.code(codec, model + 1, &inner);
}

const fdiv_model_type fdiv_sources_model = {
    8, sizeof(progress), model_size, .start = start, .learn = learn, .score = score, .code = code};
