#include "density/terms.h"

void fdiv_add_variance(fdiv_terms *sum, double variance, double freedom)
{
    sum->variance += variance;
    sum->welch += variance * variance / freedom;
}

void fdiv_allow(fdiv_terms *sum, double below, double above)
{
    sum->below += below * below;
    sum->above += above * above;
}

fdiv_interval_estimate fdiv_sum_up(const fdiv_terms *sum)
{
    double level = (1 + sum->confidence) / 2;
    double freedom = sum->welch > 0 ? fdiv_square(sum->variance) / sum->welch : INFINITY;
    double sampling = sum->variance * fdiv_square(fdiv_student_quantile(level, fmax(freedom, 1)));
    double scale = fdiv_square(fdiv_normal_quantile(level) / 1.96); /* allowances are for 95 % */
    double both = sampling + scale * fdiv_square(sum->doubt);
    return (fdiv_interval_estimate){.value = sum->value,
                                    .low = sum->value - sqrt(both + scale * sum->below),
                                    .high = sum->value + sqrt(both + scale * sum->above),
                                    .model_based = true};
}

static bool has_enough_rows(const fdiv_points *points, double share)
{
    double needed =
        FDIV_TUNED(model_fewest_rows) + FDIV_TUNED(model_rows_a_column) * (double)points->width;
    return fdiv_points_rows(points) >= share * needed &&
           (double)fdiv_points_units(points) >= FDIV_TUNED(model_fewest_units);
}

/* A new category is the commonest cause of "at least", and takes no rows to see. */
static bool has_new_label(const fdiv_pair *pair, int first)
{
    for (const fdiv_column *it = pair->columns; it < pair->columns + pair->width; it++)
        for (size_t k = 0; it->counts[first] && it->counts[!first] && k < it->label_count; k++)
            if ((double)it->counts[first][k] > FDIV_TUNED(model_stray_rows) &&
                it->counts[!first][k] == 0)
                return true;
    return false;
}

fdiv_status fdiv_read_points(fdiv_job *job, const fdiv_pair *pair, int first, size_t x_width,
                             fdiv_points *sides, fdiv_terms *sum, fdiv_prepared *prepared)
{
    const size_t most_rows = 1 << 16, most_cells = 1 << 24, most_columns = 512;
    size_t count = x_width ? 1 : 2;
    sum->failure = !x_width && has_new_label(pair, first) ? FDIV_OUTSIDE
                   : pair->width > most_columns           ? FDIV_TOO_WIDE
                                                          : NULL;
    for (size_t s = 0; !sum->failure && s < count; s++) {
        FDIV_TRY(fdiv_points_read(job, pair, s ? !first : first,
                                  fdiv_min(most_rows, most_cells / count / pair->width),
                                  &sides[s]));
        sum->has_few_rows |= !has_enough_rows(&sides[s], 1);
        sum->failure =
            has_enough_rows(&sides[s], sum->checks_finite_kl ? 0.5 : 1) ? NULL : FDIV_TOO_FEW;
    }
    if (sum->failure)
        return FDIV_OK;
    FDIV_TRY(fdiv_prepare_points(job, pair->columns, x_width, sides, count, prepared));
    sum->has_ties = prepared->has_ties;
    fdiv_add_variance(sum, prepared->variance, INFINITY);
    fdiv_allow(sum, 0, FDIV_TUNED(model_allowance_coarse) * prepared->coarseness);
    if (prepared->is_beyond)
        sum->failure = x_width ? FDIV_POOR_FIT : FDIV_OUTSIDE;
    /* On ties, models seldom improve on a classifier that has a finite answer. */
    else if (sides->width == 0 || (sum->has_ties && sum->checks_finite_kl))
        sum->failure = FDIV_SINGULAR;
    return FDIV_OK;
}

fdiv_status fdiv_check_model(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                             double most_misfit, fdiv_terms *sum, fdiv_misfit *misfit)
{
    if (model->is_singular || model->unresolved > FDIV_TUNED(model_most_unresolved)) {
        sum->failure = model->is_singular ? FDIV_SINGULAR : FDIV_POOR_FIT;
        return FDIV_OK;
    }
    FDIV_TRY(fdiv_measure_misfit(job, model, points, sum->confidence, misfit));
    /* A misfit on a few rows may be the top of a spike of any height. */
    fdiv_interval_estimate *kl = &misfit->kl;
    bool is_concentrated = kl->at_least || misfit->spike_share > FDIV_TUNED(model_spike_share);
    if (!(kl->value <= (is_concentrated ? FDIV_TUNED(model_most_spike) : most_misfit)))
        sum->failure = FDIV_POOR_FIT;
    else if (kl->at_least)
        kl->high = kl->value + FDIV_TUNED(model_most_spike);
    return FDIV_OK;
}

/* A mean over the fitted rows is too high by half a nat for each parameter (Akaike, 1973). */
fdiv_status fdiv_add_negative_entropy(fdiv_job *job, const fdiv_density *model,
                                      const fdiv_points *points, double sign, double *terms,
                                      fdiv_terms *sum)
{
    /* The design effect is that of the worst column, and other parameters may have none. */
    double rows = fdiv_points_rows(points), most = model->parameters / (2 * rows);
    double least = most / points->design_effect;
    sum->value -= sign * (most + least) / 2;
    sum->doubt += sign * ((most - least) / 2 + FDIV_TUNED(model_allowance_optimism) * most);
    FDIV_TRY(fdiv_add_log_densities(job, model, points, sign, terms));

    fdiv_arena mark = job->arena;
    fdiv_misfit misfit = {0};
    FDIV_TRY(fdiv_check_model(job, model, points, FDIV_TUNED(model_most_misfit), sum, &misfit));
    fdiv_arena_rewind(&job->arena, mark);
    fdiv_interval_estimate kl = misfit.kl;
    double missed = kl.high - kl.value + FDIV_TUNED(model_allowance_misfit) * kl.value +
                    FDIV_TUNED(model_allowance_unresolved) * model->unresolved +
                    FDIV_TUNED(model_allowance_flexible) * model->roughness;
    double invented = kl.value - kl.low + model->unresolved;
    sum->value += sign * (kl.value + model->unresolved);
    fdiv_allow(sum, sign > 0 ? invented : missed, sign > 0 ? missed : invented);
    return FDIV_OK;
}

fdiv_status fdiv_add_mean(fdiv_job *job, const fdiv_points *points, const double *terms,
                          fdiv_terms *sum)
{
    fdiv_points_mean found;
    FDIV_TRY(fdiv_mean_of_terms(job, points, terms, &found));
    sum->value += found.mean;
    fdiv_add_variance(sum, found.variance, found.freedom);
    return FDIV_OK;
}
