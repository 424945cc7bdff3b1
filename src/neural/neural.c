/* The neural estimator: the best value of a variational objective over a class of networks. */
#include "neural/neural.h"

/* The divergence that sampling noise alone feigns, at the normal quantile z, to a critic with so
 * many parameters: that of a ratio which is 1 + e on half of Q and 1 - e on the rest. */
static double noise_floor(const fdiv_neural_plan *plan, double parameters, double z)
{
    const fdiv_side_units *side = plan->rows->pair->units.side;
    const fdiv_divergence *divergence = plan->objective.divergence;
    double chi_square = parameters + z * sqrt(2 * parameters) + z * z;
    double e = sqrt(chi_square * (1 / (double)side[FDIV_P].count + 1 / (double)side[FDIV_Q].count));
    return e < 1 ? (fdiv_f(divergence, 1 + e) + fdiv_f(divergence, 1 - e)) / 2 : INFINITY;
}

/* The class's best value lies between a held-out value and a training value, so the interval spans
 * both; and it reaches above them by a difference that the rows could hide. */
static fdiv_status widen(fdiv_job *job, const fdiv_neural_plan *plan, const fdiv_networks *trained,
                         fdiv_measure measure, double confidence, fdiv_interval_estimate *figures)
{
    double z = fdiv_normal_quantile((1 + confidence) / 2);
    double margin = fdiv_student_quantile((1 + confidence) / 2, measure.freedom) * measure.error;
    fdiv_measure training = measure;
    double flattery = 0;
    if (plan->holdout > 0) {
        fdiv_networks first = {trained->class, {trained->networks[0]}, 1};
        first.networks[0].scored = first.networks[0].split.training;
        FDIV_TRY(fdiv_neural_measure(job, plan, &first, &training));
    } else {
        flattery = noise_floor(plan, (double)trained->class.shape.offset, z);
    }
    double hidden = noise_floor(plan, (double)plan->rows->encoding.features, z);
    double high = fmax(fmax(measure.value, training.value), 0) + margin + hidden;
    *figures = (fdiv_interval_estimate){.value = measure.value,
                                        .low = measure.value - margin - flattery,
                                        .high = measure.at_least ? INFINITY : high,
                                        .lower_bound = NAN,
                                        .at_least = measure.at_least};
    return FDIV_OK;
}

/* Both are for the rows that one network is trained on, which must be independent. */
static void set_guarantees(const fdiv_options *options, const fdiv_neural_plan *plan,
                           const fdiv_networks *trained, fdiv_neural_estimate *estimate)
{
    double rows[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++)
        rows[side] =
            (double)fdiv_shallow_arc(plan->rows, side, trained->networks[0].split.training).count;
    double fewer = fmin(rows[FDIV_P], rows[FDIV_Q]);
    estimate->has_bound = fewer > 0 && fdiv_rows_are_independent(&plan->rows->pair->units);
    if (!estimate->has_bound)
        return;
    double confidence = 1 - (1 - options->confidence) / (double)plan->class_count;
    estimate->bound = fdiv_network_class_bound(&trained->class, &plan->objective, rows, confidence);
    estimate->rate = fdiv_neural_rate_of(options, plan, &trained->class, fewer);
}

static fdiv_status summarise(fdiv_job *job, const fdiv_options *options,
                             const fdiv_neural_plan *plan, const fdiv_networks *trained,
                             fdiv_neural_estimate *estimate)
{
    double epochs = 0;
    for (size_t i = 0; i < trained->count; i++)
        epochs += trained->networks[i].fit.epochs;
    *estimate = (fdiv_neural_estimate){.class = trained->class,
                                       .objective = plan->objective,
                                       .holdout = plan->holdout,
                                       .networks = trained->count,
                                       .epochs = (size_t)ceil(epochs / (double)trained->count),
                                       .batch = plan->batch};
    set_guarantees(options, plan, trained, estimate);
    fdiv_measure measure;
    FDIV_TRY(fdiv_neural_measure(job, plan, trained, &measure));
    return widen(job, plan, trained, measure, options->confidence, &estimate->interval);
}

fdiv_status fdiv_estimate_by_network(fdiv_job *job, const fdiv_options *options,
                                     const fdiv_pair *pair, fdiv_divergences divergences,
                                     fdiv_neural_estimate *estimates)
{
    for (size_t i = 0; i < divergences.count; i++)
        FDIV_TRY(fdiv_neural_check(job, options, &divergences.items[i]));
    fdiv_shallow_rows rows;
    bool split = fdiv_neural_holdout(options) > 0;
    FDIV_TRY(fdiv_shallow_rows_prepare(job, pair, split, &rows));
    if (split && rows.folds < 3)
        FDIV_TRY(fdiv_note(job, "too few independent rows to train a network and test it: "
                                "each sample needs three or more"));

    fdiv_networks own, of_ratio = {0}; /* networks of the log ratio serve every divergence */
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_neural_plan plan = fdiv_neural_plan_for(options, &rows, &divergences.items[i]);
        bool shared = plan.objective.loss.kind == FDIV_LOSS_LOGISTIC && !options->preset;
        fdiv_networks *trained = shared ? &of_ratio : &own;
        if (!shared || of_ratio.count == 0)
            FDIV_TRY(fdiv_neural_train(job, &plan, trained));
        FDIV_TRY(summarise(job, options, &plan, trained, &estimates[i]));
    }
    return FDIV_OK;
}
