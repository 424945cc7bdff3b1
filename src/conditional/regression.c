#include "conditional/regression.h"

#include "conditional/balance.h"
#include "ratio/ratio.h"

fdiv_status fdiv_sort_copy(fdiv_job *job, const double *values, size_t count, fdiv_sorted *sorted)
{
    const size_t most = fdiv_min(count, 1 << 15);
    *sorted = fdiv_sort_few(values, count, most, FDIV_NEW(job, double, 2 * most));
    return FDIV_OK;
}

fdiv_status fdiv_find_bulk(fdiv_job *job, const double *values, const fdiv_side_units *units,
                           fdiv_bulk *bulk)
{
    size_t count = units->rows, drawn = 0;
    double *draws = FDIV_NEW(job, double, count), total = 0.5;
    for (size_t i = 0; i < count; i++) /* systematic resampling */
        for (total += fdiv_weight_of(units, i); drawn < count && (double)drawn + 1 <= total;)
            draws[drawn++] = values[i];
    fdiv_sorted sorted;
    FDIV_TRY(fdiv_sort_copy(job, draws, drawn, &sorted));
    *bulk = (fdiv_bulk){fdiv_quantile(sorted, FDIV_TUNED(regression_tail)),
                        fdiv_quantile(sorted, 1 - FDIV_TUNED(regression_tail))};
    for (size_t i = bulk->low < bulk->high ? count : 0; i < count; i++)
        *bulk = (fdiv_bulk){fmin(bulk->low, values[i]), fmax(bulk->high, values[i])};
    return FDIV_OK;
}

fdiv_status fdiv_learn_regression(fdiv_job *job, const fdiv_pair *pair, const double *targets,
                                  double *scores)
{
    size_t n = pair->side[FDIV_P].rows, m = pair->side[FDIV_Q].rows;
    fdiv_arena mark = job->arena;
    fdiv_bulk bulk;
    FDIV_TRY(fdiv_find_bulk(job, targets, &pair->units.side[FDIV_Q], &bulk));
    memset(scores, 0, (n + m) * sizeof *scores);
    if (bulk.low == bulk.high)
        return FDIV_OK;
    fdiv_pair twice = *pair, weighted;
    FDIV_TRY(
        fdiv_units_take(job, &pair->units, (fdiv_rows[]){{0}, fdiv_all_rows(m)}, &twice.units));
    twice.side[FDIV_P] = twice.side[FDIV_Q];
    twice.units.side[FDIV_P] = twice.units.side[FDIV_Q];
    uint32_t *unit_of = FDIV_NEW(job, uint32_t, 2 * m);
    double *factors = FDIV_NEW(job, double, 2 * m);
    for (size_t i = 0; i < m; i++) {
        unit_of[i] = unit_of[m + i] = (uint32_t)fdiv_unit_of(&twice.units.side[FDIV_Q], i);
        factors[i] = fdiv_clamp((targets[i] - bulk.low) / (bulk.high - bulk.low), 0, 1);
        factors[m + i] = 1 - factors[i];
    }
    FDIV_TRY(fdiv_units_assign(job, unit_of, twice.units.count, &twice.units));
    FDIV_TRY(fdiv_pair_reweigh(job, &twice, factors, &weighted));
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_fit_ratio(job, &weighted, NULL, &fit));
    FDIV_TRY(n ? fdiv_ensemble_score(job, &fit->ensemble, &pair->side[FDIV_P], scores) : FDIV_OK);
    for (size_t i = 0; i < m; i++)
        scores[n + i] = fit->all.of_row[i];
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
