#include "ratio/interval.h"

#include "base/numeric.h"

/* With y the leading order of the common scale's x, and Y the largest y, x = -Y ln(1 - y / Y). That
 * is exact for the alpha family, in which Y is negative where f grows as a power, and within 10 %
 * for js and tv. */
static double leading_order(const fdiv_divergence *divergence, double mean)
{
    return fdiv_square(fdiv_shift_of_divergence(divergence, mean)) / 2;
}

static double saturation(const fdiv_divergence *divergence)
{
    double a = divergence->family == FDIV_F_chi2 ? 2 : divergence->parameter;
    return divergence->family == FDIV_F_chi2 || divergence->family == FDIV_F_alpha
               ? 1 / (a * (1 - a))
               : leading_order(divergence, divergence->at_zero + divergence->at_infinity);
}

double fdiv_to_common_scale(const fdiv_divergence *divergence, double mean)
{
    double y = leading_order(divergence, mean), most = saturation(divergence);
    return isinf(most) ? y : -most * log1p(-fmin(y / most, 1 - 1e-14));
}

static double from_common_scale(const fdiv_divergence *divergence, double x)
{
    double most = saturation(divergence), y = isinf(most) ? x : -most * expm1(-x / most);
    return fdiv_divergence_of_shift(divergence, sqrt(2 * y));
}

/* Of so many features, one has a few rows in its tail by chance. */
static double beyond_chance(const fdiv_figures *at, double tail, double rows_by_chance)
{
    return fmax(tail - rows_by_chance * log1p(at->features) * at->most_noise / at->noise / at->rows,
                0);
}

/* The noise of the folds' models hides half of their variance from the plug-in sum. The moments
 * fill in where they are significant and the critic has seen little. */
static double find_value(const fdiv_figures *at, const fdiv_fitted *c)
{
    double kept = 1 / (1 + exp(c->value_fade_rate * (c->value_fade_evidence - at->evidence)));
    double missed = at->variance / 2 / (at->mean_kl + at->noise);
    double chance = at->terms * fdiv_square(c->value_moments_z * at->noise) / 2;
    double square = fdiv_square(fmax(at->moments, 0)), room = at->noise * (at->terms + 2);
    double excess = fdiv_clamp(at->moments - kept * at->moments_seen, 0, room) * square /
                    (square + chance + 1e-300) * room / (room + at->moments_seen);
    return kept * at->seen * (1 + fmin(missed, 0.5)) + c->value_moments * excess +
           c->value_tail * beyond_chance(at, at->tail, c->value_tail_chance);
}

/* The most kl in the moments that the critic may not have seen: the u that lies `t` of its own
 * standard errors above their excess, where the variance is noise (terms noise / 2 + 2 u). */
static double unseen(const fdiv_figures *at, const fdiv_fitted *c)
{
    double excess = c->high_moments * at->moments - at->moments_seen;
    double reach = fdiv_square(FDIV_TUNED(moments_quantile) * at->t) * at->noise;
    double u =
        excess + reach + sqrt(fmax(reach * (reach + 2 * excess + at->terms * at->noise / 2), 0));
    return fmax(fmin(u, c->high_most_unseen * at->noise * (at->terms + 8)),
                c->high_weak * at->t * at->t * at->most_noise);
}

/* A ratio with no simple form is learnt at about the rate 1 / sqrt(rows), and never wholly. */
static double missed(const fdiv_figures *at, const fdiv_fitted *c)
{
    double slow = c->high_rough / sqrt(at->rows) + c->high_lasting * (at->features > 1);
    double share =
        c->high_variance * at->variance / (at->mean_kl + at->noise) + slow * at->roughness;
    return at->t * fmin(share, 1) * at->seen;
}

void fdiv_find_interval(const fdiv_divergence *divergence, const fdiv_figures *at,
                        const fdiv_fitted *c, fdiv_interval_estimate *estimate)
{
    double value = find_value(at, c);
    double sampling = fdiv_square(sqrt(at->seen) + c->high_error * at->t * at->error) - at->seen;
    double others = fdiv_square(sampling) + fdiv_square(unseen(at, c)) +
                    fdiv_square(missed(at, c)) + fdiv_square(c->high_past * at->t * at->past);
    double tail = at->tail * (FDIV_TUNED(far_tail_margin) +
                              FDIV_TUNED(far_tail_few_rows) * at->t / sqrt(at->tail_rows + 0.5));
    tail = beyond_chance(at, tail, c->high_tail_chance);
    double high = fmax(at->seen + sqrt(others + tail * tail), value);

    double error = fmax(c->low_error * at->least_error, c->low_noise * sqrt(at->noise));
    double root = at->is_different ? fmax(sqrt(at->least) - at->t * error, 0) : 0;

    estimate->value = from_common_scale(divergence, value);
    estimate->low = from_common_scale(divergence, fmin(root * root, value));
    estimate->high = from_common_scale(divergence, high);
    /* Where f grows as a power, a tail that dominates the upper end leaves it unknown. */
    estimate->at_least = at->at_least || isinf(estimate->high) ||
                         (saturation(divergence) < 0 && tail * tail > others &&
                          at->tail_rows >= FDIV_TUNED(far_tail_fewest_rows));
    estimate->high = estimate->at_least ? INFINITY : estimate->high;
}
