/* The columns' upper ends where the sides move together, as random halves of one series do
 * (data/column_effects.h). The tests and the lower ends keep the whole design effects. */
#include "base/numeric.h"
#include "data/column_effects.h"
#include "jobs/report/state.h"
#include "rank/psi.h"

/* In the mean of the pooled mid-ranks, or of their distances from the middle. */
static fdiv_column_difference compare_ranks(const fdiv_binned_column *binned, bool is_spread)
{
    const fdiv_histogram counts = fdiv_binned_with_missing(binned);
    double p = fdiv_histogram_rows(&counts, FDIV_P), q = fdiv_histogram_rows(&counts, FDIV_Q);
    double difference = 0, mean = 0, square = 0;
    for (size_t b = 0; b < counts.count; b++) {
        double in_p = fdiv_histogram_in(&counts, FDIV_P, b),
               in_q = fdiv_histogram_in(&counts, FDIV_Q, b), share = (in_p + in_q) / (p + q);
        double rank =
            (counts.before[FDIV_P][b] + counts.before[FDIV_Q][b]) / (p + q) + (share - 1) / 2;
        double score = is_spread ? fabs(rank) : rank;
        difference += score * (in_p / p - in_q / q);
        mean += share * score;
        square += share * score * score;
    }
    double of_rows = 0, of_units = 0, variance = square - mean * mean;
    for (const fdiv_side_units *side = binned->units->side; side < binned->units->side + FDIV_SIDES;
         side++) {
        of_rows += side->mean_square_weight / (double)side->rows;
        of_units += 1 / fdiv_effective_rows(side);
    }
    return variance > 1e-12 ? (fdiv_column_difference){of_units / of_rows,
                                                       fdiv_square(difference) / variance / of_rows}
                            : (fdiv_column_difference){1, 0};
}

static double shrinkage_of_counts(const fdiv_report_state *self)
{
    double evidence = 0;
    for (const fdiv_binned_column *it = self->by_column.binned;
         it < self->by_column.binned + self->width; it++) {
        evidence += fdiv_evidence_of_moving_together(compare_ranks(it, false));
        evidence +=
            it->column->labels ? 0 : fdiv_evidence_of_moving_together(compare_ranks(it, true));
    }
    return fdiv_shrinkage_of_effects(evidence);
}

static fdiv_status narrow(fdiv_job *job, const fdiv_report_state *self, double shrinkage,
                          fdiv_column_estimate *it)
{
    fdiv_binned_column binned = self->by_column.binned[it->column];
    const fdiv_side_units *own = binned.units->side;
    size_t rows[FDIV_SIDES], block[FDIV_SIDES];
    for (int side = 0; side < FDIV_SIDES; side++) {
        rows[side] = own[side].rows;
        block[side] = (size_t)fmax(ceil(shrinkage * own[side].design_effect), 1);
    }
    fdiv_units units = fdiv_units_of_blocks(rows, block);
    for (int side = 0; side < FDIV_SIDES; side++)
        units.side[side].mean_square_weight = own[side].mean_square_weight;
    binned.units = &units;
    fdiv_arena mark = job->arena;
    fdiv_interval_estimate again;
    if (self->divergence.is_psi) {
        FDIV_TRY(fdiv_rank_psi(job, &self->for_columns, NULL, it->column, &binned, &(double){0},
                               &again));
    } else {
        fdiv_rank_result summary;
        FDIV_TRY(fdiv_rank_binned(job, &self->for_columns, &binned, &summary));
        again = summary.estimates->interval;
    }
    it->estimate.high = fmin(it->estimate.high, fmax(again.high, it->estimate.value));
    fdiv_arena_rewind(&job->arena, mark);
    return FDIV_OK;
}

fdiv_status fdiv_report_narrow_columns(fdiv_job *job, fdiv_report_state *self)
{
    const fdiv_units *units = fdiv_input_units(self->input);
    /* Rows show which clusters are on both sides, so only a series needs this. */
    if (self->input.profiles ? fdiv_rows_are_independent(units) : !units->is_series)
        return FDIV_OK;
    fdiv_column_effects effects;
    if (self->input.profiles)
        effects.shrinkage = shrinkage_of_counts(self);
    else if (self->joint)
        effects = self->joint->columns;
    else
        FDIV_TRY(fdiv_measure_column_effects(job, self->input.pair, &effects));
    for (size_t j = 0; effects.shrinkage < 1 && j < self->width; j++)
        if (!fdiv_rows_are_independent(self->by_column.binned[self->columns[j].column].units))
            FDIV_TRY(narrow(job, self, effects.shrinkage, &self->columns[j]));
    return FDIV_OK;
}
