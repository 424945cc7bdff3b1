#include "estimate/joint.h"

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

/* Either much of the side lies past the other's last rows, or the other ends at a cliff: in any
 * tail that thins out smoothly, few rows lie past the last ones, compared with those just before.
 */
static bool reaches_beyond(const fdiv_scores *scores, int side)
{
    double dependence = scores->plan->dependence, rows = scores->rows[side];
    double by_chance = fmax(rows / scores->rows[!side], 1) * dependence;
    double past_all = rows_beyond(scores, side, 0), past_most = rows_beyond(scores, side, 2);
    double just_before = rows_beyond(scores, side, 14) - past_most;
    return (past_all > 0.25 * rows && past_all > 3 * by_chance) ||
           past_most > 3 * just_before + 15 * by_chance;
}

/* True if the scores sort the rows by side, where chance would hardly do so. */
static bool is_separated(const fdiv_scores *scores)
{
    double n = scores->rows[FDIV_P], m = scores->rows[FDIV_Q], log_orders = 0;
    for (size_t k = 1; (double)k <= fmin(n, m) && k < 1000; k++)
        log_orders += log1p(fmax(n, m) / (double)k);
    return rows_beyond(scores, FDIV_P, 0) == n && log_orders > log(200) * scores->plan->dependence;
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* A log ratio that is off by e costs p (1 - p) e^2 / 2 of logistic loss, and e^2 / 2 of kl. */
static void measure_gain(const fdiv_held_out *held_out, fdiv_joint *joint)
{
    double prior = joint->ensemble.folds.prior_odds, gain = 0, square = 0, information = 1;
    size_t rows_of_p = joint->plan.pair->side[FDIV_P].rows;
    for (size_t row = 0; row < rows_of_p + joint->plan.pair->side[FDIV_Q].rows; row++) {
        if (isnan(held_out->of_half[row]))
            continue;
        double against = row < rows_of_p ? -1 : 1, odds = held_out->of_folds[row] + prior;
        double saved =
            softplus(against * (held_out->of_half[row] + prior)) - softplus(against * odds);
        gain += saved;
        square += saved * saved;
        information += 1 / (2 + 2 * cosh(odds));
    }
    joint->gain = gain / information;
    joint->gain_error = sqrt(square) / information;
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
    fdiv_link_fit(&it->all, &it->link);
    measure_gain(&held_out, it);
    it->is_separated = is_separated(&it->all);
    for (int side = 0; side < FDIV_SIDES; side++)
        it->reaches_beyond[side] = it->is_separated || reaches_beyond(&it->all, side);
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
    if (plan.units.copies > 0)
        FDIV_TRY(fdiv_note(job,
                           "%zu rows are copies of others; each counts as one observation with its "
                           "original",
                           plan.units.copies));
    return fdiv_joint_fit_plan(job, &plan, joint);
}

fdiv_status fdiv_joint_put(fdiv_job *job, const fdiv_joint *joint,
                           const fdiv_divergence *divergence, double confidence,
                           fdiv_result *record)
{
    fdiv_figures figures;
    FDIV_TRY(fdiv_joint_figures(job, joint, divergence, confidence, &figures));
    fdiv_put_estimate(record, divergence, figures);
    fdiv_put_flag(record, "at_least", isinf(figures.high));
    fdiv_result *learners = fdiv_put_record(record, "learners");
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (joint->ensemble.folds.stack.weights[l] > 0)
            fdiv_put_number(learners, fdiv_learners[l]->name,
                            joint->ensemble.folds.stack.weights[l]);
    return FDIV_OK;
}

fdiv_status fdiv_estimate_by_auto(fdiv_job *job, const fdiv_question *question)
{
    fdiv_joint *joint = NULL;
    FDIV_TRY(fdiv_joint_fit(job, question->pair, &joint));
    for (size_t i = 0; i < question->divergences.count; i++) {
        FDIV_TRY(fdiv_joint_put(job, joint, &question->divergences.items[i],
                                question->options->confidence, question->records[i]));
        fdiv_put_text(question->records[i], "estimand",
                      "the divergence of P from Q, over all compared columns together");
    }
    return FDIV_OK;
}
