#include "neural/neural.h"

#include "data/weighted_rows.h"
#include "neural/network.h"

/* What sampling noise alone adds to the training value of a critic with k parameters, at the normal
 * quantile z: (f(1 + e) + f(1 - e)) / 2, where e^2 = (k + z sqrt(2 k) + z^2) (1/N + 1/M) comes from
 * the chi-square distribution on k degrees of freedom, and N and M count effective units. */
static double noise_floor(const fdiv_neural_plan *plan, double parameters, double z)
{
    const fdiv_side_units *side = plan->rows->pair->units.side;
    const fdiv_divergence *divergence = plan->objective.divergence;
    double chi_square = parameters + z * sqrt(2 * parameters) + z * z;
    double e = sqrt(chi_square * (1 / fdiv_effective_units(&side[FDIV_P]) +
                                  1 / fdiv_effective_units(&side[FDIV_Q])));
    return e < 1 ? (fdiv_f(divergence, 1 + e) + fdiv_f(divergence, 1 - e)) / 2 : INFINITY;
}

/* The class's best value lies between a held-out value and a training value, so the interval spans
 * both. Its upper end also allows for a difference too small for the rows to show. */
static fdiv_status set_interval(fdiv_job *job, const fdiv_neural_settings *settings,
                                const fdiv_neural_plan *plan, const fdiv_networks *networks,
                                fdiv_interval_estimate *interval)
{
    double *influence = NULL;
    if (settings->wants_influence)
        influence = FDIV_NEW(job, double, plan->rows->pair->units.count);
    fdiv_objective_estimate found;
    FDIV_TRY(
        fdiv_networks_evaluate(job, plan, networks->items, networks->count, influence, &found));
    double level = (1 + settings->confidence) / 2, z = fdiv_normal_quantile(level);
    const fdiv_units *units = &plan->rows->pair->units;
    double freedom = fmin(found.variance.freedom, fdiv_welch_freedom(units));
    double margin = fdiv_student_quantile(level, freedom) * sqrt(found.variance.variance);
    for (const fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++)
        if (side->weights && fdiv_effective_units(side) < 2) /* one unit shows no spread */
            margin = INFINITY;
    fdiv_objective_estimate training = found;
    fdiv_network first = networks->items[0];
    first.holdout = first.train;
    if (plan->holdout > 0)
        FDIV_TRY(fdiv_networks_evaluate(job, plan, &first, 1, NULL, &training));
    double optimism =
        plan->holdout > 0 ? 0 : noise_floor(plan, (double)first.class.shape.offset, z);
    double undetectable = noise_floor(plan, (double)plan->rows->map.features, z);
    double high = fmax(fmax(found.value, training.value), 0) + margin + undetectable;
    *interval = (fdiv_interval_estimate){.value = found.value,
                                         .low = found.value - margin - optimism,
                                         .high = found.at_least ? INFINITY : high,
                                         .lower_bound = NAN,
                                         .at_least = found.at_least,
                                         .influence = influence};
    return FDIV_OK;
}

/* The bound and the rate are for the rows that one network is trained on. */
static fdiv_neural_estimate describe(const fdiv_neural_settings *settings,
                                     const fdiv_neural_plan *plan, const fdiv_networks *networks)
{
    double epochs = 0, rows[FDIV_SIDES];
    for (size_t i = 0; i < networks->count; i++)
        epochs += networks->items[i].epochs;
    for (int side = 0; side < FDIV_SIDES; side++)
        rows[side] = (double)fdiv_neural_rows_in(plan->rows, side, networks->items->train).count;
    const fdiv_units *units = &plan->rows->pair->units;
    double fewer = fmin(rows[FDIV_P], rows[FDIV_Q]);
    fdiv_neural_estimate estimate = {.class = networks->items->class,
                                     .plan = *plan,
                                     .networks = networks->count,
                                     .epochs = (size_t)ceil(epochs / (double)networks->count),
                                     .has_bound = fewer > 0 && fdiv_rows_are_independent(units) &&
                                                  !fdiv_has_weights(units)};
    if (!estimate.has_bound)
        return estimate;
    double bonferroni = 1 - (1 - settings->confidence) / (double)plan->class_count;
    estimate.bound = fdiv_network_class_bound(&estimate.class, &plan->objective, rows, bonferroni);
    estimate.rate = fdiv_neural_rate_of(settings, plan->objective.divergence->family,
                                        &estimate.class.shape, fewer);
    return estimate;
}

fdiv_status fdiv_estimate_by_network(fdiv_job *job, const fdiv_neural_settings *settings,
                                     const fdiv_pair *pair, fdiv_divergences divergences,
                                     fdiv_neural_estimate *estimates)
{
    fdiv_neural_rows *rows = FDIV_NEW(job, fdiv_neural_rows, 1);
    FDIV_TRY(fdiv_neural_rows_prepare(job, pair, settings->holdout > 0, rows));
    if (settings->holdout > 0 && rows->folds < 3)
        FDIV_TRY(fdiv_note(job, "too few independent rows to train a network and test it: "
                                "each sample needs three or more"));

    fdiv_networks own, of_ratio = {0}; /* networks of the log ratio serve every divergence */
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_neural_plan plan = fdiv_neural_plan_for(settings, rows, &divergences.items[i]);
        bool shared = plan.objective.loss.kind == FDIV_LOSS_LOGISTIC && !settings->preset;
        fdiv_networks *networks = shared ? &of_ratio : &own;
        if (!shared || of_ratio.count == 0)
            FDIV_TRY(fdiv_networks_cross_fit(job, &plan, networks));
        estimates[i] = describe(settings, &plan, networks);
        FDIV_TRY(set_interval(job, settings, &plan, networks, &estimates[i].interval));
    }
    return FDIV_OK;
}
