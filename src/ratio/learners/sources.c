/* Projection pursuit: an additive model of a few independent components. A difference of shape
 * along a direction that no column, mean or covariance marks is all but hidden from the other
 * learners, and FastICA on one side's rows finds it. */
#include "features/unmixing.h"
#include "ratio/learners/learner.h"

enum { most_numbers = 64, most_sources = 12, most_rows = 2048, iterations = 12 };

/* An additive model of the sources follows this. */
typedef struct {
    size_t count;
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
    fdiv_layout widest = layout_of(most_sources, layout->isa);
    bool suits = layout->numbers.count > 1 && layout->numbers.count <= most_numbers;
    return suits ? sizeof(sources) + fdiv_additive_model.model_size(&widest) : 0;
}

static fdiv_status start(fdiv_job *job, fdiv_fold *fold)
{
    progress *at = fold->state;
    at->layout = layout_of(most_sources, job->isa);
    at->projected = FDIV_ALLOCATE(job, fold->rows.count, sizeof(float[most_sources]));
    at->additive = (fdiv_fold){.layout = &at->layout,
                               .rows = {at->projected, fold->rows.count, 0, fold->rows.count},
                               .fit = fold->fit,
                               .model = (sources *)fold->model + 1,
                               .state = FDIV_ALLOCATE(job, 1, fdiv_additive_model.state_size)};
    return fdiv_additive_model.start(job, &at->additive);
}

static void project(fdiv_isa isa, const float *axis, float centre, fdiv_tile numbers, float *out)
{
    for (size_t i = 0; i < numbers.count; i++)
        out[i] = -centre;
    for (size_t j = 0; j < numbers.width; j++)
        fdiv_learning_kernels_for(isa)->add_multiple(out, axis[j], fdiv_feature(numbers, j),
                                                     numbers.count);
    for (size_t i = 0; i < numbers.count; i++)
        out[i] = (float)fdiv_clamp(out[i], -FDIV_SCORE_LIMIT, FDIV_SCORE_LIMIT);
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
    if (z <= at->z_scores[place])
        return;
    at->z_scores[place] = z;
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
    double by_chance =
        FDIV_TUNED(sources_least_z) + FDIV_TUNED(sources_z_of_search) * sqrt((double)own.width);
    for (size_t k = 0; unmixing.matrix && k < own.width; k++) {
        const double *row = unmixing.matrix + k * own.width;
        float axis[most_numbers] = {0}, centre = (float)fdiv_dot(row, unmixing.mean, own.width);
        for (size_t j = 0; j < own.width; j++)
            axis[j] = (float)row[j];
        double gap = fabs(contrast(job->isa, &rows[FDIV_P], axis, centre) -
                          contrast(job->isa, &rows[FDIV_Q], axis, centre));
        if (gap > by_chance * error)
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
    at->layout = layout_of(model->count, job->isa);
    for (size_t k = 0; k < model->count; k++)
        project(job->isa, model->axes[k], model->centres[k],
                fdiv_tile_span(fold->rows, fold->layout->numbers),
                at->projected + k * fold->rows.count);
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
    fdiv_layout inner = layout_of(model->count, layout->isa);
    float projected[most_sources][FDIV_TILE];
    for (size_t k = 0; k < model->count; k++)
        project(layout->isa, model->axes[k], model->centres[k],
                fdiv_tile_span(rows, layout->numbers), projected[k]);
    fdiv_additive_model.score(model + 1, &inner,
                              (fdiv_tile){projected[0], FDIV_TILE, model->count, rows.count}, out);
}

static void code(fdiv_codec *codec, void *fitted, const fdiv_layout *layout)
{
    sources *model = fitted;
    fdiv_code_size(codec, &model->count, 0, most_sources, "the number of sources");
    fdiv_code_parameters(codec, model->centres, model->count);
    for (size_t k = 0; k < model->count; k++)
        fdiv_code_parameters(codec, model->axes[k], layout->numbers.count);
    fdiv_layout inner = layout_of(model->count, layout->isa);
    fdiv_additive_model.code(codec, model + 1, &inner);
}

const fdiv_model_type fdiv_sources_model = {
    8, sizeof(progress), model_size, .start = start, .learn = learn, .score = score, .code = code};
