#include "ratio/ratio.h"

#include "base/numeric.h"

/* How many of a side's rows score further out than all but `others` rows of the other side. */
static double rows_beyond(const fdiv_scores *scores, int side, double others)
{
    double rows = 0;
    for (size_t step = 0; step < FDIV_SCORE_CELLS; step++) {
        size_t cell = side == FDIV_P ? FDIV_SCORE_CELLS - 1 - step : step;
        double own = scores->counts.on[side][cell], other = scores->counts.on[!side][cell];
        if (other > others)
            return rows + own * others / other;
        others -= other;
        rows += own;
    }
    return rows;
}

/* The sides barely overlap, or else the other ends at a cliff: in a tail that thins out smoothly,
 * few rows lie past the other's last ones, compared with those just before. */
static bool reaches_beyond(const fdiv_scores *scores, int side)
{
    double rows = scores->rows[side], others = scores->rows[!side];
    double by_chance = fmax(rows / others, 1) * scores->plan->dependence;
    double past_all = rows_beyond(scores, side, 0), past_most = rows_beyond(scores, side, 2);
    double just_before = rows_beyond(scores, side, 14) - past_most;
    return (past_all > 0.25 * rows && past_all > 3 * by_chance) ||
           (others >= 100 && rows_beyond(scores, side, others / 100) > 0.9 * rows) ||
           past_most > 3 * just_before + 15 * by_chance;
}

/* True if the scores sort the rows by side, where chance would hardly do so. */
static bool is_separated(const fdiv_scores *scores)
{
    double n = scores->rows[FDIV_P], m = scores->rows[FDIV_Q],
           log_orders = fdiv_log_choose(n + m, n);
    return rows_beyond(scores, FDIV_P, 0) == n && log_orders > log(200) * scores->plan->dependence;
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* A log ratio that is off by e costs p (1 - p) e^2 / 2 of logistic loss, and e^2 / 2 of kl. Where
 * the sides hardly overlap, that would spread a gain on a few rows over all of them; so the gain is
 * also held to twice its share of all that was learnt. */
static void measure_gain(const fdiv_held_out *held_out, fdiv_joint *joint)
{
    double prior = joint->ensemble.folds.prior_odds, gain = 0, square = 0, information = 1,
           learnt = 0;
    size_t rows_of_p = joint->plan.pair->side[FDIV_P].rows;
    for (size_t row = 0; row < rows_of_p + joint->plan.pair->side[FDIV_Q].rows; row++) {
        if (isnan(held_out->of_half[row]))
            continue;
        double against = row < rows_of_p ? -1 : 1, odds = held_out->of_folds[row] + prior;
        double loss = softplus(against * odds);
        double saved = softplus(against * (held_out->of_half[row] + prior)) - loss;
        gain += saved;
        square += saved * saved;
        learnt += softplus(against * prior) - loss;
        information += 1 / (2 + 2 * cosh(odds));
    }
    double per_nat = 1 / fmax(information, joint->size > 1 ? learnt / (2 * joint->size) : 0);
    joint->gain = gain * per_nat;
    joint->gain_error = sqrt(square) * per_nat;
}

/* The size of the units is only the most that dependence can cost. What it does cost shows in how
 * much more the scores vary by unit than by row. */
static fdiv_status measure_dependence(fdiv_job *job, fdiv_joint *joint)
{
    const fdiv_scores *all = &joint->all;
    fdiv_arena mark = job->arena;
    fdiv_by_score *terms = FDIV_NEW(job, fdiv_by_score, 1);
    if (!terms)
        return FDIV_NO_MEMORY;
    for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
        double leaning = tanh(fdiv_cell_score(cell) / 4);
        terms->on[FDIV_P][cell] = leaning / all->rows[FDIV_P];
        terms->on[FDIV_Q][cell] = -leaning / all->rows[FDIV_Q];
    }
    fdiv_variances variances;
    FDIV_TRY(fdiv_scores_vary(job, all, terms, &variances));
    if (variances.by_rows > 1e-20)
        joint->plan.dependence =
            fdiv_clamp(variances.by_units / variances.by_rows, 1, joint->plan.dependence);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

static void calibrate(fdiv_joint *joint)
{
    const double clear_share = 0.03, clear_gain = 3;
    const double *gains = joint->ensemble.folds.gains;
    const fdiv_scores *all = &joint->all;
    joint->evidence = (gains[0] + gains[1]) / joint->plan.dependence;
    joint->flexibility =
        fmin(gains[1] / joint->plan.dependence / (clear_share * joint->evidence + clear_gain), 1);
    fdiv_link_fit(all, joint->evidence, gains[1] > 0, &joint->link);
    for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++)
        joint->size += fdiv_link_apply(&joint->link, fdiv_cell_score(cell)) / 2 *
                       (all->counts.on[FDIV_P][cell] / all->rows[FDIV_P] -
                        all->counts.on[FDIV_Q][cell] / all->rows[FDIV_Q]);
    joint->size = fmax(joint->size, 0);
}

fdiv_status fdiv_joint_fit_plan(fdiv_job *job, const fdiv_plan *plan, fdiv_joint **joint)
{
    fdiv_joint *it = *joint = FDIV_NEW(job, fdiv_joint, 1);
    if (!it)
        return FDIV_NO_MEMORY;
    it->plan = *plan;
    fdiv_held_out held_out;
    FDIV_TRY(fdiv_ensemble_fit(job, plan, &it->ensemble, &held_out));
    it->scores = held_out.of_folds;
    fdiv_scores_count(&it->plan, held_out.of_folds, 0, FDIV_PARTS, &it->all);
    fdiv_scores_count(&it->plan, held_out.of_pilot, FDIV_TUNING, FDIV_SEALED, &it->tuning);
    fdiv_scores_count(&it->plan, held_out.of_pilot, FDIV_SEALED, FDIV_PARTS, &it->sealed);
    FDIV_TRY(plan->rows_depend ? measure_dependence(job, it) : FDIV_OK);
    calibrate(it);
    measure_gain(&held_out, it);
    it->is_separated = is_separated(&it->all);
    for (int side = 0; side < FDIV_SIDES; side++) {
        it->reaches_beyond[side] = it->is_separated || reaches_beyond(&it->all, side);
        it->share_beyond[side] = rows_beyond(&it->all, side, 0) / it->all.rows[side];
    }
    return FDIV_OK;
}

fdiv_status fdiv_joint_fit(fdiv_job *job, const fdiv_pair *pair, fdiv_joint **joint)
{
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
        if (table->rows < 2)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "%s has only one row, and an estimate needs at least two",
                             table->label);
    fdiv_plan plan;
    FDIV_TRY(fdiv_plan_make(job, pair, &plan));

    return fdiv_joint_fit_plan(job, &plan, joint);
}
