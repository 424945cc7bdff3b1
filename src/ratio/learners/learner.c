#include "ratio/learners/learner.h"

const fdiv_learner fdiv_learners[] = {
    {"gaussian", &fdiv_gaussian_model, 0, .patience = 5},
    {"quadratic", &fdiv_quadratic_model, 0, .patience = 2},
    {"curves", &fdiv_sparse_model, 0, .patience = 1, .is_selective = true},
    {"tables", &fdiv_whole_tables_model, 0, .patience = 1, .is_selective = true},
    {"additive", &fdiv_additive_model, 1, .patience = 1, .uses_offset = true},
    {"sources", &fdiv_sources_model, 1, .patience = 1, .is_flexible = true},
    {"surfaces", &fdiv_surfaces_model, 1, .patience = 1, .is_flexible = true},
    {"network", &fdiv_network_model, 2, .patience = 3, .is_flexible = true, .uses_offset = true},
    {"fresh network", &fdiv_network_model, 2, .patience = 3, .is_flexible = true,
     .needs_rows = true},
    {"mixture", &fdiv_mixture_model, 2, .patience = 2, .is_flexible = true},
    {"raw mixture", &fdiv_raw_mixture_model, 2, .patience = 2, .is_flexible = true},
    {"boosting", &fdiv_slow_tables_model, 2, .patience = 1, .is_flexible = true,
     .uses_offset = true},
    {"trees", &fdiv_stored_trees_model, .tier = 2},
};
_Static_assert(FDIV_COUNT(fdiv_learners) == FDIV_LEARNERS, "FDIV_LEARNERS sizes every stack");

static size_t pick_rows(const fdiv_fold *fold, int side, size_t most, uint32_t *picks)
{
    float sign = side == FDIV_P ? 1 : -1;
    size_t count = 0;
    for (uint32_t i = 0; i < fold->rows.count && count < most; i++) {
        picks[count] = i;
        count += sign * fold->fit.side[i] > 0;
    }
    return count;
}

static fdiv_status copy_rows(fdiv_job *job, fdiv_tile rows, const uint32_t *picks, size_t count,
                             fdiv_latent *copy)
{
    FDIV_TRY(fdiv_latent_new(job, rows.width, count, copy));
    for (size_t j = 0; j < rows.width; j++)
        for (size_t i = 0; i < count; i++)
            fdiv_latent_column(*copy, j)[i] = fdiv_feature(rows, j)[picks[i]];
    return FDIV_OK;
}

fdiv_status fdiv_gather_side(fdiv_job *job, const fdiv_fold *fold, fdiv_span features, int side,
                             size_t most, fdiv_side_rows *gathered)
{
    uint32_t *picks = FDIV_NEW(job, uint32_t, fdiv_min(fold->rows.count, most));
    size_t count = pick_rows(fold, side, most, picks);
    FDIV_TRY(copy_rows(job, fdiv_tile_span(fold->rows, features), picks, count, &gathered->rows));
    gathered->weights = FDIV_NEW(job, float, gathered->rows.count);
    gathered->total = 0;
    for (size_t i = 0; i < count; i++)
        gathered->total += gathered->weights[i] = fabsf(fold->fit.side[picks[i]]);
    return FDIV_OK;
}

fdiv_status fdiv_gather_sides(fdiv_job *job, const fdiv_fold *fold, fdiv_span features, size_t most,
                              fdiv_latent *gathered, fdiv_logistic *fit)
{
    uint32_t *picks = FDIV_NEW(job, uint32_t, fdiv_min(fold->rows.count + 1, 2 * most));
    size_t count = pick_rows(fold, FDIV_P, most, picks);
    count += pick_rows(fold, FDIV_Q, most, picks + count);
    FDIV_TRY(copy_rows(job, fdiv_tile_span(fold->rows, features), picks, count, gathered));
    size_t padded = gathered->count;
    float *side = FDIV_NEW(job, float, 4 * padded);
    *fit = (fdiv_logistic){padded, side, side + padded, side + 2 * padded, side + 3 * padded};
    double totals[FDIV_SIDES] = {0};
    for (size_t i = 0; i < count; i++) {
        side[i] = fold->fit.side[picks[i]];
        totals[side[i] < 0] += fabsf(side[i]);
    }
    float prior = (float)log(totals[FDIV_P] / totals[FDIV_Q]);
    for (size_t i = 0; i < count; i++)
        fit->logits[i] = prior;
    return FDIV_OK;
}

/* The likelihoods may share any factor. */
static void apply_bayes_rule(fdiv_mixture_prior *prior, double values[FDIV_PRIOR_VARIANCES])
{
    double total = 0;
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        total += values[s] *= prior->weights[s];
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        prior->responsibilities[s] += values[s] /= total;
}

void fdiv_prior_posterior(fdiv_mixture_prior *prior, double values[FDIV_PRIOR_VARIANCES])
{
    double largest = values[0];
    for (int s = 1; s < FDIV_PRIOR_VARIANCES; s++)
        largest = fmax(largest, values[s]);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        values[s] = exp(values[s] - largest);
    apply_bayes_rule(prior, values);
}

/* Under the variance v, the marginal likelihood is exp(g^2 u / 2) / sqrt(1 + w v), where
 * u = v / (1 + w v) is the posterior variance. */
double fdiv_prior_shrinkage(fdiv_mixture_prior *prior, const double variances[FDIV_PRIOR_VARIANCES],
                            double slope, double weight)
{
    double u[FDIV_PRIOR_VARIANCES], values[FDIV_PRIOR_VARIANCES];
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++) {
        double kept = 1 / (1 + weight * variances[s]);
        u[s] = variances[s] * kept;
        values[s] = sqrt(kept);
    }
    for (int s = 0; s < FDIV_PRIOR_VARIANCES - 1; s++)
        values[s] *= exp(slope * slope / 2 * (u[s] - u[FDIV_PRIOR_VARIANCES - 1]));
    apply_bayes_rule(prior, values);
    return fdiv_dot(values, u, FDIV_PRIOR_VARIANCES);
}

void fdiv_prior_update(fdiv_mixture_prior *prior)
{
    double total = 0, null = FDIV_TUNED(prior_null_count), other = FDIV_TUNED(prior_effect_count);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++)
        total += prior->weights[s] = prior->responsibilities[s] + (s == 0 ? null : other);
    for (int s = 0; s < FDIV_PRIOR_VARIANCES; s++) {
        prior->weights[s] /= total;
        prior->responsibilities[s] = 0;
    }
}
