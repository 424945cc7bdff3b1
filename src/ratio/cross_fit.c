#include "ratio/cross_fit.h"

#include "base/algebra.h"
#include "base/parallel.h"

static void score_tile(size_t learner, const void *model, const fdiv_layout *layout, fdiv_tile rows,
                       float *out)
{
    const float limit = 40;
    memset(out, 0, rows.count * sizeof *out);
    if (model)
        fdiv_learners[learner].type->score(model, layout, rows, out);
    for (size_t i = 0; i < rows.count; i++)
        out[i] = out[i] < -limit ? -limit : out[i] > limit ? limit : out[i];
}

fdiv_status fdiv_score_subfolds(fdiv_job *job, const fdiv_training *training, size_t learner,
                                const void *model, size_t first, size_t end)
{
    fdiv_tile rows = training->set.rows;
    rows.count = training->set.starts[end];
    for (size_t row = training->set.starts[first]; row < rows.count; row += FDIV_TILE) {
        score_tile(learner, model, training->set.layout, fdiv_tile_from(rows, row),
                   training->scores + learner * rows.pitch + row);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

void fdiv_fold_logits(const fdiv_cross_fit *fit, size_t fold, const fdiv_layout *layout,
                      fdiv_tile rows, float *logits)
{
    float scores[FDIV_LEARNERS][FDIV_TILE];
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (fit->stack.weights[l] > 0)
            score_tile(l, fit->models[fold][l], layout, rows, scores[l]);
    fdiv_stack_apply(&fit->stack, layout->isa,
                     (fdiv_tile){scores[0], FDIV_TILE, FDIV_LEARNERS, rows.count}, logits);
}

void fdiv_restack(const fdiv_job *job, const fdiv_training *training, const fdiv_cross_fit *fit,
                  fdiv_stack *stack)
{
    const fdiv_training_set *set = &training->set;
    size_t first = set->starts[fit->first], count = set->starts[fit->end] - first;
    fdiv_stack_fit(job->isa,
                   (fdiv_tile){training->scores + first, set->rows.pitch, FDIV_LEARNERS, count},
                   set->side + first, stack);
}

void fdiv_cross_fit_start(const fdiv_job *job, const fdiv_training *training, fdiv_cross_fit *fit)
{
    double counts[FDIV_SIDES] = {1e-9, 1e-9};
    for (size_t subfold = fit->first; subfold < fit->end; subfold++)
        for (int side = 0; side < FDIV_SIDES; side++)
            counts[side] += training->set.counts[subfold][side];
    fit->prior_logit = fdiv_clamp(log(counts[FDIV_P] / counts[FDIV_Q]), -12, 12);
    fit->stack = (fdiv_stack){.intercept = fit->prior_logit};
    fdiv_restack(job, training, fit, &fit->stack);
    fit->null_loss = fit->stack.loss;
}

double fdiv_least_gain(const fdiv_training *training, const fdiv_cross_fit *fit, double loss)
{
    double rows = (double)(training->set.starts[fit->end] - training->set.starts[fit->first]);
    return FDIV_TUNED(least_gain_nats) +
           FDIV_TUNED(least_gain_share) *
               (fit->null_loss - loss +
                FDIV_TUNED(least_gain_js) * rows * training->set.mean_weight);
}

/* One learner's rounds, which all folds take in step. */
typedef struct {
    const fdiv_training *training;
    fdiv_cross_fit *fit;
    size_t learner, round;
    fdiv_fold folds[FDIV_FOLDS];
    float *best_scores;
} rounds;

/* A fold with no rows of one side to learn from gets no model. */
static fdiv_status start_fold(fdiv_job *job, rounds *at, size_t k)
{
    const fdiv_training_set *set = &at->training->set;
    const fdiv_model_type *type = fdiv_learners[at->learner].type;
    size_t held = at->fit->first + k * at->fit->span, held_end = held + at->fit->span;
    size_t end = held_end == at->fit->end ? held : at->fit->end, count = set->starts[end];
    float *side = FDIV_NEW(job, float, 4 * count);
    fdiv_fold *fold = &at->folds[k];
    *fold = (fdiv_fold){.layout = set->layout,
                        .rows = {set->rows.at, set->rows.pitch, set->rows.width, count},
                        .binned = set->binned,
                        .indicators = set->indicators,
                        .fit = {count, side, side + count, side + 2 * count, side + 3 * count},
                        .prepared = at->training->prepared[at->learner],
                        .random = fdiv_random_stream(job->seed, fdiv_learners[at->learner].name,
                                                     at->fit->folds + k)};
    for (size_t subfold = 0; subfold < end; subfold++) {
        if (subfold >= held && subfold < held_end)
            continue;
        size_t first = set->starts[subfold];
        memcpy(side + first, set->side + first, (set->starts[subfold + 1] - first) * sizeof *side);
        fold->counts[FDIV_P] += set->counts[subfold][FDIV_P];
        fold->counts[FDIV_Q] += set->counts[subfold][FDIV_Q];
    }
    if (fold->counts[FDIV_P] == 0 || fold->counts[FDIV_Q] == 0)
        return FDIV_OK;
    fold->model = FDIV_ALLOCATE(job, 1, type->model_size(set->layout));
    fold->state = FDIV_ALLOCATE(job, 1, type->state_size);
    return type->start ? type->start(job, fold) : FDIV_OK;
}

/* The offset comes from the fold's own models. The other folds' scores, though held out, come from
 * models that have seen this fold's held-out rows. */
static fdiv_status set_offset(fdiv_job *job, const rounds *at, size_t k)
{
    const fdiv_fold *fold = &at->folds[k];
    if (!fdiv_learners[at->learner].uses_offset) {
        float prior = (float)log(fold->counts[FDIV_P] / fold->counts[FDIV_Q]);
        for (size_t i = 0; i < fold->rows.count; i++)
            fold->fit.logits[i] = prior;
        return FDIV_OK;
    }
    for (size_t first = 0; first < fold->rows.count; first += FDIV_TILE) {
        fdiv_fold_logits(at->fit, k, fold->layout, fdiv_tile_from(fold->rows, first),
                         fold->fit.logits + first);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status take_round(fdiv_job *job, void *context, size_t k)
{
    rounds *at = context;
    fdiv_fold *fold = &at->folds[k];
    if (!fold->model)
        return FDIV_OK;
    if (at->round == 0)
        FDIV_TRY(set_offset(job, at, k));
    FDIV_TRY(fdiv_learners[at->learner].type->learn(job, fold, at->round));
    size_t held = at->fit->first + k * at->fit->span;
    return fdiv_score_subfolds(job, at->training, at->learner, fold->model, held,
                               held + at->fit->span);
}

/* Keeps the models and scores of the present round. */
static void keep(const rounds *at)
{
    size_t pitch = at->training->set.rows.pitch;
    size_t size = fdiv_learners[at->learner].type->model_size(at->training->set.layout);
    memcpy(at->best_scores, at->training->scores + at->learner * pitch, pitch * sizeof(float));
    for (size_t k = 0; k < at->fit->folds; k++)
        if (at->folds[k].model)
            memcpy(at->fit->models[k][at->learner], at->folds[k].model, size);
        else
            at->fit->models[k][at->learner] = NULL;
}

static fdiv_status run_rounds(fdiv_job *job, rounds *at)
{
    const fdiv_learner *learner = &fdiv_learners[at->learner];
    fdiv_tile rows = at->training->set.rows;
    size_t workers = fdiv_workers(job, at->fit->folds, 50 * (double)(rows.count * rows.width));
    fdiv_stack latest = at->fit->stack;
    latest.is_used[at->learner] = true;
    double to_beat = 0, best = 0;
    for (size_t idle = 0; at->round < learner->type->rounds && idle < learner->patience;
         at->round++) {
        if (idle == 0)
            to_beat = latest.loss - fdiv_least_gain(at->training, at->fit, latest.loss);
        FDIV_TRY(fdiv_parallel(job, workers, at->fit->folds, take_round, at));
        fdiv_restack(job, at->training, at->fit, &latest);
        if (at->round == 0 || latest.loss < best) {
            best = latest.loss;
            keep(at);
        }
        idle = latest.loss < to_beat ? 0 : idle + 1;
    }
    return FDIV_OK;
}

fdiv_status fdiv_cross_fit_train(fdiv_job *job, const fdiv_training *training, size_t learner,
                                 fdiv_cross_fit *fit)
{
    size_t pitch = training->set.rows.pitch;
    fdiv_arena mark = job->arena;
    rounds at = {training, fit, learner, .best_scores = FDIV_NEW(job, float, pitch)};
    memset(training->scores + learner * pitch, 0, pitch * sizeof(float));
    for (size_t k = 0; k < fit->folds; k++)
        FDIV_TRY(start_fold(job, &at, k));
    FDIV_TRY(run_rounds(job, &at));
    memcpy(training->scores + learner * pitch, at.best_scores, pitch * sizeof(float));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

/* A stack, and the same with one more learner. */
typedef struct {
    const fdiv_training *training;
    const fdiv_cross_fit *fit;
    fdiv_stack with;
} admission;

/* Each held-out row's share of the gain from one stack to the next, to first order. */
static void find_row_gains(fdiv_isa isa, const admission *at, size_t first, size_t end,
                           float *gains)
{
    const fdiv_training_set *set = &at->training->set;
    fdiv_tile scores = {at->training->scores, set->rows.pitch, FDIV_LEARNERS, end};
    for (; first < end; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(scores, first);
        float before[FDIV_TILE], after[FDIV_TILE], weight[FDIV_TILE];
        fdiv_stack_apply(&at->fit->stack, isa, tile, before);
        fdiv_stack_apply(&at->with, isa, tile, after);
        fdiv_learning_kernels_for(isa)->refresh(
            &(fdiv_logistic){tile.count, set->side + first, after, gains + first, weight});
        for (size_t i = 0; i < tile.count; i++)
            gains[first + i] *= after[i] - before[i];
    }
}

/* The design effect of a learner's gain: its cluster-robust variance over that of as many
 * independent rows as are effective. A learner that knows only the levels of some clusters, or a
 * few heavy rows, gains so many times more by chance. */
static fdiv_status measure_design_effect(fdiv_job *job, const admission *at, double *design_effect)
{
    const fdiv_training_set *set = &at->training->set;
    const fdiv_units *units = &set->subfolds.pair->units;
    size_t first = set->starts[at->fit->first], end = set->starts[at->fit->end];
    float *gains = FDIV_NEW(job, float, end);
    find_row_gains(job->isa, at, first, end, gains);
    bool by_row = fdiv_rows_are_independent(units);
    size_t count = by_row ? end : units->count, rows_of_p = units->side[FDIV_P].rows;
    double *sums = FDIV_NEW(job, double, count), of_rows = 1e-300;
    double totals[FDIV_SIDES] = {0}, rows[FDIV_SIDES] = {0};
    for (size_t i = first; i < end; i++) {
        totals[set->side[i] < 0] += gains[i];
        rows[set->side[i] < 0] += fabsf(set->side[i]);
    }
    for (size_t i = first; i < end; i++) {
        if (set->side[i] == 0)
            continue;
        int side = set->side[i] < 0;
        double weight = fabsf(set->side[i]),
               centred = gains[i] - weight * totals[side] / rows[side];
        size_t row = set->source[i] - (side == FDIV_Q ? rows_of_p : 0);
        sums[by_row ? i : fdiv_unit_of(&units->side[side], row)] += centred;
        of_rows += centred * centred / weight;
    }
    *design_effect =
        fdiv_clamp(fdiv_dot(sums, sums, count) / of_rows, 1, set->subfolds.most_design_effect);
    return FDIV_OK;
}

fdiv_status fdiv_cross_fit_admit(fdiv_job *job, const fdiv_training *training, size_t learner,
                                 fdiv_cross_fit *fit)
{
    fdiv_arena mark = job->arena;
    admission at = {training, fit, fit->stack};
    at.with.is_used[learner] = true;
    fdiv_restack(job, training, fit, &at.with);
    /* The best of many rounds gains a little by chance. */
    bool is_flexible = fdiv_learners[learner].is_flexible;
    double design_effect = 1;
    double chance = is_flexible || fdiv_learners[learner].is_selective
                        ? FDIV_TUNED(chance_gain_flexible)
                        : FDIV_TUNED(chance_gain_simple);
    if (fit->stack.loss - at.with.loss > chance && training->set.subfolds.most_design_effect > 1)
        FDIV_TRY(measure_design_effect(job, &at, &design_effect));
    at.with.excess_noise[learner] = design_effect - 1;
    if (design_effect > 1)
        fdiv_restack(job, training, fit, &at.with);
    double gain = fit->stack.loss - at.with.loss;
    if (gain > chance * design_effect) {
        fit->gains[is_flexible] += gain - chance * design_effect;
        fit->stack = at.with;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
