#include "neural/objective.h"

static const double widest_log_ratio = 20; /* its 16th power is within a double */

fdiv_objective fdiv_objective_for(const fdiv_divergence *divergence, bool dual, double truncation)
{
    const double largest_exponent = 300;
    fdiv_objective objective = {.divergence = divergence, .low = -INFINITY, .high = INFINITY};
    switch (dual ? divergence->family : FDIV_F_OWN) {
    case FDIV_F_kl:
        objective.loss.kind = FDIV_LOSS_KL;
        objective.high = largest_exponent;
        break;
    case FDIV_F_chi2:
        objective.loss.kind = FDIV_LOSS_CHI2;
        break;
    case FDIV_F_hellinger2:
        objective.loss.kind = FDIV_LOSS_HELLINGER;
        objective.high = 1 - truncation;
        break;
    case FDIV_F_tv:
        objective.loss.kind = FDIV_LOSS_TV;
        objective.low = -(objective.high = 0.5);
        break;
    default:
        objective.loss.kind = FDIV_LOSS_LOGISTIC;
        objective.low = -(objective.high = widest_log_ratio);
    }
    objective.loss.cut = (float)objective.high;
    return objective;
}

/* The furthest g, up to `far`, at which one of the side's rows takes little from the value. */
static double clipping_point(const fdiv_objective *objective, int side, double far, double rows)
{
    const double nats = 0.125;
    double most = 2 + nats * rows, near = 0, sign = side == FDIV_Q ? 1 : -1;
    /* No sample is evidence of a ratio far beyond its size. */
    double largest = objective->loss.kind == FDIV_LOSS_LOGISTIC ? log(4 * rows) : most;
    far = fdiv_clamp(far, -largest, largest);
    for (int step = 0; step < 64; step++) {
        double middle = (near + far) / 2;
        if (sign * fdiv_objective_term(objective, side, middle) <= most)
            near = middle;
        else
            far = middle;
    }
    return near;
}

void fdiv_objective_clip(fdiv_objective *objective, const fdiv_pair *pair)
{
    double rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        rows[side] = (double)pair->side[side].rows / pair->units.side[side].mean_square_weight;
    objective->low = clipping_point(objective, FDIV_P, objective->low, rows[FDIV_P]);
    objective->high = clipping_point(objective, FDIV_Q, objective->high, rows[FDIV_Q]);
    if (objective->loss.kind == FDIV_LOSS_CHI2)
        objective->low = -2; /* a ratio of 0, below which the cost rises again */
}

double fdiv_objective_term(const fdiv_objective *objective, int side, double g)
{
    g = fdiv_clamp(g, objective->low, objective->high);
    if (objective->loss.kind == FDIV_LOSS_LOGISTIC) {
        double t = exp(g), slope = fdiv_slope(objective->divergence, t);
        return side == FDIV_P ? slope : t * slope - fdiv_f(objective->divergence, t);
    }
    switch (side == FDIV_P ? FDIV_LOSS_TV : objective->loss.kind) {
    case FDIV_LOSS_KL:
        return exp(g) - 1;
    case FDIV_LOSS_CHI2:
        return g + g * g / 4;
    case FDIV_LOSS_HELLINGER:
        return g / (1 - g);
    default:
        return g;
    }
}

double fdiv_objective_value(const fdiv_objective *objective, double mean_gain, double mean_cost)
{
    const double least_mean = 1e-9; /* of e^g: below it, the mean of e^g - 1 is rounding error */
    return mean_gain -
           (objective->donsker_varadhan ? log(fmax(1 + mean_cost, least_mean)) : mean_cost);
}
