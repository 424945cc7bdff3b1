#include "density/estimate.h"

#include "density/entropies.h"
#include "density/kl.h"

/* A large kl with a long interval above it may be far larger than the classifier has learnt. */
static bool is_doubtful(const fdiv_interval_estimate *estimate)
{
    return estimate->at_least ||
           (estimate->value > FDIV_TUNED(model_doubtful_kl) &&
            estimate->high > (1 + FDIV_TUNED(model_doubtful_share)) * estimate->value);
}

/* The kl of side `first` from the other, by the classifier and, if that is doubtful, by models. */
static fdiv_status estimate_kl(fdiv_job *job, const fdiv_ratio_fit *fit, int first,
                               double confidence, fdiv_interval_estimate *estimate)
{
    const fdiv_pair *pair = fit->all.subfolds.pair;
    size_t x_width = fit->ensemble.features.x_width;
    fdiv_divergence kl;
    FDIV_TRY(fdiv_divergence_named(job, first == FDIV_P ? "kl" : "reverse_kl", &kl));
    FDIV_TRY(fdiv_ratio_estimate(job, fit, &kl, confidence, false, estimate));
    if (!is_doubtful(estimate) || (x_width && first == FDIV_Q))
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    fdiv_terms sum = {.confidence = confidence, .checks_finite_kl = !estimate->at_least};
    fdiv_stage(job, "modelling the densities", 0);
    FDIV_TRY(x_width ? fdiv_model_information(job, pair, x_width, &sum)
                     : fdiv_model_kl(job, pair, first, &sum));
    fdiv_arena_rewind(&job->arena, mark);
    fdiv_interval_estimate found = fdiv_sum_up(&sum);
    if (sum.has_few_rows) {
        sum.failure = FDIV_TOO_FEW;
        sum.possible_kl = fmin(sum.possible_kl, found.value);
    }
    /* Models that find less than the classifier has shown have missed something, such as the fine
     * structure of ties. Elsewhere past ln M, only its bound is sure enough to show that. */
    double shown = estimate->at_least && !sum.has_ties ? estimate->lower_bound : estimate->low;
    if (!sum.failure &&
        !(isfinite(found.high) && (sum.has_ties ? found.value : found.high) > shown))
        sum.failure = FDIV_POOR_FIT;
    if (!sum.failure) {
        *estimate = found;
    } else if (estimate->at_least || sum.possible_kl > estimate->high) {
        estimate->at_least = true;
        estimate->high = INFINITY;
        estimate->model_failure = sum.failure;
    }
    return FDIV_OK;
}

fdiv_status fdiv_estimate_by_models(fdiv_job *job, const fdiv_ratio_fit *fit,
                                    fdiv_divergences divergences, double confidence,
                                    fdiv_interval_estimate *estimates)
{
    fdiv_interval_estimate of_side[FDIV_SIDES];
    bool is_known[FDIV_SIDES] = {false};
    for (size_t i = 0; i < divergences.count; i++) {
        fdiv_family family = divergences.items[i].family;
        bool needs[] = {family == FDIV_F_kl || family == FDIV_F_jeffreys,
                        family == FDIV_F_reverse_kl || family == FDIV_F_jeffreys};
        fdiv_interval_estimate *own = &estimates[i], sum = {.lower_bound = own->lower_bound};
        for (int side = 0; is_doubtful(own) && side < FDIV_SIDES; side++) {
            if (!needs[side])
                continue;
            if (!is_known[side])
                FDIV_TRY(estimate_kl(job, fit, side, confidence, &of_side[side]));
            is_known[side] = true;
            sum.value += of_side[side].value;
            sum.low += of_side[side].low;
            sum.high += of_side[side].high;
            sum.at_least |= of_side[side].at_least;
            sum.model_based |= of_side[side].model_based;
            sum.model_failure = sum.model_failure ? sum.model_failure : of_side[side].model_failure;
        }
        if (sum.model_based || sum.model_failure) {
            *own = sum;
            own->value = fmax(sum.value, sum.lower_bound);
            own->low = fmax(sum.low, sum.lower_bound);
            own->high = fmax(sum.high, sum.lower_bound);
        }
    }
    return FDIV_OK;
}
