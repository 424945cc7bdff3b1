#include "ratio/ensemble.h"

#include "base/parallel.h"

static fdiv_status make_models(fdiv_job *job, const fdiv_layout *layout, fdiv_panel *panel)
{
    for (size_t l = 0; l < FDIV_LEARNERS; l++) {
        size_t size = fdiv_learners[l]->model_size(layout);
        for (size_t member = 0; size > 0 && member < panel->members; member++)
            if (!(panel->models[member][l] = fdiv_allocate(job, 1, size)))
                return FDIV_NO_MEMORY;
    }
    return FDIV_OK;
}

static fdiv_status prepare(fdiv_job *job, fdiv_school *school, size_t learner)
{
    fdiv_lesson open = {
        .layout = school->layout, .rows = school->design.rows, .side = school->design.side};
    open.rows.count = school->design.starts[FDIV_SEALED];
    if (!fdiv_learners[learner]->prepare)
        return FDIV_OK;
    return fdiv_learners[learner]->prepare(job, &open, &school->prepared[learner]);
}

/* Writes the stack's log ratios, on the design's parts from `first` on, to the pair's rows. */
static void hand_out(fdiv_isa isa, const fdiv_school *school, const fdiv_stack *stack,
                     double prior_odds, size_t first, float *of_row)
{
    const fdiv_design *design = &school->design;
    fdiv_tile scores = fdiv_school_scores(school, FDIV_LEARNERS, 0, FDIV_PARTS);
    for (size_t start = design->starts[first]; start < scores.count; start += FDIV_TILE) {
        fdiv_tile tile = fdiv_tile_from(scores, start);
        float odds[FDIV_TILE];
        fdiv_stack_apply(stack, isa, tile, odds);
        for (size_t i = 0; i < tile.count; i++)
            if (design->side[start + i] != 0)
                of_row[design->source[start + i]] = odds[i] - (float)prior_odds;
    }
}

/* Scores the rows that the pilot did not learn from, and stacks its learners anew on all of them.
 */
static fdiv_status review_pilot(fdiv_job *job, fdiv_school *school, const fdiv_panel *pilot,
                                fdiv_panel *half)
{
    size_t first = school->design.starts[FDIV_TUNING];
    fdiv_tile rows = school->design.rows;
    rows.at += first;
    rows.count -= first;
    *half = *pilot;
    half->end = FDIV_PARTS;
    fdiv_panel_start(job, school, half);
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        FDIV_TRY(fdiv_model_score(job, l, pilot->models[0][l], school->layout, rows,
                                  school->scores + l * rows.pitch + first));
    fdiv_panel_restack(job, school, half, FDIV_LEARNERS, &half->stack);
    return FDIV_OK;
}

/* From the last to the first, drops each flexible learner that the rest can do without. On few rows
 * the pilot is no guide, and all learners are quick. */
static void choose_learners(const fdiv_job *job, const fdiv_school *school, fdiv_panel half,
                            bool *is_chosen)
{
    const size_t few_rows = 2500;
    for (size_t l = FDIV_LEARNERS; l-- > 0;) {
        is_chosen[l] = !fdiv_learners[l]->is_flexible || school->design.rows.count < few_rows;
        if (is_chosen[l])
            continue;
        fdiv_stack without = half.stack;
        without.is_barred[l] = true;
        without.weights[l] = 0;
        fdiv_panel_restack(job, school, &half, FDIV_LEARNERS, &without);
        is_chosen[l] = without.loss - half.stack.loss >
                       3 * fdiv_panel_least_gain(school, &half, half.stack.loss);
        if (!is_chosen[l])
            half.stack = without;
    }
}

static fdiv_status train(fdiv_job *job, fdiv_school *school, fdiv_ensemble *ensemble,
                         fdiv_held_out *held_out)
{
    fdiv_panel *pilot = &ensemble->pilot, *folds = &ensemble->folds, half;
    bool is_chosen[FDIV_LEARNERS];
    fdiv_stage(job, "trying learners", FDIV_LEARNERS);
    fdiv_panel_start(job, school, pilot);
    for (size_t l = 0; l < FDIV_LEARNERS; l++) {
        if (pilot->models[0][l]) {
            FDIV_TRY(prepare(job, school, l));
            FDIV_TRY(fdiv_panel_train(job, school, l, pilot));
        }
        FDIV_TRY(fdiv_advance(job, 1));
    }
    FDIV_TRY(review_pilot(job, school, pilot, &half));
    choose_learners(job, school, half, is_chosen);
    hand_out(job->isa, school, &pilot->stack, pilot->prior_odds, FDIV_TUNING, held_out->of_pilot);
    hand_out(job->isa, school, &half.stack, half.prior_odds, FDIV_TUNING, held_out->of_half);

    fdiv_stage(job, "learning the density ratio", FDIV_LEARNERS);
    fdiv_panel_start(job, school, folds);
    for (size_t l = 0; l < FDIV_LEARNERS; l++) {
        if (folds->models[0][l] && is_chosen[l])
            FDIV_TRY(fdiv_panel_train(job, school, l, folds));
        FDIV_TRY(fdiv_advance(job, 1));
    }
    hand_out(job->isa, school, &folds->stack, folds->prior_odds, 0, held_out->of_folds);
    return FDIV_OK;
}

/* ---- Rows outside the design ---------------------------------------------------------------- */

enum { rows_a_task = 32 * FDIV_TILE };

typedef struct {
    const fdiv_ensemble *ensemble;
    const fdiv_table *table;
    const uint8_t *part_of_row;
    float *of_folds, *of_pilot;
    double *out;
} scoring;

static fdiv_tile map_tile(const scoring *at, fdiv_rows rows, float *room)
{
    const fdiv_features *features = &at->ensemble->features;
    fdiv_features_compute(features, at->table, rows, room, FDIV_TILE);
    return (fdiv_tile){room, FDIV_TILE, features->layout.count,
                       fdiv_round_up(rows.count, FDIV_MAX_LANES)};
}

/* The rows are all of one part. */
static void score_picks(const scoring *at, fdiv_isa isa, fdiv_rows rows, size_t part, float *room)
{
    const fdiv_ensemble *ensemble = at->ensemble;
    fdiv_tile tile = map_tile(at, rows, room);
    float odds[FDIV_TILE];
    fdiv_panel_odds(&ensemble->folds, part / 2, &ensemble->features.layout, isa, tile, odds);
    for (size_t i = 0; i < rows.count; i++)
        at->of_folds[rows.picks[i]] = odds[i] - (float)ensemble->folds.prior_odds;
    if (part < FDIV_TUNING)
        return;
    fdiv_panel_odds(&ensemble->pilot, 0, &ensemble->features.layout, isa, tile, odds);
    for (size_t i = 0; i < rows.count; i++)
        at->of_pilot[rows.picks[i]] = odds[i] - (float)ensemble->pilot.prior_odds;
}

static fdiv_status score_unscored(fdiv_job *job, void *context, size_t index)
{
    const scoring *at = context;
    float *room =
        fdiv_allocate(job, at->ensemble->features.layout.count, FDIV_TILE * sizeof(float));
    if (!room)
        return FDIV_NO_MEMORY;
    uint32_t picks[FDIV_PARTS][FDIV_TILE];
    size_t counts[FDIV_PARTS] = {0}, first = index * rows_a_task;
    size_t end = fdiv_min(first + rows_a_task, at->table->rows);
    for (size_t row = first; row < end; row++) {
        size_t part = at->part_of_row[row];
        picks[part][counts[part]] = (uint32_t)row;
        if ((counts[part] += isnan(at->of_folds[row]) != 0) == FDIV_TILE) {
            score_picks(at, job->isa, (fdiv_rows){picks[part], 0, FDIV_TILE}, part, room);
            counts[part] = 0;
            FDIV_TRY(fdiv_advance(job, 0));
        }
    }
    for (size_t part = 0; part < FDIV_PARTS; part++)
        if (counts[part] > 0)
            score_picks(at, job->isa, (fdiv_rows){picks[part], 0, counts[part]}, part, room);
    return fdiv_advance(job, end - first);
}

static fdiv_status score_new(fdiv_job *job, void *context, size_t index)
{
    const scoring *at = context;
    const fdiv_panel *folds = &at->ensemble->folds;
    const fdiv_layout *layout = &at->ensemble->features.layout;
    float *room = fdiv_allocate(job, layout->count, FDIV_TILE * sizeof(float)), odds[FDIV_TILE];
    if (!room)
        return FDIV_NO_MEMORY;
    size_t end = fdiv_min((index + 1) * rows_a_task, at->table->rows);
    for (size_t first = index * rows_a_task; first < end; first += FDIV_TILE) {
        fdiv_rows rows = {NULL, first, fdiv_min(end - first, FDIV_TILE)};
        fdiv_tile tile = map_tile(at, rows, room);
        memset(at->out + first, 0, rows.count * sizeof *at->out);
        for (size_t member = 0; member < folds->members; member++) {
            fdiv_panel_odds(folds, member, layout, job->isa, tile, odds);
            for (size_t i = 0; i < rows.count; i++)
                at->out[first + i] += (odds[i] - folds->prior_odds) / (double)folds->members;
        }
        FDIV_TRY(fdiv_advance(job, rows.count));
    }
    return FDIV_OK;
}

static fdiv_status score_table(fdiv_job *job, fdiv_task *task, scoring *at)
{
    size_t tasks = fdiv_pieces(at->table->rows, rows_a_task);
    fdiv_stage(job, "scoring rows", at->table->rows);
    return fdiv_parallel(job, fdiv_workers(job, tasks, 100 * (double)at->table->rows), tasks, task,
                         at);
}

fdiv_status fdiv_ensemble_score(fdiv_job *job, const fdiv_ensemble *ensemble,
                                const fdiv_table *table, double *out)
{
    return score_table(job, score_new,
                       &(scoring){.ensemble = ensemble, .table = table, .out = out});
}

fdiv_status fdiv_ensemble_fit(fdiv_job *job, const fdiv_plan *plan, fdiv_ensemble *ensemble,
                              fdiv_held_out *held_out)
{
    const fdiv_table *sides = plan->pair->side;
    size_t rows = sides[FDIV_P].rows + sides[FDIV_Q].rows;
    *ensemble = (fdiv_ensemble){
        .pilot = {.members = 1, .first = FDIV_TUNING, .held = 1, .end = FDIV_SEALED},
        .folds = {.members = FDIV_FOLDS, .first = 0, .held = 2, .end = FDIV_PARTS}};
    fdiv_school school = {.layout = &ensemble->features.layout};
    float *scores = FDIV_NEW(job, float, 3 * rows);
    if (!scores)
        return FDIV_NO_MEMORY;
    for (size_t i = 0; i < 3 * rows; i++)
        scores[i] = NAN;
    *held_out = (fdiv_held_out){scores, scores + rows, scores + 2 * rows};
    FDIV_TRY(fdiv_plan_features(job, plan, &ensemble->features));
    FDIV_TRY(make_models(job, school.layout, &ensemble->pilot));
    FDIV_TRY(make_models(job, school.layout, &ensemble->folds));

    fdiv_arena mark = job->arena;
    FDIV_TRY(fdiv_design_build(job, plan, &ensemble->features, &school.design));
    if (!(school.scores =
              fdiv_allocate(job, FDIV_LEARNERS, school.design.rows.pitch * sizeof(float))))
        return FDIV_NO_MEMORY;
    FDIV_TRY(train(job, &school, ensemble, held_out));
    fdiv_arena_rewind(&job->arena, mark);

    for (size_t side = 0, first = 0; side < FDIV_SIDES; first += sides[side++].rows)
        FDIV_TRY(
            score_table(job, score_unscored,
                        &(scoring){ensemble, &sides[side], plan->part_of_row + first,
                                   held_out->of_folds + first, held_out->of_pilot + first, NULL}));
    return FDIV_OK;
}
