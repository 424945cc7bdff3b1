#include "density/misfit.h"

#include "base/algebra.h"

/* Marsaglia and Tsang (2000). */
static double random_gamma(fdiv_random *random, double shape)
{
    double factor = shape < 1 ? pow(fdiv_random_uniform(random), 1 / shape) : 1;
    double d = shape + (shape < 1) - 1.0 / 3;
    for (;;) {
        double z = fdiv_random_normal(random), root = 1 + z / sqrt(9 * d), v = root * root * root;
        if (v > 0 && log(fdiv_random_uniform(random)) < z * z / 2 + d - d * v + d * log(v))
            return factor * d * v;
    }
}

/* Fills rows `first` to `end - 1`. */
static fdiv_status draw_component(fdiv_job *job, fdiv_component it, fdiv_random *random,
                                  size_t first, size_t end, fdiv_latent draws)
{
    size_t width = draws.width;
    fdiv_arena mark = job->arena;
    fdiv_latent own;
    FDIV_TRY(fdiv_latent_new(job, width, end - first, &own));
    double *whitening = FDIV_NEW(job, double, 2 * width * width), *root = whitening + width * width;
    memcpy(whitening, it.scatter, width * width * sizeof *whitening);
    fdiv_whiten(whitening, width);
    fdiv_times_transpose(it.scatter, whitening, width, root); /* Cholesky's factor */
    float *scales = FDIV_NEW(job, float, own.count);
    double shape = it.density->freedom / 2.0;
    for (size_t i = 0; i < own.count; i++)
        scales[i] = (float)fmin(sqrt(shape / random_gamma(random, shape)), 1e6);
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < own.count; i++)
            fdiv_latent_column(own, j)[i] = scales[i] * (float)fdiv_random_normal(random);
    FDIV_TRY(fdiv_latent_multiply(job, root, own));
    for (size_t j = 0; j < width; j++)
        for (size_t i = first; i < end; i++)
            fdiv_latent_column(draws, j)[i] = it.mean[j] + fdiv_latent_column(own, j)[i - first];
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_draw_from_mixture(fdiv_job *job, const fdiv_mixture *mixture, size_t count,
                                   fdiv_random random, fdiv_latent *draws)
{
    FDIV_TRY(fdiv_latent_new(job, mixture->width, count, draws));
    double share = 0;
    for (size_t k = 0, first = 0; k < mixture->count; k++) {
        fdiv_component it = fdiv_component_of(mixture, k);
        share = k + 1 < mixture->count ? fmin(share + *it.share, 1) : 1;
        size_t end = (size_t)(share * (double)draws->count + 0.5);
        if (end > first)
            FDIV_TRY(draw_component(job, it, &random, first, end, *draws));
        first = end;
    }
    return FDIV_OK;
}

/* Whitens the rows in place. The table borrows them. */
static fdiv_status whitened_table(fdiv_job *job, const fdiv_misfit *misfit, fdiv_latent rows,
                                  size_t count, fdiv_table *table)
{
    FDIV_TRY(fdiv_latent_multiply(job, misfit->whitening, rows));
    FDIV_TRY(fdiv_table_new(job, "a density model", count, rows.width, table));
    for (size_t j = 0; j < rows.width; j++)
        table->values[j] =
            (fdiv_values){(const char *)fdiv_latent_column(rows, j), sizeof(float), FDIV_FLOAT32};
    return FDIV_OK;
}

/* The rows keep their units and weights, and each draw is a unit. */
static fdiv_status set_units(fdiv_job *job, const fdiv_points *points, fdiv_pair *pair)
{
    size_t count = points->count, draws = pair->side[FDIV_Q].rows, units = 0;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, count + draws);
    uint32_t *numbers = FDIV_NEW(job, uint32_t, fdiv_points_units(points)); /* plus one */
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &numbers[points->units[i]];
        *number = *number ? *number : (uint32_t)++units;
        of_row[i] = *number - 1;
    }
    for (size_t i = 0; i < draws; i++)
        of_row[count + i] = (uint32_t)(units + i);
    fdiv_pair_set_blocks(pair, 1, 1);
    pair->units.side[FDIV_P].design_effect = points->design_effect;
    if (units < count)
        FDIV_TRY(fdiv_units_assign(job, of_row, units + draws, &pair->units));
    return fdiv_units_weigh(
        job, (fdiv_values){(const char *)points->weights, sizeof(float), FDIV_FLOAT32},
        fdiv_all_rows(count), &pair->units.side[FDIV_P]);
}

fdiv_status fdiv_measure_misfit(fdiv_job *job, const fdiv_density *model, const fdiv_points *points,
                                double confidence, fdiv_misfit *misfit)
{
    const size_t fewest_draws = 2048, most_rows = 1 << 14, most_cells = 1 << 21;
    size_t width = model->flow.width;
    *misfit = (fdiv_misfit){.whitening = FDIV_NEW(job, double, width *width)};
    for (size_t k = 0; k < model->mixture->count; k++) {
        fdiv_component it = fdiv_component_of(model->mixture, k);
        for (size_t i = 0; i < width * width; i++)
            misfit->whitening[i] += *it.share * it.scatter[i];
    }
    fdiv_whiten(misfit->whitening, width);

    fdiv_points head;
    fdiv_latent rows, draws;
    fdiv_pair *pair = FDIV_NEW(job, fdiv_pair, 1);
    *pair = (fdiv_pair){.width = width, .columns = FDIV_NEW(job, fdiv_column, width)};
    FDIV_TRY(fdiv_points_head(job, points, fdiv_min(most_rows, most_cells / width), &head));
    FDIV_TRY(fdiv_flow_apply(job, &model->flow, &head, &rows, NULL));
    FDIV_TRY(fdiv_draw_from_mixture(job, model->mixture, fdiv_max(head.count, fewest_draws),
                                    fdiv_random_stream(job->seed, "draws for the misfit", 0),
                                    &draws));
    FDIV_TRY(whitened_table(job, misfit, rows, head.count, &pair->side[FDIV_P]));
    FDIV_TRY(whitened_table(job, misfit, draws, draws.count, &pair->side[FDIV_Q]));
    FDIV_TRY(set_units(job, &head, pair));

    fdiv_ratio_fit *fit = NULL;
    fdiv_divergence kl;
    FDIV_TRY(fdiv_divergence_named(job, "kl", &kl));
    FDIV_TRY(fdiv_fit_ratio(job, pair, NULL, &fit));
    misfit->fit = fit;
    double total = fdiv_points_rows(&head), spike = FDIV_TUNED(model_spike_log_ratio);
    for (size_t i = 0; i < head.count; i++)
        misfit->spike_share +=
            fdiv_held_out_log_ratio(fit, i) > spike ? head.weights[i] / total : 0;
    return fdiv_ratio_estimate(job, fit, &kl, confidence, false, &misfit->kl);
}

fdiv_status fdiv_misfit_at(fdiv_job *job, const fdiv_misfit *misfit, fdiv_latent rows, size_t count,
                           double *log_ratios)
{
    fdiv_arena mark = job->arena;
    fdiv_latent copy;
    fdiv_table table;
    FDIV_TRY(fdiv_latent_new(job, rows.width, rows.count, &copy));
    memcpy(copy.at, rows.at, rows.width * rows.count * sizeof *rows.at);
    FDIV_TRY(whitened_table(job, misfit, copy, count, &table));
    FDIV_TRY(fdiv_ensemble_score(job, &misfit->fit->ensemble, &table, log_ratios));
    for (size_t i = 0; i < count; i++)
        log_ratios[i] = fdiv_calibrate(&misfit->fit->calibration, log_ratios[i]);
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
