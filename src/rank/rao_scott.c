#include "rank/rao_scott.h"

#include "base/numeric.h"

static const double least_effect = 0.01; /* keeps effective rows finite */

typedef double inner_products[FDIV_MOST_GROUPS]
                             [FDIV_MOST_GROUPS]; /* of groups: the lower triangle */

/* The trace of a squared covariance is the sum of the squared products of different groups. The
 * pairs of units within one group are taken to be like the others. */
static double squared_trace(inner_products products, size_t groups)
{
    double apart = 0, trace = 0, together = 0;
    for (size_t g = 0; g < groups; g++) {
        apart += 2 * fdiv_dot(products[g], products[g], g);
        trace += products[g][g];
        together += fdiv_square(products[g][g]);
    }
    return apart > 0 && trace * trace > together
               ? fmin(apart / (1 - together / (trace * trace)), trace * trace)
               : 0;
}

/* That trace for the mean of all the views, of which only some have scores. More views would
 * average away more of what varies from row to row, which is this `share` of the variance. */
static double squared_trace_of_mean(const fdiv_scores *scores, const double *lambda, size_t used,
                                    double share, double *scaled)
{
    inner_products of_view, of_mean = {{0}};
    double views = (double)scores->views, of_one = 0;
    for (size_t v = 0; v < scores->views; v++) {
        const double *of_groups = scores->differences + v * scores->groups * scores->count;
        for (size_t g = 0; g < scores->groups; g++) {
            for (size_t j = 0; j < used; j++)
                scaled[j] = lambda[j] * of_groups[g * scores->count + j];
            for (size_t h = 0; h <= g; h++)
                of_mean[g][h] +=
                    (of_view[g][h] = fdiv_dot(scaled, of_groups + h * scores->count, used)) / views;
        }
        of_one += squared_trace(of_view, scores->groups) / views;
    }
    return fmax(squared_trace(of_mean, scores->groups) -
                    share * share * of_one * (1 / views - 1 / (double)scores->total),
                0);
}

static double of_units(const double variances[FDIV_SCORE_VARIANCES])
{
    return variances[FDIV_SINGLES] + variances[FDIV_CLUSTERS] - variances[FDIV_NOISE];
}

/* The variance of a difference over the sum of the two sides' variances. */
static double pairing_of(const fdiv_scores *scores, double of_sides, double covariance)
{
    const fdiv_side_units *side = scores->units->side;
    double least = least_effect / fmax(side[FDIV_P].size, side[FDIV_Q].size);
    return scores->units->span_sides && of_sides > 0
               ? fdiv_clamp(1 - 2 * covariance / of_sides, least, 2)
               : 1;
}

/* A category that one heavy unit fills is as uncertain as one with a single row. */
static void weigh_labels(const fdiv_scores *scores, const bool units_matter[FDIV_SIDES],
                         fdiv_second_order *found)
{
    for (size_t c = 0; c < scores->count; c++) {
        double variance = 0, of_sides = 0, expected = 0;
        for (int side = 0; side < FDIV_SIDES; side++) {
            double own[FDIV_SCORE_VARIANCES];
            for (size_t kind = 0; kind < FDIV_SCORE_VARIANCES; kind++)
                own[kind] = scores->variances[side][kind][c];
            variance += units_matter[side] ? of_units(own) : own[FDIV_ALONE];
            of_sides += of_units(own);
            expected +=
                own[FDIV_PLAIN] * (double)scores->units->side[side].rows / found->rows[side];
        }
        variance *= pairing_of(scores, of_sides, scores->covariance[c]);
        found->of_label[c] = expected > 0 ? fmax(variance / expected, least_effect) : 1;
    }
}

fdiv_status fdiv_second_order_at(fdiv_job *job, const fdiv_scores *scores, size_t order,
                                 fdiv_second_order *found)
{
    size_t used = order ? fdiv_degrees_for(order) : scores->count;
    double *lambda = FDIV_NEW(job, double, 2 * used), sum = 0, k = (double)order;
    for (size_t j = 0; j < used; j++)
        sum += lambda[j] =
            order ? (j ? lambda[j - 1] : 1) * (k - (double)j) / (k + (double)j + 2) : 1;
    double groups = fmax((double)scores->cluster_groups - 1, 1);
    double relative_error = sqrt(2 * fdiv_dot(lambda, lambda, used) / groups) / sum;

    double effects[FDIV_SIDES], of_sides = 0, trace = 0, alone = 0, noise = 0;
    bool units_matter[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        const fdiv_side_units *units = &scores->units->side[side];
        double own[FDIV_SCORE_VARIANCES];
        for (size_t kind = 0; kind < FDIV_SCORE_VARIANCES; kind++)
            own[kind] = fdiv_dot(lambda, scores->variances[side][kind], used);
        /* With many categories the bias is most of the plug-in, and a few per cent of it matter. So
         * a small design effect that is within its error is dropped. */
        double error = relative_error * (own[FDIV_ALONE] - own[FDIV_SINGLES] + own[FDIV_NOISE]);
        units_matter[side] =
            of_units(own) - own[FDIV_ALONE] > fmin(2 * error, 0.15 * own[FDIV_ALONE]);
        double variance = units_matter[side] ? of_units(own) : own[FDIV_ALONE];
        bool varies = own[FDIV_PLAIN] * (double)units->rows > 1e-9; /* beyond rounding */
        effects[side] = units->count < 2 ? fdiv_assumed_design_effect(units)
                        : varies         ? fmax(variance / own[FDIV_PLAIN], least_effect)
                                         : units->mean_square_weight;
        of_sides += of_units(own);
        trace += variance;
        alone += own[FDIV_ALONE];
        noise += own[FDIV_NOISE];
    }
    double covariance = fdiv_dot(lambda, scores->covariance, used);
    double pairing = pairing_of(scores, of_sides, covariance);
    *found = (fdiv_second_order){.of_label = order ? NULL : FDIV_NEW(job, double, used)};
    for (int side = 0; side < FDIV_SIDES; side++)
        found->rows[side] = (double)scores->units->side[side].rows / (effects[side] * pairing);
    if (!order)
        weigh_labels(scores, units_matter, found);

    /* The groups give the shape. Their noise leaves the size in doubt, which widens the term. */
    double of_groups = (of_sides + noise - 2 * covariance) / (double)scores->views;
    if (!(of_groups > 0 && trace > 0))
        return FDIV_OK;
    double squared = squared_trace_of_mean(scores, lambda, used, (alone + noise) / (trace + noise),
                                           lambda + used);
    found->concentration = fmin(squared / fdiv_square(of_groups), 1) *
                           fdiv_square(1 + 2 * relative_error * noise / (trace * pairing));
    return FDIV_OK;
}
