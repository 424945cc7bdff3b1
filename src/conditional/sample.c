#include "conditional/sample.h"

#include "base/numeric.h"
#include "data/missing.h"
#include "data/subsample.h"
#include "data/weighted_rows.h"
#include "kernels/dispatch.h"

size_t fdiv_most_pooled_rows(const fdiv_pair *pair)
{
    const size_t most_rows = 1 << 17, few_rows = 1 << 11, most_numbers = 1 << 23;
    size_t features = pair->width;
    for (size_t j = 0; j < pair->width; j++)
        features += fdiv_min(pair->columns[j].label_count, FDIV_MOST_ONE_HOT);
    return fdiv_max(fdiv_min(most_rows, most_numbers / fdiv_max(features, 1)), few_rows);
}

fdiv_status fdiv_bound_rows(fdiv_job *job, const fdiv_pair *pair, fdiv_pair *bounded,
                            bool *is_subsample)
{
    size_t most = fdiv_most_pooled_rows(pair);
    fdiv_rows taken[FDIV_SIDES];
    *is_subsample = false;
    for (int side = 0; side < FDIV_SIDES; side++) {
        fdiv_rows usable, chosen;
        FDIV_TRY(
            fdiv_rows_with_weight(job, &pair->units.side[side], pair->side[side].rows, &usable));
        FDIV_TRY(fdiv_stratified_rows(job, usable.count, most, &chosen));
        uint32_t *picks = FDIV_NEW(job, uint32_t, chosen.count);
        for (size_t i = 0; i < chosen.count; i++)
            picks[i] = (uint32_t)fdiv_row_of(usable, fdiv_row_of(chosen, i));
        *is_subsample |= chosen.count < usable.count;
        taken[side] = (fdiv_rows){picks, 0, chosen.count};
    }
    *bounded = *pair;
    bool has_all = taken[FDIV_P].count + taken[FDIV_Q].count == fdiv_pooled_rows(pair);
    return has_all ? FDIV_OK : fdiv_pair_take(job, pair, taken, bounded);
}

fdiv_status fdiv_pool_sample(fdiv_job *job, const fdiv_pair *pair, const fdiv_balance *balance,
                             fdiv_pooled_sample *sample)
{
    *sample = (fdiv_pooled_sample){.pair = pair};
    FDIV_TRY(fdiv_feature_map_fit(job, pair, (fdiv_map_settings){.scaling = FDIV_SCALE_NEAR_NORMAL},
                                  &sample->map));
    size_t rows = sample->rows = fdiv_pooled_rows(pair);
    size_t pitch = sample->pitch = fdiv_round_up(rows, FDIV_MAX_LANES);
    sample->unit = FDIV_NEW(job, uint32_t, pitch);
    sample->weight = FDIV_NEW(job, float, pitch);
    sample->propensity = FDIV_NEW(job, float, pitch);
    sample->variance = FDIV_NEW(job, float, pitch);
    sample->features = FDIV_ALLOCATE(job, sample->map.features, pitch * sizeof(float));
    uint32_t *numbers = FDIV_NEW(job, uint32_t, pair->units.count); /* plus one */
    for (size_t i = 0; i < rows; i++) {
        const fdiv_side_units *units = &pair->units.side[fdiv_side_in(sample, i)];
        uint32_t *number = &numbers[fdiv_unit_of(units, fdiv_row_in(sample, i))];
        double chance = fdiv_propensity(balance, i);
        *number = *number ? *number : (uint32_t)++sample->units;
        sample->unit[i] = *number - 1;
        sample->weight[i] = (float)fdiv_effective_weight(units, fdiv_row_in(sample, i));
        sample->propensity[i] = (float)chance;
        sample->variance[i] = (float)fmax(sample->weight[i] * chance * (1 - chance), 1e-10);
    }
    sample->effective_rows = balance->rows[FDIV_P] + balance->rows[FDIV_Q];
    float *out = sample->features;
    for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES;
         out += table++->rows)
        for (size_t i = 0, run = 256; i < table->rows; i += run) {
            fdiv_map_rows(&sample->map, table, fdiv_rows_from(fdiv_all_rows(table->rows), i, run),
                          out + i, pitch);
            FDIV_TRY(fdiv_advance(job, 0));
        }
    return FDIV_OK;
}

fdiv_status fdiv_pool_given(fdiv_job *job, const fdiv_pooled_sample *sample, fdiv_pair *pooled)
{
    fdiv_table table;
    FDIV_TRY(fdiv_select_given(job, sample->pair, pooled));
    FDIV_TRY(fdiv_table_new(job, pooled->side[FDIV_Q].label, sample->rows, pooled->width, &table));
    for (size_t j = 0; j < pooled->width; j++) {
        double *values = FDIV_NEW(job, double, sample->rows);
        table.values[j] = (fdiv_values){(const char *)values, sizeof *values, FDIV_FLOAT64};
        for (int side = 0; side < FDIV_SIDES; side++)
            values = fdiv_values_copy(pooled->side[side].values[j],
                                      fdiv_all_rows(pooled->side[side].rows), values);
    }
    FDIV_TRY(fdiv_count_missing(job, &table, 1, pooled->width));
    pooled->side[FDIV_P].rows = 0;
    pooled->side[FDIV_Q] = table;
    fdiv_pair_set_blocks(pooled, 1, 1);
    FDIV_TRY(fdiv_units_assign(job, sample->unit, sample->units, &pooled->units));
    return fdiv_units_weigh(
        job, (fdiv_values){(const char *)sample->variance, sizeof(float), FDIV_FLOAT32},
        fdiv_all_rows(sample->rows), &pooled->units.side[FDIV_Q]);
}
