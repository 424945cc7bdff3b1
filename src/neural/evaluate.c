/* The objective of trained networks, in double precision. With a the gain on P's N held-out rows
 * and b the cost on Q's M, the influence of a set of rows is
 *
 *     sum of (a - mean a) / N - sum of (b - mean b) / (c M),
 *
 * where c is 1, or by the delta method 1 + mean b for Donsker and Varadhan's logarithm. With
 * weights, sums and means are weighted and rows are effective rows. The networks count as fixed.
 * The variance is the cluster variance of the random groups of neural/rows.h, which needs no memory
 * for each unit. */
#include "neural/network.h"

#include "base/parallel.h"
#include "data/weighted_rows.h"

enum { MOST_TASKS = 32, LEAST_TASK_ROWS = 4096 }; /* for each side */

typedef struct {
    double rows, sum;
} total;

/* Of one task's rows, or of a whole side. */
typedef struct {
    total groups[FDIV_NEURAL_GROUPS];
    /* Rows whose critic says that they are all but surely P's (index FDIV_P) or Q's, and rows whose
     * critic the objective clips for that reason. */
    double extreme[FDIV_SIDES], clipped[FDIV_SIDES];
} sums;

typedef struct {
    const fdiv_neural_plan *plan;
    const fdiv_network *networks;
    size_t count, tasks;       /* of networks, and of tasks for each side */
    sums *of_task;             /* P's tasks come first */
    total *of_row[FDIV_SIDES]; /* NULL unless the units' influences are wanted */
} evaluation;

static float count_beyond(const float *g, const float *weights, size_t count, float sign,
                          double limit)
{
    int beyond = 0;
    for (size_t n = 0; n < count; n++)
        beyond += sign * g[n] > sign * (float)limit;
    float weight = 0;
    for (size_t n = 0; beyond > 0 && n < count; n++)
        weight += sign * g[n] > sign * (float)limit ? weights[n] : 0;
    return weight;
}

static void add_tile(const evaluation *self, int side, const uint32_t *picks, size_t count,
                     const float *g, sums *out)
{
    const double extreme_log_ratio = 4;
    const fdiv_objective *objective = &self->plan->objective;
    double high = fdiv_clamp(objective->high - 1, 1, extreme_log_ratio);
    double low = fdiv_clamp(objective->low + 1, -extreme_log_ratio, -1);
    const fdiv_side_units *units = &self->plan->rows->pair->units.side[side];
    float weights[FDIV_TILE_ROWS];
    for (size_t n = 0; n < count; n++) {
        double weight = fdiv_effective_weight(units, picks[n]);
        double term = weight * fdiv_objective_term(objective, side, g[n]);
        weights[n] = (float)weight;
        total *group = &out->groups[fdiv_fold_of(&self->plan->rows->groups, side, picks[n])];
        *group = (total){group->rows + weight, group->sum + term};
        if (self->of_row[side])
            self->of_row[side][picks[n]] = (total){weight, term};
    }
    out->extreme[FDIV_P] += count_beyond(g, weights, count, 1, high);
    out->extreme[FDIV_Q] += count_beyond(g, weights, count, -1, low);
    out->clipped[FDIV_P] += count_beyond(g, weights, count, 1, objective->high);
    out->clipped[FDIV_Q] += count_beyond(g, weights, count, -1, objective->low);
}

static fdiv_status evaluate_rows(fdiv_job *job, void *context, size_t index)
{
    const evaluation *self = context;
    const fdiv_neural_rows *rows = self->plan->rows;
    const fdiv_shallow *shape = &self->networks->class.shape;
    int side = (int)(index / self->tasks);
    size_t all = rows->pair->side[side].rows, first = index % self->tasks * all / self->tasks;
    size_t end = (index % self->tasks + 1) * all / self->tasks;
    const double *weights = rows->pair->units.side[side].weights;
    fdiv_neural_workspace workspace;
    FDIV_TRY(fdiv_neural_workspace_new(job, shape, &workspace));
    for (size_t i = 0; i < self->count; i++) {
        const fdiv_network *network = &self->networks[i];
        bool is_held_out[FDIV_NEURAL_FOLDS] = {false};
        for (size_t k = 0; k < network->holdout.count; k++)
            is_held_out[(network->holdout.first + k) % rows->folds] = true;
        for (size_t row = first; row < end;) {
            uint32_t picks[FDIV_TILE_ROWS];
            size_t count = 0;
            for (; row < end && count < FDIV_TILE_ROWS; row++) {
                picks[count] = (uint32_t)row;
                count += is_held_out[fdiv_neural_fold(rows, side, row)] &&
                         (!weights || weights[row] > 0);
            }
            fdiv_shallow_tile tile =
                fdiv_neural_map_tile(rows, side, (fdiv_rows){picks, 0, count}, workspace);
            const float *g = fdiv_shallow_kernels_for(job->isa)->score(shape, network->weights,
                                                                       tile, workspace.hidden);
            add_tile(self, side, picks, count, g, &self->of_task[index]);
            FDIV_TRY(fdiv_advance(job, count));
        }
    }
    return FDIV_OK;
}

/* Merges `count` tasks' sums into the first, and gives the total over its groups. */
static total merge(sums *first, size_t count)
{
    total all = {0};
    for (const sums *other = first + 1; other < first + count; other++) {
        for (size_t g = 0; g < FDIV_NEURAL_GROUPS; g++) {
            first->groups[g].rows += other->groups[g].rows;
            first->groups[g].sum += other->groups[g].sum;
        }
        for (int side = 0; side < FDIV_SIDES; side++) {
            first->extreme[side] += other->extreme[side];
            first->clipped[side] += other->clipped[side];
        }
    }
    for (size_t g = 0; g < FDIV_NEURAL_GROUPS; g++)
        all = (total){all.rows + first->groups[g].rows, all.sum + first->groups[g].sum};
    return all;
}

/* Whether much of `side` lies where the other sample is too thin to tell the ratio. */
static bool lacks_overlap(const sums *own, const sums *other, int side, double rows)
{
    return own->clipped[side] > rows / 10 ||
           (other->extreme[side] < 0.5 &&
            own->extreme[side] >= fmax(fmin(20, rows / 2), rows / 100));
}

static double influence_of(const fdiv_objective *objective, int side, total some, total all)
{
    double mean = all.sum / all.rows, centred = (some.sum - some.rows * mean) / all.rows;
    return side == FDIV_P ? centred
                          : -centred / (objective->donsker_varadhan ? fmax(1 + mean, 1e-9) : 1);
}

static fdiv_objective_estimate summarise(const evaluation *self, double *influence)
{
    const fdiv_objective *objective = &self->plan->objective;
    sums *p = self->of_task, *q = p + self->tasks;
    total on_p = merge(p, self->tasks), on_q = merge(q, self->tasks);
    if (on_p.rows == 0 || on_q.rows == 0)
        return (fdiv_objective_estimate){.variance = fdiv_cluster_variance(NULL, NULL, 0)};
    double of_group[FDIV_NEURAL_GROUPS];
    size_t groups = 0;
    for (size_t g = 0; g < FDIV_NEURAL_GROUPS; g++)
        if (p->groups[g].rows + q->groups[g].rows > 0)
            of_group[groups++] = influence_of(objective, FDIV_P, p->groups[g], on_p) +
                                 influence_of(objective, FDIV_Q, q->groups[g], on_q);
    for (int side = 0; influence && side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &self->plan->rows->pair->units.side[side];
        for (size_t row = 0; row < units->rows; row++)
            influence[fdiv_unit_of(units, row)] += influence_of(
                objective, side, self->of_row[side][row], side == FDIV_P ? on_p : on_q);
    }
    bool is_ratio = objective->loss.kind == FDIV_LOSS_LOGISTIC;
    const fdiv_divergence *divergence = objective->divergence;
    return (fdiv_objective_estimate){
        fdiv_objective_value(objective, on_p.sum / on_p.rows, on_q.sum / on_q.rows),
        fdiv_cluster_variance(of_group, NULL, groups),
        (isinf(divergence->at_infinity) && lacks_overlap(p, q, FDIV_P, on_p.rows)) ||
            (is_ratio && isinf(divergence->at_zero) && lacks_overlap(q, p, FDIV_Q, on_q.rows))};
}

fdiv_status fdiv_networks_evaluate(fdiv_job *job, const fdiv_neural_plan *plan,
                                   const fdiv_network *networks, size_t count, double *influence,
                                   fdiv_objective_estimate *estimate)
{
    const fdiv_table *table = plan->rows->pair->side;
    size_t rows = table[FDIV_P].rows + table[FDIV_Q].rows;
    size_t tasks = FDIV_SIDES * fdiv_min(fdiv_pieces(rows / 2, LEAST_TASK_ROWS), MOST_TASKS);
    fdiv_arena mark = job->arena;
    evaluation self = {plan, networks, count, tasks / FDIV_SIDES, FDIV_NEW(job, sums, tasks), {0}};
    for (int side = 0; influence && side < FDIV_SIDES; side++)
        self.of_row[side] = FDIV_NEW(job, total, table[side].rows);
    double nanoseconds = (double)rows * (20 + fdiv_network_nanoseconds(&networks->class.shape));
    fdiv_stage(job, "measuring", rows);
    FDIV_TRY(
        fdiv_parallel(job, fdiv_workers(job, tasks, nanoseconds), tasks, evaluate_rows, &self));
    *estimate = summarise(&self, influence);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
