#include "neural/class.h"

fdiv_network_class fdiv_network_class_of(fdiv_shallow shape, double weight_limit)
{
    double width = (double)shape.width;
    double inner = shape.relu ? 1 : fmax(sqrt(width) * log(width), 1);
    return (fdiv_network_class){shape, inner, 2 * weight_limit / width, weight_limit};
}

typedef struct {
    double least, most, steepest;
} term_range;

/* Of one side's term, for g from `low` to `high`. The extremes of every built-in term's slope are
 * at the ends, which the grid includes. */
static term_range range_of_term(const fdiv_objective *objective, int side, double low, double high)
{
    enum { steps = 128 };
    const double step = 1e-7;
    term_range range = {INFINITY, -INFINITY, 0};
    for (int i = 0; i <= steps; i++) {
        double g = low + (high - low) * i / steps, term = fdiv_objective_term(objective, side, g);
        double beside = fdiv_objective_term(objective, side, i == 0 ? g + step : g - step);
        range = (term_range){fmin(range.least, term), fmax(range.most, term),
                             fmax(range.steepest, fabs(term - beside) / step)};
    }
    if (objective->loss.kind == FDIV_LOSS_LOGISTIC && isnan(objective->divergence->curvature))
        range.steepest = INFINITY; /* f' jumps */
    return range;
}

/* Symmetrisation and contraction bound the mean of the largest deviation, and McDiarmid's
 * inequality its excess over that: see docs/neural.md. */
fdiv_class_bound fdiv_network_class_bound(const fdiv_network_class *class,
                                          const fdiv_objective *objective,
                                          const double independent[FDIV_SIDES], double confidence)
{
    double inputs = (double)class->shape.features + 1, offset = class->offset, inner = class->inner;
    double total = (double)class->shape.width * class->outer; /* of the outer weights */
    /* The largest size of g, and C in the Rademacher complexity C / sqrt(n). */
    double largest = class->shape.relu ? inputs * (offset + total * inner) : offset + total;
    double complexity = class->shape.relu ? inputs * (offset + 2 * total * inner)
                                          : offset + total * (0.5 + inner * inputs / 4);
    double low = fmax(objective->low, -largest), high = fmin(objective->high, largest);
    term_range terms[FDIV_SIDES];
    double mean = 0, squares = 0;
    for (int side = 0; side < FDIV_SIDES; side++) {
        term_range term = terms[side] = range_of_term(objective, side, low, high);
        /* The logarithm of a mean of e^g is steepest where all g are lowest. */
        double outer = objective->donsker_varadhan && side == FDIV_Q ? exp(-low) : 1;
        mean += 2 * outer * term.steepest * complexity / sqrt(independent[side]);
        squares += fdiv_square(outer * (term.most - term.least)) / independent[side];
    }
    double deviation = sqrt(squares * log(2 / (1 - confidence)) / 2);
    const fdiv_divergence *divergence = objective->divergence;
    double ceiling = fmin(fdiv_objective_value(objective, terms[FDIV_P].most, terms[FDIV_Q].least),
                          divergence->at_zero + divergence->at_infinity);
    return (fdiv_class_bound){isnan(mean) ? INFINITY : mean,
                              isnan(deviation) ? INFINITY : deviation,
                              !(mean + deviation < ceiling)};
}
