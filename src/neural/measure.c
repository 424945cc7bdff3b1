/* The objective of trained networks in double precision, with its sampling error. */
#include "neural/neural.h"

#include "base/parallel.h"

enum { MOST_STRETCHES = 32, LEAST_STRETCH = 4096 };

typedef struct {
    double rows, sum;
} total;

/* Of one stretch of a side's rows, or of a whole side. */
typedef struct {
    total groups[FDIV_SHALLOW_GROUPS];
    /* Rows whose critic says that they are all but surely P's (index FDIV_P) or Q's, and rows whose
     * critic the objective cuts off for it. */
    double sure[FDIV_SIDES], cut_off[FDIV_SIDES];
} tally;

typedef struct {
    const fdiv_neural_plan *plan;
    const fdiv_networks *trained;
    size_t stretches; /* of each side */
    tally *tallies;
} survey;

static int count_beyond(const float *g, size_t count, float sign, double limit)
{
    int beyond = 0;
    for (size_t n = 0; n < count; n++)
        beyond += sign * g[n] > sign * (float)limit;
    return beyond;
}

static void add_tile(const survey *s, int side, const uint32_t *picks, size_t count, const float *g,
                     tally *out)
{
    const double sure_log_ratio = 4;
    const fdiv_objective *objective = &s->plan->objective;
    double high = fdiv_clamp(objective->high - 1, 1, sure_log_ratio);
    double low = fdiv_clamp(objective->low + 1, -sure_log_ratio, -1);
    for (size_t n = 0; n < count; n++) {
        total *group = &out->groups[fdiv_shallow_group(s->plan->rows, side, picks[n])];
        group->rows++;
        group->sum += fdiv_objective_term(objective, side, g[n]);
    }
    out->sure[FDIV_P] += count_beyond(g, count, 1, high);
    out->sure[FDIV_Q] += count_beyond(g, count, -1, low);
    out->cut_off[FDIV_P] += count_beyond(g, count, 1, objective->high);
    out->cut_off[FDIV_Q] += count_beyond(g, count, -1, objective->low);
}

static fdiv_status survey_stretch(fdiv_job *job, void *context, size_t index)
{
    const survey *s = context;
    const fdiv_shallow_rows *rows = s->plan->rows;
    const fdiv_shallow *shape = &s->trained->class.shape;
    int side = (int)(index / s->stretches);
    size_t all = rows->pair->side[side].rows, first = index % s->stretches * all / s->stretches;
    size_t end = (index % s->stretches + 1) * all / s->stretches;
    fdiv_shallow_room room;
    FDIV_TRY(fdiv_shallow_room_new(job, shape, &room));
    for (size_t i = 0; i < s->trained->count; i++) {
        const fdiv_network *network = &s->trained->networks[i];
        bool scored[FDIV_SHALLOW_FOLDS] = {false};
        for (size_t k = 0; k < network->scored.count; k++)
            scored[(network->scored.first + k) % rows->folds] = true;
        for (size_t row = first; row < end;) {
            uint32_t picks[FDIV_TILE_ROWS];
            size_t count = 0;
            for (; row < end && count < FDIV_TILE_ROWS; row++) {
                picks[count] = (uint32_t)row;
                count += scored[fdiv_shallow_fold(rows, side, row)];
            }
            fdiv_shallow_tile tile =
                fdiv_shallow_encode(rows, side, (fdiv_rows){picks, 0, count}, room);
            const float *g = fdiv_shallow_kernels_for(job->isa)->score(shape, network->fit.weights,
                                                                       tile, room.hidden);
            add_tile(s, side, picks, count, g, &s->tallies[index]);
            FDIV_TRY(fdiv_advance(job, count));
        }
    }
    return FDIV_OK;
}

/* Gathers `count` tallies in the first, and gives the total over its groups. */
static total gather(tally *tallies, size_t count)
{
    total all = {0};
    for (const tally *other = tallies + 1; other < tallies + count; other++) {
        for (size_t g = 0; g < FDIV_SHALLOW_GROUPS; g++) {
            tallies->groups[g].rows += other->groups[g].rows;
            tallies->groups[g].sum += other->groups[g].sum;
        }
        for (int side = 0; side < FDIV_SIDES; side++) {
            tallies->sure[side] += other->sure[side];
            tallies->cut_off[side] += other->cut_off[side];
        }
    }
    for (size_t g = 0; g < FDIV_SHALLOW_GROUPS; g++)
        all = (total){all.rows + tallies->groups[g].rows, all.sum + tallies->groups[g].sum};
    return all;
}

/* Whether much of `side` lies where the other sample is too thin to tell the ratio. */
static bool outruns(const tally *own, const tally *other, int side, double rows)
{
    return own->cut_off[side] > rows / 10 ||
           (other->sure[side] == 0 && own->sure[side] >= fmax(fmin(20, rows / 2), rows / 100));
}

static fdiv_measure conclude(const survey *s)
{
    const fdiv_objective *objective = &s->plan->objective;
    tally *p = s->tallies, *q = s->tallies + s->stretches;
    total on_p = gather(p, s->stretches), on_q = gather(q, s->stretches);
    if (on_p.rows == 0 || on_q.rows == 0)
        return (fdiv_measure){.error = INFINITY, .freedom = 1};
    double gain = on_p.sum / on_p.rows, cost = on_q.sum / on_q.rows;
    double cost_scale = objective->donsker_varadhan ? fmax(1 + cost, 1e-9) : 1;
    double squares = 0, groups = 0;
    for (size_t g = 0; g < FDIV_SHALLOW_GROUPS; g++) {
        total a = p->groups[g], b = q->groups[g];
        squares += fdiv_square((a.sum - a.rows * gain) / on_p.rows -
                               (b.sum - b.rows * cost) / on_q.rows / cost_scale);
        groups += a.rows + b.rows > 0;
    }
    bool is_ratio = objective->loss.kind == FDIV_LOSS_LOGISTIC;
    return (fdiv_measure){.value = fdiv_objective_value(objective, gain, cost),
                          .error = groups > 1 ? sqrt(squares * groups / (groups - 1)) : INFINITY,
                          .freedom = fmax(groups - 1, 1),
                          .at_least = (isinf(objective->divergence->at_infinity) &&
                                       outruns(p, q, FDIV_P, on_p.rows)) ||
                                      (is_ratio && isinf(objective->divergence->at_zero) &&
                                       outruns(q, p, FDIV_Q, on_q.rows))};
}

fdiv_status fdiv_neural_measure(fdiv_job *job, const fdiv_neural_plan *plan,
                                const fdiv_networks *trained, fdiv_measure *measure)
{
    const fdiv_table *side = plan->rows->pair->side;
    size_t rows = side[FDIV_P].rows + side[FDIV_Q].rows;
    size_t stretches = fdiv_min(fdiv_pieces(rows / FDIV_SIDES, LEAST_STRETCH), MOST_STRETCHES);
    size_t tasks = FDIV_SIDES * stretches;
    fdiv_arena mark = job->arena;
    survey s = {plan, trained, stretches, FDIV_NEW(job, tally, tasks)};
    if (!s.tallies)
        return FDIV_NO_MEMORY;
    double nanoseconds = (double)rows * (20 + fdiv_shallow_nanoseconds(&trained->class.shape));
    fdiv_stage(job, "measuring", rows);
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, tasks, nanoseconds), tasks, survey_stretch, &s));
    *measure = conclude(&s);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
