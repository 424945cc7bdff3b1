/* For any guess t(x) at the ratio, D_f >= E_P f'(t) + E_Q [f(t) - t f'(t)]. Let z_u be unit u's
 * share of the sample version of that sum, less its share of a constant c. For a stake s that keeps
 * every 1 + s z_u positive, their product has a mean of at most exp(s (D_f - c)), so by Markov's
 * inequality D_f >= c + (sum of ln(1 + s z_u) - ln(1 / risk)) / s, except with probability `risk`.
 */
#include "ratio/bound.h"

#include "base/numeric.h"

typedef struct {
    fdiv_by_score payoffs; /* of a row, before clipping */
    fdiv_by_score chances; /* of each cell, as the tuning rows and the critic foresee them */
    fdiv_by_score terms;
    const fdiv_scores *sealed;
    double log_odds; /* ln(1 / risk) */
} game;

typedef struct {
    size_t clip[FDIV_SIDES]; /* the cell in which each side's rows lose most */
    double centres[FDIV_SIDES];
    double stake, foreseen;
} bet;

static double payoff(const game *rules, const bet *it, int side, size_t cell)
{
    return rules->payoffs.on[side][fdiv_min(fdiv_max(cell, it->clip[FDIV_P]), it->clip[FDIV_Q])];
}

/* Where units hold both sides by design. Rows that depend on each other are rather bet on one by
 * one, at odds lengthened by their dependence: an approximation, but a few long blocks would prove
 * nothing.
 */
static bool bets_by_unit(const fdiv_plan *plan)
{
    return plan->pair->units.span_sides && !plan->rows_depend;
}

static void plan_stake(const game *rules, bet *it)
{
    const double most_at_risk = 0.8;
    const fdiv_plan *plan = rules->sealed->plan;
    double variance = 1e-300, losses[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        double mean = 0, square = 0, least = INFINITY;
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
            double value = payoff(rules, it, side, cell);
            mean += rules->chances.on[side][cell] * value;
            square += rules->chances.on[side][cell] * value * value;
            least = value < least ? value : least;
        }
        it->centres[side] = mean;
        variance += fmax(square - mean * mean, 0) / rules->sealed->rows[side];
        double together = bets_by_unit(plan) ? (double)plan->pair->units.side[side].largest : 1;
        losses[side] = fmax(mean - least, 0) * together / rules->sealed->rows[side];
    }
    double worst =
        bets_by_unit(plan) ? losses[FDIV_P] + losses[FDIV_Q] : fmax(losses[FDIV_P], losses[FDIV_Q]);
    it->stake = fmin(sqrt(2 * rules->log_odds / variance), most_at_risk / worst);
    it->foreseen = it->centres[FDIV_P] + it->centres[FDIV_Q] - rules->log_odds / it->stake -
                   it->stake * variance / 2;
}

/* Clipping the guess costs a little of the mean, and allows a larger stake. */
static bet plan_bet(const game *rules)
{
    static const float clips[] = {0.5F, 1, 1.5F, 2, 2.5F, 3, 4, 5, 6, 8, 11};
    bet best = {.clip = {fdiv_score_cell(-2), fdiv_score_cell(2)}};
    plan_stake(rules, &best);
    for (int turn = 1; turn <= 3; turn++)
        for (size_t c = 0; c < FDIV_COUNT(clips); c++) {
            bet other = best;
            other.clip[turn % 2] = fdiv_score_cell(turn % 2 == FDIV_Q ? clips[c] : -clips[c]);
            plan_stake(rules, &other);
            best = other.foreseen > best.foreseen ? other : best;
        }
    return best;
}

static fdiv_status set_payoffs(fdiv_job *job, const fdiv_divergence *divergence, game *rules)
{
    double *ratios = rules->terms.on[0], *in_q = rules->payoffs.on[FDIV_Q];
    for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++)
        ratios[cell] = exp(fdiv_cell_score(cell));
    FDIV_TRY(fdiv_divergence_apply(job, divergence, ratios, FDIV_SCORE_CELLS, in_q,
                                   rules->payoffs.on[FDIV_P]));
    for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++)
        in_q[cell] -= ratios[cell] * rules->payoffs.on[FDIV_P][cell];
    return FDIV_OK;
}

/* Both sides' rows inform each side's chances, which steadies those of the rare, costly cells. */
static void foresee(const fdiv_scores *tuning, game *rules)
{
    for (int side = 0; side < FDIV_SIDES; side++) {
        double *chances = rules->chances.on[side], total = 0;
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
            double ratio = exp(fdiv_cell_score(cell));
            double rows = tuning->counts.on[FDIV_P][cell] + tuning->counts.on[FDIV_Q][cell];
            total += chances[cell] = rows * (side == FDIV_P ? ratio : 1) /
                                     (tuning->rows[FDIV_P] * ratio + tuning->rows[FDIV_Q]);
        }
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++)
            chances[cell] /= total;
    }
}

static fdiv_status place_bet(fdiv_job *job, game *rules, const bet *it, double *log_wealth)
{
    const fdiv_scores *sealed = rules->sealed;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t cell = 0; cell < FDIV_SCORE_CELLS; cell++) {
            double *term = &rules->terms.on[side][cell], rows = sealed->counts.on[side][cell];
            *term = it->stake * (payoff(rules, it, side, cell) - it->centres[side]) /
                    sealed->rows[side];
            *log_wealth += rows > 0 && !bets_by_unit(sealed->plan) ? rows * log1p(*term) : 0;
        }
    if (!bets_by_unit(sealed->plan))
        return FDIV_OK;
    double *shares = NULL;
    FDIV_TRY(fdiv_scores_sum_units(job, sealed, &rules->terms, &shares));
    for (size_t u = 0; u < sealed->plan->pair->units.count; u++)
        *log_wealth += log1p(shares[u]);
    return FDIV_OK;
}

fdiv_status fdiv_bound_by_betting(fdiv_job *job, const fdiv_scores *tuning,
                                  const fdiv_scores *sealed, const fdiv_divergence *divergence,
                                  double confidence, double *bound)
{
    *bound = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        if (tuning->rows[side] == 0 || sealed->rows[side] == 0)
            return FDIV_OK;
    fdiv_arena mark = job->arena;
    game *rules = FDIV_NEW(job, game, 1);
    if (!rules)
        return FDIV_NO_MEMORY;
    rules->sealed = sealed;
    rules->log_odds = -log1p(-confidence) * sealed->plan->dependence;
    FDIV_TRY(set_payoffs(job, divergence, rules));
    foresee(tuning, rules);
    bet it = plan_bet(rules);
    double log_wealth = 0;
    if (it.foreseen > 0) {
        FDIV_TRY(place_bet(job, rules, &it, &log_wealth));
        double centre = it.centres[FDIV_P] + it.centres[FDIV_Q];
        *bound = fmax(centre + (log_wealth - rules->log_odds) / it.stake, 0);
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
