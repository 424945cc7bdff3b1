#include "inference/betting.h"

#include "base/numeric.h"
#include "inference/tuning.h"

typedef struct {
    fdiv_bet_settings settings;
    double log_target, inflation; /* the second is of the variance */
    double ratios[FDIV_SCORE_BINS];
    fdiv_by_score payoffs;       /* of a row, before clipping: f'(t) in P, f(t) - t f'(t) in Q */
    fdiv_by_score probabilities; /* of each bin, as the validation rows and the critic predict */
} problem;

typedef struct {
    size_t clip[FDIV_SIDES]; /* the bin in which each side's rows lose most */
    double means[FDIV_SIDES];
    double stake, expected_bound;
} candidate;

static double payoff(const problem *given, const candidate *bet, int side, size_t bin)
{
    return given->payoffs.on[side][fdiv_min(fdiv_max(bin, bet->clip[FDIV_P]), bet->clip[FDIV_Q])];
}

/* To second order the bound is c - ln(1 / risk) / s - s Var / 2. The stake maximises that, unless
 * one unit could then lose nearly everything. */
static void choose_stake(const problem *given, candidate *bet)
{
    const double *rows = given->settings.holdout_rows;
    double variance = 1e-300, row_loss = 0, unit_loss = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        double mean = 0, square = 0, least = INFINITY;
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
            double value = payoff(given, bet, side, bin);
            mean += given->probabilities.on[side][bin] * value;
            square += given->probabilities.on[side][bin] * value * value;
            least = value < least ? value : least;
        }
        bet->means[side] = mean;
        variance += given->inflation * fmax(square - mean * mean, 0) / rows[side];
        double loss = fmax(mean - least, 0) / rows[side];
        row_loss = fmax(row_loss, loss);
        unit_loss += loss * (double)given->settings.unit_rows[side];
    }
    bet->stake = fmin(sqrt(2 * given->log_target / variance),
                      FDIV_TUNED(bet_most_loss) / fmax(row_loss, unit_loss));
    bet->expected_bound = bet->means[FDIV_P] + bet->means[FDIV_Q] - given->log_target / bet->stake -
                          bet->stake * variance / 2;
}

/* Clipping the guess costs a little of the mean, and allows a larger stake. */
static candidate choose_clipping(const problem *given)
{
    static const float clips[] = {0.5F, 1, 1.5F, 2, 2.5F, 3, 4, 5, 6, 8, 11};
    candidate best = {.clip = {fdiv_score_bin(-2), fdiv_score_bin(2)}};
    choose_stake(given, &best);
    for (int pass = 1; pass <= 3; pass++)
        for (size_t c = 0; c < FDIV_COUNT(clips); c++) {
            candidate other = best;
            other.clip[pass % 2] = fdiv_score_bin(pass % 2 == FDIV_Q ? clips[c] : -clips[c]);
            choose_stake(given, &other);
            best = other.expected_bound > best.expected_bound ? other : best;
        }
    return best;
}

/* Both sides' rows inform each side's probabilities, which steadies the rare, costly bins. */
static void predict_bins(problem *given, int side)
{
    const fdiv_score_counts *seen = given->settings.validation;
    double *probabilities = given->probabilities.on[side], total = 0;
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++) {
        double ratio = given->ratios[bin];
        total += probabilities[bin] = fdiv_pooled_count(seen, bin) * (side == FDIV_P ? ratio : 1) /
                                      (seen->rows[FDIV_P] * ratio + seen->rows[FDIV_Q]);
    }
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        probabilities[bin] /= total;
}

fdiv_status fdiv_bet_choose(fdiv_job *job, const fdiv_divergence *divergence,
                            fdiv_bet_settings settings, fdiv_bet *bet)
{
    bet->stake = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        if (settings.validation->rows[side] == 0 || settings.holdout_rows[side] == 0)
            return FDIV_OK;
    problem *given = FDIV_NEW(job, problem, 1);
    given->settings = settings;
    bool by_unit = settings.unit_rows[FDIV_P] > 0;
    given->inflation = by_unit ? settings.design_effect : 1;
    given->log_target = bet->log_target =
        -log1p(-settings.confidence) * (by_unit ? 1 : settings.design_effect);
    double *in_p = given->payoffs.on[FDIV_P], *in_q = given->payoffs.on[FDIV_Q];
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        given->ratios[bin] = exp(fdiv_bin_score(bin));
    FDIV_TRY(fdiv_divergence_apply(job, divergence, given->ratios, FDIV_SCORE_BINS, in_q, in_p));
    for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
        in_q[bin] -= given->ratios[bin] * in_p[bin];
    predict_bins(given, FDIV_P);
    predict_bins(given, FDIV_Q);
    candidate best = choose_clipping(given);
    bet->stake = best.expected_bound > 0 ? best.stake : 0;
    bet->centre = best.means[FDIV_P] + best.means[FDIV_Q];
    for (int side = 0; bet->stake > 0 && side < FDIV_SIDES; side++)
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
            bet->gains.on[side][bin] = best.stake *
                                       (payoff(given, &best, side, bin) - best.means[side]) /
                                       settings.holdout_rows[side];
    return FDIV_OK;
}

static double bound(const fdiv_bet *bet, double log_wealth)
{
    return fmax(bet->centre + (log_wealth - bet->log_target) / bet->stake, 0);
}

double fdiv_bet_on_rows(const fdiv_bet *bet, const fdiv_score_counts *holdout)
{
    double log_wealth = 0;
    for (int side = 0; side < FDIV_SIDES; side++)
        for (size_t bin = 0; bin < FDIV_SCORE_BINS; bin++)
            if (holdout->in[side][bin] > 0)
                log_wealth += holdout->in[side][bin] * log1p(bet->gains.on[side][bin]);
    return bound(bet, log_wealth);
}

double fdiv_bet_on_units(const fdiv_bet *bet, const double *gains, size_t units)
{
    double log_wealth = 0;
    for (size_t unit = 0; unit < units; unit++)
        log_wealth += log1p(gains[unit]);
    return bound(bet, log_wealth);
}
