#include "data/column_effects.h"

#include "base/numeric.h"
#include "data/clusters.h"
#include "inference/tuning.h"
#include "inference/variance.h"

enum { MOST_COLUMNS = 32 };

/* `x` has the scores of both sides, and `sums` room for the units. */
static fdiv_column_difference compare_means(const fdiv_units *units, const double *x, double *sums)
{
    double difference = 0, of_rows = 0;
    memset(sums, 0, units->count * sizeof *sums);
    for (int side = 0; side < FDIV_SIDES; x += units->side[side++].rows) {
        const fdiv_side_units *own = &units->side[side];
        double total = own->weights ? fdiv_dot(x, own->weights, own->rows) : fdiv_sum(x, own->rows);
        double mean = total / (double)own->rows,
               factor = (side == FDIV_P ? 1 : -1) / (double)own->rows;
        difference += factor * total;
        for (size_t row = 0; row < own->rows; row++) {
            double influence = factor * fdiv_weight_of(own, row) * (x[row] - mean);
            sums[fdiv_unit_of(own, row)] += influence;
            of_rows += influence * influence;
        }
    }
    double variance = fdiv_cluster_variance(sums, NULL, units->count).variance;
    return of_rows > 1e-30 && isnormal(variance)
               ? (fdiv_column_difference){variance / of_rows, difference * difference / of_rows}
               : (fdiv_column_difference){1, 0};
}

double fdiv_evidence_of_moving_together(fdiv_column_difference found)
{
    return found.effect > 1 ? (log(found.effect) - found.square * (1 - 1 / found.effect)) / 2 : 0;
}

double fdiv_shrinkage_of_effects(double evidence)
{
    return exp(fmin(FDIV_TUNED(together_evidence) - evidence, 0));
}

fdiv_status fdiv_measure_column_effects(fdiv_job *job, const fdiv_pair *pair,
                                        fdiv_column_effects *effects)
{
    *effects = (fdiv_column_effects){1, 1, 1};
    if (fdiv_rows_are_independent(&pair->units))
        return FDIV_OK;
    fdiv_arena mark = job->arena;
    double *x = FDIV_NEW(job, double, fdiv_rows_of_both(&pair->units));
    double *sums = FDIV_NEW(job, double, pair->units.count);
    size_t count = fdiv_min(pair->width, MOST_COLUMNS);
    double largest = 1, mean = 0, evidence = 0;
    for (size_t k = 0; k < count; k++) {
        size_t j = k * pair->width / count, rows = fdiv_rows_of_both(&pair->units);
        double *end = x;
        for (const fdiv_table *table = pair->side; table < pair->side + FDIV_SIDES; table++)
            end = fdiv_values_copy(table->values[j], fdiv_all_rows(table->rows), end);
        fdiv_to_scores(&pair->columns[j], x, rows);
        fdiv_column_difference found = compare_means(&pair->units, x, sums);
        largest = fmax(largest, found.effect);
        mean += found.effect / (double)count;
        evidence += fdiv_evidence_of_moving_together(found);
        for (size_t i = 0; i < rows; i++) /* the spread tells more */
            x[i] = fabs(x[i]);
        evidence += pair->columns[j].labels
                        ? 0
                        : fdiv_evidence_of_moving_together(compare_means(&pair->units, x, sums));
        FDIV_TRY(fdiv_advance(job, 0));
    }
    for (int side = 0; count < pair->width && side < FDIV_SIDES; side++) /* of those left out */
        largest = fmax(largest, pair->units.side[side].design_effect);
    double shrinkage = fdiv_shrinkage_of_effects(evidence);
    *effects =
        (fdiv_column_effects){fmax(shrinkage * largest, 1), fmax(shrinkage * mean, 1), shrinkage};
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}
