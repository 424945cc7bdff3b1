/* With r the ratio and N and M the rows, the pooled rows are a sample of (N P + M Q) / (N + M), so
 * D_f = E_Q f(r) is the sum over them of f(r) / (N r + M). */
#include "ratio/ratio.h"

#include "base/numeric.h"
#include "ratio/bound.h"

enum { CELLS = FDIV_SCORE_CELLS };

typedef struct {
    const fdiv_joint *joint;
    const fdiv_divergence *divergence;
    double ratios[CELLS];
    bool is_clipped[CELLS];
    double f[CELLS], slopes[CELLS], moved[CELLS];
    fdiv_by_score influence;
} reckoning;

static double pooled(const fdiv_scores *scores, size_t cell)
{
    return scores->counts.on[FDIV_P][cell] + scores->counts.on[FDIV_Q][cell];
}

static double pooled_density(const fdiv_scores *scores, double ratio)
{
    return scores->rows[FDIV_P] * ratio + scores->rows[FDIV_Q];
}

/* Whether f grows without bound where `side` has mass and the other side has none. */
static bool is_unbounded(const fdiv_divergence *divergence, int side)
{
    return isinf(side == FDIV_P ? divergence->at_infinity : divergence->at_zero);
}

static bool is_open(const reckoning *at, int side)
{
    return is_unbounded(at->divergence, side) && at->joint->reaches_beyond[side];
}

/* M rows of Q can vouch for no ratio much above M. On a side that may be infinite, the critic's
 * word is taken a little past that while few rows rest on it, and never if `is_wary`. */
static void set_ratios(reckoning *at, bool is_wary)
{
    const fdiv_joint *joint = at->joint;
    const fdiv_scores *all = &joint->all;
    double limits[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        double vouched = log(all->rows[!side] / joint->plan.dependence + 1);
        double margin = is_wary ? -1 : 2 - 2.5 * joint->share_beyond[side];
        limits[side] = is_open(at, side)     ? fmax(vouched + margin, 0.5)
                       : joint->is_separated ? 30
                                             : joint->link.limits[side];
    }
    double of_q = all->rows[FDIV_Q];
    for (size_t cell = 0; cell < CELLS; cell++) {
        double fitted = fdiv_link_apply(&joint->link, fdiv_cell_score(cell));
        if (joint->is_separated)
            fitted = of_q > 0 ? -INFINITY : INFINITY;
        of_q -= all->counts.on[FDIV_Q][cell];
        double kept = fdiv_clamp(fitted, -limits[FDIV_Q], limits[FDIV_P]);
        at->is_clipped[cell] = kept == limits[FDIV_P] || kept == -limits[FDIV_Q];
        at->ratios[cell] = exp(kept);
    }
}

/* The divergence if, beside what the critic sees, the sides differed independently by `unseen` nats
 * of kl: in a coin that multiplies or divides the ratio by one factor. */
static fdiv_status mean_of_f(fdiv_job *job, reckoning *at, double unseen, double *mean)
{
    const fdiv_scores *all = &at->joint->all;
    /* The coin's kl is step tanh(step / 2), which this all but inverts. */
    double step = sqrt(unseen * (2 + unseen * (unseen + 2) / (unseen + 3)));
    *mean = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double factor = exp(sign * step);
        for (size_t cell = 0; cell < CELLS; cell++)
            at->moved[cell] = at->ratios[cell] * (at->is_clipped[cell] ? 1 : factor);
        FDIV_TRY(fdiv_divergence_apply(job, at->divergence, at->moved, CELLS, at->f, NULL));
        for (size_t cell = 0; cell < CELLS; cell++)
            if (pooled(all, cell) > 0)
                *mean += pooled(all, cell) * at->f[cell] / (1 + factor) /
                         pooled_density(all, at->ratios[cell]);
    }
    return FDIV_OK;
}

/* A row moves the estimate by its own term, and through the link that it helps to fit. */
static void set_influence(reckoning *at)
{
    const fdiv_scores *all = &at->joint->all;
    const fdiv_link *link = &at->joint->link;
    double terms[FDIV_LINK_TERMS], leverage[FDIV_LINK_TERMS] = {0};
    for (size_t cell = 0; cell < CELLS; cell++) {
        double ratio = at->ratios[cell], density = pooled_density(all, ratio);
        double rise =
            ratio * (at->slopes[cell] - at->f[cell] * all->rows[FDIV_P] / density) / density;
        fdiv_link_terms(fdiv_cell_score(cell), terms);
        for (size_t k = 0; !at->is_clipped[cell] && k < FDIV_LINK_TERMS; k++)
            for (size_t l = 0; l < FDIV_LINK_TERMS; l++)
                leverage[l] += pooled(all, cell) * rise * terms[k] * link->covariance[k][l];
    }
    for (size_t cell = 0; cell < CELLS; cell++) {
        double density = pooled_density(all, at->ratios[cell]), pull = 0;
        fdiv_link_terms(fdiv_cell_score(cell), terms);
        for (size_t k = 0; k < FDIV_LINK_TERMS; k++)
            pull += leverage[k] * terms[k];
        for (int side = 0; side < FDIV_SIDES; side++) {
            double surprise = all->rows[FDIV_Q] / density - (side == FDIV_Q);
            at->influence.on[side][cell] = at->f[cell] / density + surprise * pull;
        }
    }
}

/* How far the interval reaches for sampling alone. Where no row strays, one might have. */
static fdiv_status sampling_margin(fdiv_job *job, reckoning *at, double value, double confidence,
                                   double *margin)
{
    const fdiv_scores *all = &at->joint->all;
    const double for_fitting = 1.2; /* the critic varies with the rows too */
    size_t units = all->plan->pair->units.count;
    FDIV_TRY(fdiv_divergence_apply(job, at->divergence, at->ratios, CELLS, at->f, at->slopes));
    set_influence(at);
    fdiv_variances variances;
    FDIV_TRY(fdiv_scores_vary(job, all, &at->influence, &variances));
    double variance = variances.by_units;
    for (int side = 0; side < FDIV_SIDES; side++)
        variance += fdiv_square(value * all->plan->dependence / all->rows[side]);
    *margin = for_fitting * sqrt(variance) *
              fdiv_student_quantile((1 + confidence) / 2, fmax((double)units - 2, 1));
    return FDIV_OK;
}

/* A ratio with no simple form is learnt at about the rate of the root of the rows, with a shortfall
 * that one doubling hardly shows. Its multiples below are set from pairs with known divergences. */
static double slow_shortfall(const fdiv_joint *joint)
{
    double rows = fmin(fmin(joint->all.rows[FDIV_P], joint->all.rows[FDIV_Q]), 1e5);
    return joint->size * sqrt(joint->plan.dependence / rows);
}

/* The kl that the critic has likely missed: if that halves as the rows double, the last gain. */
static double shortfall(const fdiv_joint *joint)
{
    return fmin(fmax(joint->gain, 0) + 2 * joint->flexibility * slow_shortfall(joint),
                joint->size / 2);
}

/* The most that it may have missed. A difference of size S that is spread over k features shows,
 * out of fold, only the share S / (S + 5 k noise / 8) of it. */
static double room_above(const fdiv_joint *joint, double confidence)
{
    const double further_doublings = 1.5, most = 20;
    double noise = joint->plan.dependence / (joint->link.information + 0.5); /* 1/N + 1/M near 0 */
    double features = (double)joint->ensemble.features.layout.norms.first;
    double z = fdiv_normal_quantile((1 + confidence) / 2), faint = z * z * noise;
    double seen = joint->size + faint, hidden = 0.625 * noise * features;
    double spread = (sqrt(seen * (seen + 4 * hidden)) - seen) / 2;
    double slow = slow_shortfall(joint), lasting = joint->size / 100; /* the learners are small */
    double unlearnt = further_doublings * fmax(joint->gain + z * joint->gain_error / 2, 0) +
                      z * ((features > 1) * slow + 4 * joint->flexibility * fmax(slow, lasting));
    return fmin(faint + spread + unlearnt, most);
}

/* Every divergence is 0 if any is, so all take their cue from one likelihood ratio. */
static bool shows_difference(const fdiv_joint *joint, double confidence)
{
    const double for_fitting = 2;
    return joint->is_separated || joint->evidence > for_fitting - log1p(-confidence);
}

static fdiv_status reckon(fdiv_job *job, reckoning *at, double confidence,
                          fdiv_interval_estimate *figures)
{
    const fdiv_joint *joint = at->joint;
    double margin = 0;
    set_ratios(at, true);
    FDIV_TRY(mean_of_f(job, at, 0, &figures->low));
    FDIV_TRY(sampling_margin(job, at, figures->low, confidence, &margin));
    figures->low = shows_difference(joint, confidence) ? figures->low - margin : 0;
    set_ratios(at, false);
    FDIV_TRY(mean_of_f(job, at, shortfall(joint), &figures->value));
    double room = room_above(joint, confidence);
    FDIV_TRY(mean_of_f(job, at, room, &figures->high));
    /* The coin cannot move an f with a kink, such as tv's, far from it; that grows as the root of
     * kl. */
    if (isnan(at->divergence->curvature) && joint->size > room)
        figures->high = fmax(figures->high, figures->value * sqrt(1 + room / joint->size));
    figures->high += is_open(at, FDIV_P) || is_open(at, FDIV_Q) ? INFINITY : margin;
    return FDIV_OK;
}

fdiv_status fdiv_joint_figures(fdiv_job *job, const fdiv_joint *joint,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_interval_estimate *figures)
{
    fdiv_arena mark = job->arena;
    reckoning *at = FDIV_NEW(job, reckoning, 1);
    if (!at)
        return FDIV_NO_MEMORY;
    at->joint = joint;
    at->divergence = divergence;
    double bound = 0;
    FDIV_TRY(reckon(job, at, confidence, figures));
    FDIV_TRY(
        fdiv_bound_by_betting(job, &joint->tuning, &joint->sealed, divergence, confidence, &bound));
    *figures = (fdiv_interval_estimate){.value = fmax(figures->value, bound),
                                        .low = fmax(figures->low, bound),
                                        .high = fmax(figures->high, bound),
                                        .lower_bound = bound,
                                        .at_least = isinf(figures->high)};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
