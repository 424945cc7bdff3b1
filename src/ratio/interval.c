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

static double fade(double nats)
{
    return 1 / (1 + exp(-FDIV_TUNED(value_fade_rate) * nats));
}

static double relative_variance(const fdiv_figures *at)
{
    return at->variance / (at->mean_kl + at->noise);
}

/* Noise in the ratio raises the plug-in sum of an f with a kink, and lowers the variational form by
 * about as much. For any f, it also hides half of its variance from the sum. */
static double critic_value(const fdiv_divergence *divergence, const fdiv_figures *at)
{
    double between = fdiv_square((sqrt(at->seen) + sqrt(at->variational)) / 2);
    double seen = isnan(divergence->curvature) ? fmin(between, at->seen) : at->seen;
    return seen * (1 + fmin(relative_variance(at), 1) / 2);
}

/* The moments fill in where the critic has little evidence. Theirs is the log likelihood ratio of a
 * variance of 1 + u in each of the terms. */
static double find_value(const fdiv_divergence *divergence, const fdiv_figures *at,
                         const fdiv_fitted *c)
{
    double terms = fmax(at->terms, 1), u = 2 * fmax(at->moments, 0) / at->noise / terms;
    double of_moments = fdiv_clamp(at->moments, 0, 4 * at->noise * (at->terms + 2)) *
                        fade(terms * (u - log1p(u)) / 2 - c->value_moments_evidence);
    double kept = fade(at->evidence - c->value_evidence);
    double tail = c->value_tail * beyond_chance(at, at->tail, c->value_tail_chance);
    return kept * (critic_value(divergence, at) + tail) + (1 - kept) * of_moments;
}

/* The most kl in the moments that the critic may not have seen: the u that lies `t` of its own
 * standard errors above their excess, where the variance is noise (terms noise / 2 + 2 u). */
static double unseen(const fdiv_figures *at, const fdiv_fitted *c)
{
    double excess = at->moments - c->high_moments_seen * at->moments_seen;
    double reach = fdiv_square(c->high_moments_error * at->t) * at->noise;
    double u =
        excess + reach + sqrt(fmax(reach * (reach + 2 * excess + at->terms * at->noise / 2), 0));
    u = fmin(u, c->high_most_unseen * at->noise * (at->terms + 8));
    return fmax(u, c->high_weak * at->t * at->t * at->most_noise);
}

/* A learner that balances bias against variance misses a share of the divergence that grows with
 * its variance. Where the rows show only a little of the difference, that is more than it has seen.
 * A flexible learner of few terms has a bias that its variance does not show. */
static double missed(const fdiv_figures *at, const fdiv_fitted *c)
{
    double bias =
        fmin(FDIV_TUNED(flexible_bias) * at->flexible_share, FDIV_TUNED(flexible_most_bias));
    return at->t * c->high_variance * fmax(relative_variance(at), bias) * at->seen;
}

void fdiv_find_interval(const fdiv_divergence *divergence, const fdiv_figures *at,
                        const fdiv_fitted *c, fdiv_interval_estimate *estimate)
{
    double value = find_value(divergence, at, c);
    double sampling = fdiv_square(sqrt(at->seen) + c->high_error * at->t * at->error) - at->seen;
    double others = fdiv_square(sampling) + fdiv_square(unseen(at, c)) +
                    fdiv_square(missed(at, c)) + fdiv_square(c->high_past * at->t * at->past);
    double tail = c->high_tail * at->tail +
                  c->high_tail_error * at->t * sqrt(fmax(at->tail, 0) * at->most_noise);
    tail = beyond_chance(at, tail, c->high_tail_chance);
    double high = fmax(at->seen + sqrt(others + tail * tail), value);

    double error = fmax(at->least_error, sqrt(at->noise / 2)); /* a normal shift has the second */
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
