#include "ratio/ensemble.h"

#include "base/parallel.h"

/* Writes the stacked log ratios of the training set's rows, from the first held-out subfold on. */
static void write_scores(fdiv_isa isa, const fdiv_training *training, const fdiv_cross_fit *fit,
                         float *of_row)
{
    const fdiv_training_set *set = &training->set;
    fdiv_tile scores = {training->scores, set->rows.pitch, FDIV_LEARNERS, set->rows.count};
    for (size_t first = set->starts[fit->first]; first < scores.count; first += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(scores, first);
        float logits[FDIV_TILE];
        fdiv_stack_apply(&fit->stack, isa, tile, logits);
        for (size_t i = 0; i < tile.count; i++)
            if (set->side[first + i] != 0)
                of_row[set->source[first + i]] = logits[i] - (float)fit->prior_logit;
    }
}

/* Takes a learner out of the pilot's stack, unless the rest cannot do without it. */
static bool is_needed(const fdiv_job *job, const fdiv_training *training, size_t learner,
                      fdiv_cross_fit *fit)
{
    fdiv_stack without = fit->stack;
    without.is_used[learner] = false;
    if (without.weights[learner] > 0)
        fdiv_restack(job, training, fit, &without);
    if (without.loss - fit->stack.loss >
        FDIV_TUNED(pilot_keep_gain) * fdiv_least_gain(training, fit, fit->stack.loss))
        return true;
    fit->stack = without;
    return false;
}

/* Backward elimination, with the quick, selective learners last. Where the sides differ little,
 * only flexible learners may go, since twice the rows may show the others more. The learners that
 * extrapolate stay where the sides overlap little, and where few inputs make them quick. On few
 * rows the pilot is no guide, and all learners are quick. */
static void choose_learners(const fdiv_job *job, const fdiv_training *training, fdiv_cross_fit fit,
                            bool *is_chosen)
{
    bool few_rows = (double)training->set.rows.count < FDIV_TUNED(pilot_fewest_rows);
    double gain = fit.null_loss - fit.stack.loss;
    bool is_clear = gain > FDIV_TUNED(pilot_clear_gain) * training->set.subfolds.unit_size;
    bool any_may_go = gain < FDIV_TUNED(pilot_overlap_share) * fit.null_loss &&
                      (double)training->set.layout->inputs > FDIV_TUNED(pilot_few_inputs);
    for (int is_last = 0; is_last < 2; is_last++)
        for (size_t l = FDIV_LEARNERS; l-- > 0;) {
            const fdiv_learner *it = &fdiv_learners[l];
            bool may_go = it->is_flexible || (is_clear && (any_may_go || it->is_selective));
            if (it->is_selective == is_last)
                is_chosen[l] = few_rows || !may_go || is_needed(job, training, l, &fit);
        }
    bool is_intricate = false; /* the ratio has no simple form */
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        is_intricate |= is_chosen[l] && fdiv_learners[l].is_flexible;
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        is_chosen[l] |= is_intricate && fdiv_learners[l].needs_rows;
}

typedef struct {
    const fdiv_training *training;
    fdiv_cross_fit *pilot;
    size_t first; /* learner of the tier */
} trial;

/* Also scores the holdout, which only the choice of learners reads. */
static fdiv_status try_learner(fdiv_job *job, void *context, size_t index)
{
    const trial *at = context;
    size_t l = at->first + index;
    const fdiv_model_type *type = fdiv_learners[l].type;
    if (at->pilot->models[0][l] && type->prepare)
        FDIV_TRY(type->prepare(job, &at->training->set, at->training->prepared[l]));
    if (at->pilot->models[0][l])
        FDIV_TRY(fdiv_cross_fit_train(job, at->training, l, at->pilot));
    FDIV_TRY(fdiv_score_subfolds(job, at->training, l, at->pilot->models[0][l], FDIV_HOLDOUT,
                                 FDIV_SUBFOLDS));
    return fdiv_advance(job, 1);
}

static fdiv_status fit_pilot(fdiv_job *job, fdiv_training *training, fdiv_cross_fit *pilot,
                             const fdiv_held_out *held_out, bool *is_chosen)
{
    fdiv_stage(job, "trying learners", FDIV_LEARNERS);
    fdiv_cross_fit_start(job, training, pilot);
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (fdiv_learners[l].type->prepare)
            training->prepared[l] =
                FDIV_ALLOCATE(job, 1, fdiv_learners[l].type->model_size(training->set.layout));
    double nanoseconds = 50 * (double)(training->set.rows.count * training->set.rows.width);
    for (size_t first = 0, end = 0; first < FDIV_LEARNERS; first = end) {
        while (end < FDIV_LEARNERS && fdiv_learners[end].tier == fdiv_learners[first].tier)
            end++;
        FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, end - first, nanoseconds), end - first,
                               try_learner, &(trial){training, pilot, first}));
        for (size_t l = first; l < end; l++)
            if (pilot->models[0][l])
                FDIV_TRY(fdiv_cross_fit_admit(job, training, l, pilot));
    }
    fdiv_cross_fit restacked = *pilot;
    restacked.end = FDIV_SUBFOLDS;
    fdiv_cross_fit_start(job, training, &restacked);
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        restacked.stack.is_used[l] = pilot->models[0][l];
    fdiv_restack(job, training, &restacked, &restacked.stack);
    choose_learners(job, training, restacked, is_chosen);
    write_scores(job->isa, training, pilot, held_out->pilot);
    return FDIV_OK;
}

static double jackknife_variance(const fdiv_training_set *set, const fdiv_cross_fit *fit)
{
    enum { tiles = 8 };
    double total = 0, information = 1e-9;
    size_t step = fdiv_round_up(fdiv_max(set->rows.count / tiles, FDIV_TILE), FDIV_MAX_LANES);
    for (size_t first = 0; first < set->rows.count; first += step) {
        fdiv_tile tile = fdiv_tile_from(set->rows, first);
        float logits[FDIV_FOLDS][FDIV_TILE];
        for (size_t k = 0; k < FDIV_FOLDS; k++)
            fdiv_fold_logits(fit, k, set->layout, tile, logits[k]);
        for (size_t i = 0; i < tile.count; i++) {
            double mean = 0, squares = 0;
            for (size_t k = 0; k < FDIV_FOLDS; k++)
                mean += logits[k][i] / FDIV_FOLDS;
            for (size_t k = 0; k < FDIV_FOLDS; k++)
                squares += fdiv_square(logits[k][i] - mean);
            double weight = fabsf(set->side[first + i]) / (2 + 2 * cosh(mean));
            total += weight * squares;
            information += weight;
        }
    }
    return total / information;
}

static fdiv_status train(fdiv_job *job, fdiv_subfolds subfolds, fdiv_ensemble *ensemble,
                         const fdiv_held_out *held_out)
{
    fdiv_training training = {0};
    bool is_chosen[FDIV_LEARNERS];
    FDIV_TRY(fdiv_training_set_build(job, subfolds, &ensemble->features, &training.set));
    training.scores = FDIV_ALLOCATE(job, training.set.rows.pitch, sizeof(float[FDIV_LEARNERS]));
    FDIV_TRY(fdiv_measure_moments(job, &training.set, &ensemble->moments));
    FDIV_TRY(fit_pilot(job, &training, &ensemble->pilot, held_out, is_chosen));
    fdiv_stage(job, "learning the density ratio", FDIV_LEARNERS);
    fdiv_cross_fit_start(job, &training, &ensemble->full);
    for (size_t l = 0; l < FDIV_LEARNERS; l++) {
        if (ensemble->full.models[0][l] && is_chosen[l]) {
            FDIV_TRY(fdiv_cross_fit_train(job, &training, l, &ensemble->full));
            FDIV_TRY(fdiv_cross_fit_admit(job, &training, l, &ensemble->full));
        }
        FDIV_TRY(fdiv_advance(job, 1));
    }
    ensemble->variance = jackknife_variance(&training.set, &ensemble->full);
    write_scores(job->isa, &training, &ensemble->full, held_out->full);
    return FDIV_OK;
}

/* ---- Rows outside the training set ---------------------------------------------------------- */

enum { rows_a_task = 32 * FDIV_TILE };

typedef struct {
    const fdiv_ensemble *ensemble;
    const fdiv_table *table;
    const uint8_t *subfold_of; /* this and the next two are for the pair's own rows */
    float *full, *pilot;
    double *out; /* for new rows */
} scoring;

/* A new row gets the folds' mean, and one of the pair's the score of the fold that holds it out. */
static void score_tile(const scoring *at, fdiv_rows rows, size_t subfold, float *workspace)
{
    const fdiv_cross_fit *full = &at->ensemble->full, *pilot = &at->ensemble->pilot;
    const fdiv_layout *layout = &at->ensemble->features.layout;
    fdiv_features_compute(&at->ensemble->features, at->table, rows, workspace, FDIV_TILE);
    fdiv_tile tile = {workspace, FDIV_TILE, layout->count,
                      fdiv_round_up(rows.count, FDIV_MAX_LANES)};
    float logits[FDIV_TILE];
    if (at->out) {
        double *out = memset(at->out + rows.first, 0, rows.count * sizeof *out);
        const double prior = full->prior_logit; /* a copy, which no store can alias */
        for (size_t k = 0; k < full->folds; k++) {
            fdiv_fold_logits(full, k, layout, tile, logits);
            for (size_t i = 0; i < rows.count; i++)
                out[i] += (logits[i] - prior) / (double)full->folds;
        }
        return;
    }
    fdiv_fold_logits(full, subfold / 2, layout, tile, logits);
    for (size_t i = 0; i < rows.count; i++)
        at->full[rows.picks[i]] = logits[i] - (float)full->prior_logit;
    if (subfold < FDIV_VALIDATION)
        return;
    fdiv_fold_logits(pilot, 0, layout, tile, logits);
    for (size_t i = 0; i < rows.count; i++)
        at->pilot[rows.picks[i]] = logits[i] - (float)pilot->prior_logit;
}

/* New rows are read in place. The pair's rows that lack a score are gathered by subfold. */
static fdiv_status score_rows(fdiv_job *job, void *context, size_t index)
{
    const scoring *at = context;
    size_t width = at->ensemble->features.layout.count;
    float *workspace = FDIV_ALLOCATE(job, width, sizeof(float[FDIV_TILE]));
    uint32_t picks[FDIV_SUBFOLDS][FDIV_TILE];
    size_t counts[FDIV_SUBFOLDS] = {0}, first = index * rows_a_task;
    size_t end = fdiv_min(first + rows_a_task, at->table->rows);
    for (size_t row = first; at->out && row < end; row += FDIV_TILE) {
        score_tile(at, (fdiv_rows){NULL, row, fdiv_min(end - row, FDIV_TILE)}, 0, workspace);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (size_t row = first; !at->out && row < end; row++) {
        size_t s = at->subfold_of[row];
        picks[s][counts[s]] = (uint32_t)row;
        if ((counts[s] += isnan(at->full[row]) != 0) == FDIV_TILE) {
            score_tile(at, (fdiv_rows){picks[s], 0, FDIV_TILE}, s, workspace);
            counts[s] = 0;
            FDIV_TRY(fdiv_advance(job, 0));
        }
    }
    for (size_t s = 0; s < FDIV_SUBFOLDS; s++)
        if (counts[s] > 0)
            score_tile(at, (fdiv_rows){picks[s], 0, counts[s]}, s, workspace);
    return fdiv_advance(job, end - first);
}

static fdiv_status score_table(fdiv_job *job, scoring at)
{
    size_t rows = at.table->rows, tasks = fdiv_pieces(rows, rows_a_task);
    fdiv_stage(job, "scoring rows", rows);
    return fdiv_parallel(job, fdiv_workers(job, tasks, 100 * (double)rows), tasks, score_rows, &at);
}

fdiv_status fdiv_ensemble_score(fdiv_job *job, const fdiv_ensemble *ensemble,
                                const fdiv_table *table, double *out)
{
    return score_table(job, (scoring){ensemble, table, .out = out});
}

fdiv_status fdiv_ensemble_fit(fdiv_job *job, fdiv_subfolds subfolds, size_t x_width,
                              fdiv_ensemble *ensemble, fdiv_held_out *held_out)
{
    const fdiv_table *sides = subfolds.pair->side;
    size_t rows = sides[FDIV_P].rows + sides[FDIV_Q].rows;
    *ensemble = (fdiv_ensemble){
        .pilot = {.folds = 1, .first = FDIV_VALIDATION, .span = 1, .end = FDIV_HOLDOUT},
        .full = {.folds = FDIV_FOLDS, .first = 0, .span = 2, .end = FDIV_SUBFOLDS}};
    float *scores = FDIV_NEW(job, float, 2 * rows);
    for (size_t i = 0; i < 2 * rows; i++)
        scores[i] = NAN;
    *held_out = (fdiv_held_out){scores, scores + rows};
    fdiv_rows sample[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        FDIV_TRY(fdiv_rows_for_features(job, subfolds, side, &sample[side]));
    FDIV_TRY(fdiv_features_fit(job, subfolds.pair, sample, x_width, subfolds.unit_size,
                               &ensemble->features));
    for (size_t l = 0; l < FDIV_LEARNERS; l++) {
        const fdiv_model_type *type = fdiv_learners[l].type;
        size_t size = type->rounds ? type->model_size(&ensemble->features.layout) : 0;
        ensemble->pilot.models[0][l] = size ? FDIV_ALLOCATE(job, 1, size) : NULL;
        for (size_t k = 0; size > 0 && k < FDIV_FOLDS; k++)
            ensemble->full.models[k][l] = FDIV_ALLOCATE(job, 1, size);
    }
    fdiv_arena mark = job->arena;
    FDIV_TRY(train(job, subfolds, ensemble, held_out));
    fdiv_arena_rewind(&job->arena, mark);
    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += sides[side++].rows)
        FDIV_TRY(
            score_table(job, (scoring){ensemble, &sides[side], subfolds.of_row + first,
                                       held_out->full + first, held_out->pilot + first, NULL}));
    return FDIV_OK;
}
