#include "ratio/reach.h"

#include "base/parallel.h"

double fdiv_rows_past(const fdiv_score_counts *counts, int side, double others)
{
    double rows = 0;
    for (size_t step = 0; step < FDIV_SCORE_BINS; step++) {
        size_t bin = side == FDIV_P ? FDIV_SCORE_BINS - 1 - step : step;
        double own = counts->in[side][bin], other = counts->in[!side][bin];
        if (other > others)
            return rows + own * others / other;
        others -= other;
        rows += own;
    }
    return rows;
}

static bool is_mostly_outside(const fdiv_tail *tail)
{
    return tail->outside > tail->rows / 2;
}

/* The other side's last rows span a known number of nats, which gives the rows to a nat `before`
 * its end. If they fall off exponentially, those `past` it lie this deep in the mean. */
static double depth_past(double past, double before)
{
    double span = log(FDIV_TUNED(abrupt_end_tail_rows) / FDIV_TUNED(abrupt_end_last_rows));
    return fmin(past * span / before, FDIV_TUNED(far_tail_deepest));
}

/* The most rows in any column that have a label which the other side lacks, or no value where it
 * always has one. The other side's labels that a single unit may hold predict some (Good-Turing).
 */
static double rows_with_new_labels(const fdiv_pair *pair, int side)
{
    const fdiv_table *own = &pair->side[side], *other = &pair->side[!side];
    double most = 0,
           per_row = FDIV_TUNED(abrupt_end_ratio) * (double)own->rows / (double)other->rows;
    for (size_t j = 0; j < pair->width && !fdiv_has_weights(&pair->units); j++) {
        const fdiv_column *column = &pair->columns[j];
        double surplus = other->missing[j] == 0 ? (double)own->missing[j] : 0;
        for (size_t k = 0; k < column->label_count; k++) {
            size_t of_other = column->counts[!side][k];
            if (of_other == 0)
                surplus += (double)column->counts[side][k];
            else if (of_other <= pair->units.side[!side].largest)
                surplus -= per_row * (double)of_other;
        }
        most = fmax(most, surplus);
    }
    return most;
}

/* In a tail that thins out smoothly, few rows lie past the other side's last ones, compared with
 * those just before. Where many do, a column or a direction may show that they only lie in a mode
 * which the other side's tail still covers. Failing that, nearly all of them must lie past the very
 * last, and the other side must be large enough for their absence from it to mean something. */
static fdiv_status judge(fdiv_job *job, const fdiv_scores *scores, double design_effect,
                         double largest_design_effect, int side, fdiv_reach *reach)
{
    const fdiv_score_counts *counts = &scores->counts;
    double rows = counts->rows[side], others = counts->rows[!side];
    double imbalance = fmax(rows / others, 1), by_chance = imbalance * design_effect;
    double past_all = fdiv_rows_past(counts, side, 0);
    double past_most = fdiv_rows_past(counts, side, FDIV_TUNED(abrupt_end_last_rows));
    double before = fdiv_rows_past(counts, side, FDIV_TUNED(abrupt_end_tail_rows)) - past_most;
    bool is_clear = past_all > FDIV_TUNED(beyond_all_chance) * by_chance;
    bool is_abrupt = past_most > FDIV_TUNED(abrupt_end_ratio) * before +
                                     FDIV_TUNED(abrupt_end_chance) * by_chance;
    bool shows_percentile = others >= FDIV_TUNED(abrupt_end_fewest_rows);
    reach->share_past = past_all / rows;
    reach->far = (fdiv_far_rows){reach->share_past, FDIV_TUNED(past_usual_depth)};
    reach->is_apart |= (is_clear && reach->share_past > FDIV_TUNED(apart_share)) ||
                       (shows_percentile && fdiv_rows_past(counts, side, others / 100) >
                                                FDIV_TUNED(beyond_percentile_share) * rows);
    bool are_many = reach->is_apart || is_abrupt ||
                    (is_clear && reach->share_past > FDIV_TUNED(beyond_all_share));
    reach->overlap = are_many ? fmax(1 - past_most / rows, 0) : 1;
    /* The scores blur an end that few rows pass, which the column itself still shows. */
    double in_column_by_chance = imbalance * fmax(design_effect, largest_design_effect);
    double outside = fmax(is_mostly_outside(&reach->tail) ? reach->tail.surplus : 0,
                          shows_percentile ? rows_with_new_labels(scores->subfolds.pair, side) : 0);
    reach->is_outside =
        reach->is_apart || outside > FDIV_TUNED(abrupt_end_chance) * in_column_by_chance;
    if (reach->is_outside)
        return FDIV_OK;
    /* Fewer rows would lie far out along their own direction by chance. */
    bool has_direction = past_all > FDIV_TUNED(abrupt_end_chance) * by_chance +
                                        (double)scores->subfolds.pair->width * design_effect;
    if ((are_many || has_direction) && reach->tail.rows < past_all / 2) {
        fdiv_tail along;
        FDIV_TRY(fdiv_tail_of_direction(job, scores->subfolds.pair, scores->of_row, side, &along));
        reach->tail = along.rows > reach->tail.rows ? along : reach->tail;
    }
    bool is_in_tail = reach->tail.rows >= fmax(past_all, past_most / 2) / 2;
    if (!is_in_tail || reach->tail.outside > FDIV_TUNED(beyond_all_chance) * by_chance)
        reach->far.depth =
            fmax(reach->far.depth,
                 depth_past(past_most, before + FDIV_TUNED(abrupt_end_chance) * by_chance));
    if (past_most + before > FDIV_TUNED(distant_screen) * imbalance) {
        fdiv_far_rows distant;
        FDIV_TRY(fdiv_find_distant_rows(job, scores->subfolds.pair, side,
                                        in_column_by_chance / imbalance, &distant));
        reach->far = fdiv_deeper_of(reach->far, distant);
    }
    if (!are_many)
        return FDIV_OK;
    if (is_in_tail)
        reach->is_outside = is_mostly_outside(&reach->tail);
    else
        reach->is_outside =
            is_abrupt && past_all > FDIV_TUNED(abrupt_end_past_all) * past_most && shows_percentile;
    return FDIV_OK;
}

typedef struct {
    const fdiv_scores *scores;
    fdiv_pair with_residuals;
    double design_effect, largest_design_effect;
    fdiv_reach *reach;
} measuring;

static fdiv_status measure_side(fdiv_job *job, void *context, size_t side)
{
    const measuring *at = context;
    const fdiv_scores *scores = at->scores;
    fdiv_reach *reach = &at->reach[side];
    if (!reach->is_apart)
        FDIV_TRY(fdiv_tail_of_columns(job, &at->with_residuals, scores->of_row, (int)side,
                                      &reach->tail));
    return judge(job, scores, at->design_effect, at->largest_design_effect, (int)side, reach);
}

fdiv_status fdiv_measure_reach(fdiv_job *job, const fdiv_scores *scores,
                               const fdiv_features *features, double design_effect,
                               double largest_design_effect, bool is_separated,
                               fdiv_reach reach[FDIV_SIDES])
{
    const fdiv_pair *pair = scores->subfolds.pair;
    size_t cells = (pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows) * pair->width;
    reach[FDIV_P] = reach[FDIV_Q] = (fdiv_reach){.is_apart = is_separated};
    fdiv_arena mark = job->arena;
    measuring at = {scores, .design_effect = design_effect, largest_design_effect, reach};
    FDIV_TRY(fdiv_pair_with_residuals(job, pair, features->relations,
                                      features->layout.residuals.count, &at.with_residuals));
    FDIV_TRY(fdiv_parallel(job, fdiv_workers(job, FDIV_SIDES, 4 * (double)cells), FDIV_SIDES,
                           measure_side, &at));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
