/* The local learner: clusters are found in the pooled rows, and each side then moves its own copy
 * of them, a little further in every round. The score is the log ratio of the two densities. */
#include "ratio/learners/clusters.h"
#include "ratio/learners/learner.h"

static const double pulls[] = {400, 100, 30, 10, 4, 2, 2, 2, 2, 2};

typedef struct {
    fdiv_span view;
    fdiv_clusters side[FDIV_SIDES];
} mixture;

static fdiv_span tamed_view(const fdiv_layout *layout)
{
    const size_t most_components = 12;
    if (layout->numbers.count <= FDIV_MOST_DIMENSIONS)
        return layout->numbers;
    return (fdiv_span){layout->principal.first, fdiv_min(layout->principal.count, most_components)};
}

static size_t tamed_size(const fdiv_layout *layout)
{
    return tamed_view(layout).count > 1 ? sizeof(mixture) : 0;
}

static size_t raw_size(const fdiv_layout *layout)
{
    return layout->raw.count > 1 ? sizeof(mixture) : 0;
}

static fdiv_status prepare(fdiv_job *job, const fdiv_lesson *lesson, fdiv_span view,
                           const void **prepared)
{
    mixture *pooled = FDIV_NEW(job, mixture, 1);
    if (!(*prepared = pooled))
        return FDIV_NO_MEMORY;
    pooled->view = view;
    fdiv_tile rows = fdiv_tile_span(lesson->rows, view);
    size_t enough = (size_t)fdiv_clamp((double)rows.count / 4, 4096, 16384);
    rows.count = fdiv_min(rows.count, fdiv_round_up(enough, FDIV_MAX_LANES));
    FDIV_TRY(fdiv_clusters_find(job, rows, lesson->side, &pooled->side[FDIV_P]));
    pooled->side[FDIV_Q] = pooled->side[FDIV_P];
    return FDIV_OK;
}

static fdiv_status prepare_tamed(fdiv_job *job, const fdiv_lesson *lesson, const void **prepared)
{
    return prepare(job, lesson, tamed_view(lesson->layout), prepared);
}

static fdiv_status prepare_raw(fdiv_job *job, const fdiv_lesson *lesson, const void **prepared)
{
    return prepare(job, lesson, lesson->layout->raw, prepared);
}

static fdiv_status start(fdiv_job *job, const fdiv_lesson *lesson, void **state)
{
    (void)job;
    *state = NULL;
    *(mixture *)lesson->model = *(const mixture *)lesson->prepared;
    return FDIV_OK;
}

static fdiv_status adapt_side(fdiv_job *job, const fdiv_lesson *lesson, int side, double pull)
{
    const size_t most_rows = 1 << 16;
    const mixture *pooled = lesson->prepared;
    mixture *model = lesson->model;
    fdiv_tile rows = fdiv_tile_span(lesson->rows, model->view);
    size_t count = fdiv_min((size_t)lesson->counts[side], most_rows);
    size_t pitch = fdiv_round_up(count, FDIV_MAX_LANES);
    fdiv_arena mark = job->arena;
    float *own = FDIV_NEW(job, float, (rows.width + 1) * pitch);
    if (!own)
        return FDIV_NO_MEMORY;
    float *present = own + rows.width * pitch, sign = side == FDIV_P ? 1 : -1;
    for (size_t f = 0; f < rows.width; f++)
        for (size_t i = 0, taken = 0; taken < count; i++) {
            own[f * pitch + taken] = fdiv_feature(rows, f)[i];
            taken += lesson->side[i] == sign;
        }
    for (size_t i = 0; i < count; i++)
        present[i] = 1;
    FDIV_TRY(fdiv_clusters_adapt(job, (fdiv_tile){own, pitch, rows.width, pitch}, present,
                                 &pooled->side[side], pull, &model->side[side]));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static fdiv_status learn(fdiv_job *job, fdiv_lesson *lesson, void *state, size_t round)
{
    (void)state;
    FDIV_TRY(adapt_side(job, lesson, FDIV_P, pulls[round]));
    return adapt_side(job, lesson, FDIV_Q, pulls[round]);
}

static void score(const void *fitted, const fdiv_layout *layout, fdiv_isa isa, fdiv_tile rows,
                  float *out)
{
    (void)layout;
    const mixture *model = fitted;
    float in_p[FDIV_TILE], in_q[FDIV_TILE];
    rows = fdiv_tile_span(rows, model->view);
    fdiv_clusters_log_density(&model->side[FDIV_P], isa, rows, in_p);
    fdiv_clusters_log_density(&model->side[FDIV_Q], isa, rows, in_q);
    for (size_t i = 0; i < rows.count; i++)
        out[i] += in_p[i] - in_q[i];
}

#define MIXTURE_LEARNER(label, size, preparation)                                                  \
    {                                                                                              \
        .name = (label), .rounds = FDIV_COUNT(pulls), .patience = 2, .is_flexible = true,          \
        .model_size = (size), .prepare = (preparation), .start = start, .learn = learn,            \
        .score = score                                                                             \
    }

const fdiv_learner fdiv_mixture_learner = MIXTURE_LEARNER("mixture", tamed_size, prepare_tamed);
const fdiv_learner fdiv_raw_mixture_learner = MIXTURE_LEARNER("raw mixture", raw_size, prepare_raw);
