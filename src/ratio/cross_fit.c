#include "ratio/cross_fit.h"

#include "base/parallel.h"

const fdiv_learner *const fdiv_learners[FDIV_LEARNERS] = {
    &fdiv_gaussian_learner,           &fdiv_quadratic_learner,     &fdiv_additive_learner,
    &fdiv_correcting_network_learner, &fdiv_fresh_network_learner, &fdiv_mixture_learner,
    &fdiv_raw_mixture_learner,        &fdiv_trees_learner};

static void score_tile(size_t learner, const void *model, const fdiv_layout *layout, fdiv_isa isa,
                       fdiv_tile rows, float *out)
{
    const float limit = 40;
    memset(out, 0, rows.count * sizeof *out);
    if (model)
        fdiv_learners[learner]->score(model, layout, isa, rows, out);
    for (size_t i = 0; i < rows.count; i++)
        out[i] = out[i] < -limit ? -limit : out[i] > limit ? limit : out[i];
}

fdiv_status fdiv_model_score(fdiv_job *job, size_t learner, const void *model,
                             const fdiv_layout *layout, fdiv_tile rows, float *out)
{
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        score_tile(learner, model, layout, job->isa, fdiv_tile_from(rows, first), out + first);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

void fdiv_panel_odds(const fdiv_panel *panel, size_t member, const fdiv_layout *layout,
                     fdiv_isa isa, fdiv_tile rows, float *odds)
{
    float scores[FDIV_LEARNERS][FDIV_TILE];
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (panel->stack.weights[l] > 0)
            score_tile(l, panel->models[member][l], layout, isa, rows, scores[l]);
    fdiv_stack_apply(&panel->stack, isa,
                     (fdiv_tile){scores[0], FDIV_TILE, FDIV_LEARNERS, rows.count}, odds);
}

fdiv_tile fdiv_school_scores(const fdiv_school *school, size_t learners, size_t first, size_t end)
{
    const fdiv_design *design = &school->design;
    return (fdiv_tile){school->scores + design->starts[first], design->rows.pitch, learners,
                       design->starts[end] - design->starts[first]};
}

void fdiv_panel_restack(const fdiv_job *job, const fdiv_school *school, const fdiv_panel *panel,
                        size_t learners, fdiv_stack *stack)
{
    fdiv_stack_fit(job->isa, fdiv_school_scores(school, learners, panel->first, panel->end),
                   school->design.side + school->design.starts[panel->first], stack);
}

void fdiv_panel_start(const fdiv_job *job, const fdiv_school *school, fdiv_panel *panel)
{
    double counts[FDIV_SIDES] = {1e-9, 1e-9};
    for (size_t part = panel->first; part < panel->end; part++)
        for (int side = 0; side < FDIV_SIDES; side++)
            counts[side] += school->design.counts[part][side];
    panel->prior_odds = fdiv_clamp(log(counts[FDIV_P] / counts[FDIV_Q]), -12, 12);
    panel->stack = (fdiv_stack){.intercept = panel->prior_odds};
    memset(school->scores, 0, FDIV_LEARNERS * school->design.rows.pitch * sizeof(float));
    fdiv_panel_restack(job, school, panel, 0, &panel->stack);
    panel->blind_loss = panel->stack.loss;
}

double fdiv_panel_least_gain(const fdiv_school *school, const fdiv_panel *panel, double loss)
{
    const size_t *starts = school->design.starts;
    double rows = (double)(starts[panel->end] - starts[panel->first]);
    const double noise = 0.3, share = 1e-3, small_js = 0.025;
    return noise + share * (panel->blind_loss - loss + small_js * rows);
}

/* One learner's training, for all members in step. */
typedef struct {
    fdiv_school *school;
    const fdiv_panel *panel;
    size_t learner, round;
    struct pupil {
        fdiv_lesson lesson;
        void *state;
        float *odds;
        fdiv_span held;
    } pupils[FDIV_FOLDS];
} course;

/* A member with no rows of one side to learn from gets no model. */
static fdiv_status enrol(fdiv_job *job, course *at, size_t member)
{
    const fdiv_design *design = &at->school->design;
    const fdiv_learner *learner = fdiv_learners[at->learner];
    size_t held = at->panel->first + member * at->panel->held, held_end = held + at->panel->held;
    size_t end = held_end == at->panel->end ? held : at->panel->end;
    struct pupil *it = &at->pupils[member];
    fdiv_lesson *lesson = &it->lesson;
    it->held = (fdiv_span){design->starts[held], design->starts[held_end] - design->starts[held]};
    uint64_t stream = (at->panel->members + member) * FDIV_LEARNERS + at->learner;
    *lesson = (fdiv_lesson){.layout = at->school->layout,
                            .rows = design->rows,
                            .prepared = at->school->prepared[at->learner],
                            .random = fdiv_random_stream(job->seed, "learner", stream)};
    lesson->rows.count = design->starts[end];
    float *side = FDIV_NEW(job, float, lesson->rows.count);
    if (!(lesson->side = side) ||
        !(lesson->odds = it->odds = FDIV_NEW(job, float, lesson->rows.count)))
        return FDIV_NO_MEMORY;
    for (size_t part = 0; part < end; part++) {
        if (part >= held && part < held_end)
            continue;
        size_t first = design->starts[part];
        memcpy(side + first, design->side + first,
               (design->starts[part + 1] - first) * sizeof *side);
        lesson->counts[FDIV_P] += design->counts[part][FDIV_P];
        lesson->counts[FDIV_Q] += design->counts[part][FDIV_Q];
    }
    if (lesson->counts[FDIV_P] == 0 || lesson->counts[FDIV_Q] == 0)
        return FDIV_OK;
    if (!(lesson->model = fdiv_allocate(job, 1, learner->model_size(lesson->layout))))
        return FDIV_NO_MEMORY;
    return learner->start(job, lesson, &it->state);
}

/* A correcting learner starts from its own member's odds. Those of other members, though held out,
 * would carry news of this member's held-out rows. */
static fdiv_status set_odds(fdiv_job *job, const course *at, size_t member)
{
    const struct pupil *it = &at->pupils[member];
    fdiv_tile rows = it->lesson.rows;
    if (!fdiv_learners[at->learner]->corrects) {
        float prior = (float)log(it->lesson.counts[FDIV_P] / it->lesson.counts[FDIV_Q]);
        for (size_t i = 0; i < rows.count; i++)
            it->odds[i] = prior;
        return FDIV_OK;
    }
    for (size_t first = 0; first < rows.count; first += FDIV_TILE) {
        fdiv_panel_odds(at->panel, member, it->lesson.layout, job->isa, fdiv_tile_from(rows, first),
                        it->odds + first);
        FDIV_TRY(fdiv_advance(job, 0));
    }
    return FDIV_OK;
}

static fdiv_status score_held(fdiv_job *job, const course *at, size_t member, const void *model)
{
    fdiv_span held = at->pupils[member].held;
    fdiv_tile rows = at->school->design.rows;
    return fdiv_model_score(job, at->learner, model, at->school->layout,
                            (fdiv_tile){rows.at + held.first, rows.pitch, rows.width, held.count},
                            at->school->scores + at->learner * rows.pitch + held.first);
}

static fdiv_status take_round(fdiv_job *job, void *context, size_t member)
{
    course *at = context;
    struct pupil *it = &at->pupils[member];
    if (!it->lesson.model)
        return FDIV_OK;
    if (at->round == 0)
        FDIV_TRY(set_odds(job, at, member));
    FDIV_TRY(fdiv_learners[at->learner]->learn(job, &it->lesson, it->state, at->round));
    return score_held(job, at, member, it->lesson.model);
}

/* Keeps the models and scores of the present round. */
static void keep(const course *at, fdiv_panel *panel, float *best_scores)
{
    size_t pitch = at->school->design.rows.pitch;
    size_t size = fdiv_learners[at->learner]->model_size(at->school->layout);
    memcpy(best_scores, at->school->scores + at->learner * pitch, pitch * sizeof(float));
    for (size_t member = 0; member < panel->members; member++)
        if (at->pupils[member].lesson.model)
            memcpy(panel->models[member][at->learner], at->pupils[member].lesson.model, size);
        else
            panel->models[member][at->learner] = NULL;
}

static fdiv_status run_rounds(fdiv_job *job, course *at, fdiv_panel *panel, float *best_scores,
                              fdiv_stack *best)
{
    const fdiv_learner *learner = fdiv_learners[at->learner];
    fdiv_tile rows = at->school->design.rows;
    size_t workers = fdiv_workers(job, panel->members, 50 * (double)(rows.count * rows.width));
    double to_beat =
        panel->stack.loss - fdiv_panel_least_gain(at->school, panel, panel->stack.loss);
    fdiv_stack latest = panel->stack;
    for (size_t idle = 0; at->round < learner->rounds && idle < learner->patience; at->round++) {
        FDIV_TRY(fdiv_parallel(job, workers, panel->members, take_round, at));
        fdiv_panel_restack(job, at->school, panel, at->learner + 1, &latest);
        if (at->round == 0 || latest.loss < best->loss) {
            *best = latest;
            keep(at, panel, best_scores);
        }
        idle = latest.loss < to_beat ? 0 : idle + 1;
        to_beat =
            idle ? to_beat : latest.loss - fdiv_panel_least_gain(at->school, panel, latest.loss);
    }
    return FDIV_OK;
}

fdiv_status fdiv_panel_train(fdiv_job *job, fdiv_school *school, size_t learner, fdiv_panel *panel)
{

    size_t pitch = school->design.rows.pitch;
    fdiv_arena mark = job->arena;
    course at = {.school = school, .panel = panel, .learner = learner};
    float *best_scores = FDIV_NEW(job, float, pitch);
    if (!best_scores)
        return FDIV_NO_MEMORY;
    for (size_t member = 0; member < panel->members; member++)
        FDIV_TRY(enrol(job, &at, member));
    fdiv_stack best = panel->stack;
    FDIV_TRY(run_rounds(job, &at, panel, best_scores, &best));
    /* The best of many rounds gains a little by chance. */
    bool is_flexible = fdiv_learners[learner]->is_flexible;
    double gain = panel->stack.loss - best.loss - (is_flexible ? 3.5 : 0.7);
    if (gain > 0) {
        panel->gains[is_flexible] += gain;
        panel->stack = best;
        memcpy(school->scores + learner * pitch, best_scores, pitch * sizeof(float));
    } else {
        memset(school->scores + learner * pitch, 0, pitch * sizeof(float));
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
