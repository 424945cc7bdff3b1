#include "information/ceiling.h"

#include "base/numeric.h"
#include "inference/tuning.h"
#include "information/axis.h"

fdiv_status fdiv_find_classes(fdiv_job *job, const fdiv_pair *paired, size_t first, size_t width,
                              fdiv_classes *classes)
{
    const fdiv_side_units *units = &paired->units.side[FDIV_P];
    size_t rows = units->rows, repeats = 0, count = 0;
    uint32_t *of_row = FDIV_NEW(job, uint32_t, rows);
    *classes = (fdiv_classes){.of_row = of_row};
    fdiv_arena mark = job->arena;
    uint64_t *hashes = FDIV_NEW(job, uint64_t, rows);
    fdiv_hash_rows(paired->side[FDIV_P].values + first, width, fdiv_all_rows(rows), hashes);
    FDIV_TRY(fdiv_match_hashes(job, hashes, rows, of_row, &repeats));
    fdiv_arena_rewind(&job->arena, mark);
    if (3 * repeats < rows)
        return FDIV_OK;
    double *shares = FDIV_NEW(job, double, rows - repeats), unseen = 0;
    size_t *only_unit = FDIV_NEW(job, size_t, rows - repeats); /* plus one; SIZE_MAX for several */
    for (size_t row = 0; row < rows; row++) {
        size_t k = of_row[row] = of_row[row] == row ? (uint32_t)count++ : of_row[of_row[row]];
        size_t unit = fdiv_unit_of(units, row) + 1;
        shares[k] += fdiv_weight_of(units, row) / (double)rows;
        only_unit[k] = only_unit[k] == 0 || only_unit[k] == unit ? unit : SIZE_MAX;
    }
    for (size_t k = 0; k < count; k++)
        unseen += only_unit[k] < SIZE_MAX ? shares[k] : 0;
    *classes = (fdiv_classes){count, of_row, shares, unseen};
    return FDIV_OK;
}

fdiv_status fdiv_classes_of(fdiv_job *job, const fdiv_pair *paired, size_t first, size_t width,
                            fdiv_classes *classes)
{
    FDIV_TRY(fdiv_find_classes(job, paired, first, width, classes));
    bool are_labels = true;
    for (size_t j = first; j < first + width; j++)
        are_labels &= paired->columns[j].labels != NULL;
    if (classes->unseen > (are_labels ? FDIV_TUNED(unseen_labels) : FDIV_TUNED(unseen_numbers)))
        classes->count = 0;
    return FDIV_OK;
}

/* Whether most distinct values lie the smallest step above another. */
static fdiv_status fills_lattice(fdiv_job *job, const fdiv_pair *paired, size_t column, bool *fills)
{
    fdiv_codes codes;
    FDIV_TRY(fdiv_codes_of(job, paired, column, &codes));
    double step = INFINITY, adjacent = 2;
    for (size_t code = 1; code < codes.count; code++)
        step = fmin(step, codes.values[code] - codes.values[code - 1]);
    for (size_t code = 1; code < codes.count; code++)
        adjacent += codes.values[code] - codes.values[code - 1] < 1.01 * step;
    *fills = adjacent >= 0.6 * (double)codes.count;
    return FDIV_OK;
}

fdiv_status fdiv_dependence_explains_ties(fdiv_job *job, const fdiv_pair *paired, size_t x_width,
                                          bool *explains)
{
    fdiv_arena mark = job->arena;
    fdiv_pair by_row = *paired;
    fdiv_pair_set_blocks(&by_row, 1, 1);
    const size_t spans[][2] = {
        {0, x_width}, {x_width, paired->width - x_width}, {0, paired->width}};
    double ties[FDIV_COUNT(spans)]; /* the chance that two rows tie */
    for (size_t k = 0; k < FDIV_COUNT(spans); k++) {
        fdiv_classes classes;
        FDIV_TRY(fdiv_find_classes(job, &by_row, spans[k][0], spans[k][1], &classes));
        ties[k] = fdiv_dot(classes.shares, classes.shares, classes.count);
    }
    *explains = false;
    for (size_t k = 0; k < 2 && !*explains; k++) {
        *explains = ties[k] > 0 && ties[2] > FDIV_TUNED(dependent_ties) * ties[k];
        double combinations = 1; /* which the variable must also fill */
        for (size_t j = spans[k][0]; *explains && j < spans[k][0] + spans[k][1]; j++) {
            fdiv_classes classes;
            FDIV_TRY(fdiv_find_classes(job, &by_row, j, 1, &classes));
            combinations /= fdiv_dot(classes.shares, classes.shares, classes.count);
            FDIV_TRY(paired->columns[j].labels ? FDIV_OK : fills_lattice(job, paired, j, explains));
        }
        *explains &= ties[k] * combinations < 4;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_apply_ceiling(fdiv_job *job, const fdiv_units *units, const fdiv_classes *classes,
                               const fdiv_divergence *divergence, double confidence,
                               fdiv_interval_estimate *estimate)
{
    const fdiv_side_units *p = &units->side[FDIV_P];
    size_t count = classes->count;
    if (count == 0)
        return FDIV_OK;
    if (count == 1 && classes->unseen == 0) { /* for any f */
        *estimate = (fdiv_interval_estimate){.lower_bound = estimate->lower_bound * 0};
        return FDIV_OK;
    }
    fdiv_arena mark = job->arena;
    /* After the classes' ratios: 0, that for equal shares, and that of a class too rare to see. */
    double *ratios = FDIV_NEW(job, double, 3 * (count + 3)), *f = ratios + count + 3;
    double *slopes = f + count + 3, rows = fdiv_effective_rows(p), seen = 0, limit = 0, error = 0;
    for (size_t k = 0; k < count; k++) {
        ratios[k] = 1 / fmax(classes->shares[k], 1e-15);
        seen += classes->shares[k] > 0;
    }
    ratios[count + 1] = seen;
    ratios[count + 2] = rows;
    FDIV_TRY(fdiv_divergence_apply(job, divergence, ratios, count + 3, f, slopes));
    double at_zero = f[count], equal = f[count + 1] / seen + at_zero * (1 - 1 / seen);
    for (size_t k = 0; k < count; k++) {
        double share = 1 / ratios[k];
        limit += share * (share * f[k] + at_zero * (1 - share));
        slopes[k] = 2 * share * (f[k] - at_zero) - slopes[k]; /* in the share */
    }
    if (limit < 1e100) {
        float *influence = FDIV_NEW(job, float, p->rows);
        for (size_t row = 0; row < p->rows; row++)
            influence[row] = (float)fdiv_clamp(slopes[classes->of_row[row]], -1e30, 1e30);
        FDIV_TRY(fdiv_error_of_mean(job, p, units->count, influence, &error));
        /* Miller and Madow's bias, and its spread, are chi-squared's. */
        double z = fdiv_quantile_for(p, confidence), margin = z * error;
        double bias = (seen - 1 + z * sqrt(2 * seen) + z * z) / (2 * rows);
        double high = limit + margin + bias + 2 * classes->unseen * (f[count + 2] / rows + at_zero);
        if (classes->unseen == 0 && equal >= limit * (1 - 1e-9))
            high = fmin(high, equal);
        limit = fmin(limit, high) * (1 - 1e-14); /* never above, however the caller rounds */
        estimate->value = fmin(estimate->value, limit);
        estimate->low = fmin(estimate->low, fmax(limit - margin, 0));
        estimate->lower_bound =
            estimate->lower_bound > estimate->low ? estimate->low : estimate->lower_bound;
        estimate->high = fmin(estimate->high, high * (1 + 0x1p-52));
        estimate->at_least = false;
        estimate->model_failure = NULL;
    }
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
