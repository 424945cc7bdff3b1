/* Each column alone: its test, its estimate and its record. */
#include "base/numeric.h"
#include "base/parallel.h"
#include "inference/tuning.h"
#include "jobs/estimate.h"
#include "jobs/rank_histogram.h"
#include "jobs/readings.h"
#include "jobs/report/parts.h"
#include "jobs/report/state.h"
#include "rank/psi.h"

#include <stdlib.h>

fdiv_status fdiv_report_test_columns(fdiv_job *job, fdiv_report_state *self)
{
    fdiv_column_tests *tests = &self->by_column;
    tests->pvalues = FDIV_NEW(job, double, self->width);
    if (self->input.profiles) {
        tests->binned = self->input.profiles->columns;
        return fdiv_test_counted_columns(job, self->input.profiles, tests->pvalues);
    }
    FDIV_TRY(fdiv_binned_of_pair(job, self->input.pair, &tests->binned));
    return fdiv_test_rows(job, self->input.pair, self->options, tests, &self->test);
}

fdiv_rank_settings fdiv_report_rank_settings(fdiv_report_state *self, size_t bounds)
{
    double confidence = self->options->confidence;
    return (fdiv_rank_settings){.divergences = {&self->divergence, 1, false},
                                .may_swap = fdiv_is_symmetric(&self->divergence),
                                .confidence = confidence,
                                .bound_risk = (1 - confidence) / (double)bounds};
}

/* Ranks among Q need finer bins than the binned columns have, where there are rows to count. */
static fdiv_status rank_column(fdiv_job *job, const fdiv_report_state *self, fdiv_input input,
                               fdiv_column_estimate *it)
{
    const fdiv_pair *rows = input.profiles ? NULL : input.pair;
    const fdiv_binned_column *binned =
        input.profiles ? &input.profiles->columns[it->column] : &self->by_column.binned[it->column];
    if (self->divergence.is_psi)
        return fdiv_rank_psi(job, &self->for_columns, rows, it->column, binned, &it->psi,
                             &it->estimate);
    fdiv_rank_result summary;
    FDIV_TRY(rows ? fdiv_rank_column(job, &self->for_columns, rows, it->column, &summary)
                  : fdiv_rank_binned(job, &self->for_columns, binned, &summary));
    it->estimate = summary.estimates->interval;
    it->psi = fdiv_psi(binned);
    it->order = summary.order;
    if (summary.order && it->histogram)
        memcpy(it->histogram, summary.histogram, (summary.order + 1) * sizeof(double));
    return FDIV_OK;
}

typedef struct {
    const fdiv_report_state *report;
    size_t column;
} column_task;

static fdiv_status column_again(fdiv_job *job, const void *context, fdiv_input input,
                                fdiv_interval_estimate *estimate)
{
    const column_task *task = context;
    fdiv_column_estimate again = {.column = task->column};
    FDIV_TRY(rank_column(job, task->report, input, &again));
    *estimate = again.estimate;
    return FDIV_OK;
}

/* The bound that holds in finite samples is far too low for a few hundred rows, or for many labels.
 * This one widens the interval's lower end to the bound's risk. Samples that do not overlap show no
 * variance, so a share that falls as 1 / sqrt(units) is taken off as well. */
static double bound_from_interval(const fdiv_report_state *self, const fdiv_units *units,
                                  fdiv_interval_estimate estimate)
{
    double count = INFINITY; /* of the side with fewer units, by Kish's formula */
    for (const fdiv_side_units *side = units->side; side < units->side + FDIV_SIDES; side++)
        count = fmin(count, (double)side->count / side->mean_square_weight);
    double freedom = fmax(count - 1, 1);
    double widening = fdiv_student_quantile(1 - self->for_columns.bound_risk, freedom) /
                      fdiv_student_quantile((1 + self->options->confidence) / 2, freedom);
    double low = estimate.value - (estimate.value - estimate.low) * fmax(widening, 1);
    return isfinite(low) ? fmax(low, 0) * fmax(1 - FDIV_TUNED(bound_shortfall) / sqrt(count), 0)
                         : 0;
}

static fdiv_status estimate_column(fdiv_job *job, void *context, size_t column)
{
    const fdiv_report_state *self = context;
    fdiv_column_estimate *it = &self->columns[column];
    fdiv_binned_column *binned = &self->by_column.binned[column];
    it->column = column;
    it->drifted = self->by_column.pvalues[column] <= self->options->level;
    if (self->input.profiles && it->drifted && !binned->column->labels)
        FDIV_TRY(fdiv_find_atoms(job, self->input.profiles->rows, column, binned));
    FDIV_TRY(rank_column(job, self, self->input, it));
    fdiv_input input = self->input;
    fdiv_pair pair;
    if (!input.profiles && !fdiv_is_short_series(input.pair, column)) {
        pair = *input.pair;
        pair.testable = NULL; /* that reading changes only the short series */
        input.pair = &pair;
    }
    FDIV_TRY(fdiv_cover_other_readings(job, input, column_again, &(column_task){self, column}, 1,
                                       &it->estimate));
    if (it->drifted)
        it->estimate.lower_bound =
            fmax(it->estimate.lower_bound, bound_from_interval(self, binned->units, it->estimate));
    return FDIV_OK;
}

static int most_changed_first(const void *left, const void *right)
{
    const fdiv_column_estimate *a = left, *b = right;
    if (a->drifted != b->drifted)
        return a->drifted ? -1 : 1;
    if (a->estimate.value != b->estimate.value)
        return a->estimate.value > b->estimate.value ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

fdiv_status fdiv_report_estimate_columns(fdiv_job *job, fdiv_report_state *self)
{
    const fdiv_units *units = fdiv_input_units(self->input);
    size_t width = self->width, rows = fdiv_rows_of_both(units);
    size_t bars = fdiv_largest_order(units) + 1;
    double *histograms = FDIV_NEW(job, double, width *bars);
    self->columns = FDIV_NEW(job, fdiv_column_estimate, width);
    for (size_t j = 0; j < width; j++)
        self->columns[j].histogram = histograms + j * bars;
    bool shares_risk = self->options->joint && !self->input.pair; /* with the directions */
    self->for_columns = fdiv_report_rank_settings(self, width * (shares_risk ? 2 : 1));
    for (size_t j = 0; !self->input.profiles && j < width; j++)
        FDIV_TRY(fdiv_rank_share_sample(job, fdiv_units_of_column(self->input.pair, j),
                                        &self->for_columns));
    fdiv_stage(job, "measuring columns", width * rows);
    size_t workers = fdiv_workers(job, width, (double)width * (1e5 + 8.0 * (double)rows));
    FDIV_TRY(fdiv_parallel(job, workers, width, estimate_column, self));
    qsort(self->columns, width, sizeof *self->columns, most_changed_first);
    for (size_t j = 0; j < width; j++)
        self->bound = fmax(self->bound, self->columns[j].estimate.lower_bound);
    self->different = self->columns->drifted;
    return FDIV_OK;
}

static fdiv_status put_column(fdiv_job *job, const fdiv_report_state *self,
                              const fdiv_column_estimate *it, fdiv_result *by_column,
                              fdiv_result *drifted)
{
    const fdiv_binned_column *binned = &self->by_column.binned[it->column];
    const fdiv_column *column = binned->column;
    if (it->drifted)
        fdiv_put_text(drifted, NULL, "%s", column->name);
    fdiv_result *record = fdiv_put_record(by_column, column->name);
    fdiv_put_text(record, "kind", "%s",
                  column->labels     ? "categories"
                  : column->is_dates ? "dates"
                                     : "numbers");
    fdiv_put_estimate(record, &self->divergence, it->estimate);
    fdiv_put_number(record, "pvalue", self->by_column.pvalues[it->column]);
    fdiv_put_column_verdict(self, it, record);
    fdiv_put_number(record, "psi", it->psi);
    FDIV_TRY(fdiv_put_changes(job, record, binned, it->drifted));
    fdiv_result *missing = fdiv_put_list(record, "missing");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(missing, NULL, fdiv_input_missing(self->input, it->column, side));
    fdiv_put_rank_histogram(record, it->order, it->histogram);
    fdiv_put_chart(record, binned);
    return FDIV_OK;
}

fdiv_status fdiv_put_columns(fdiv_job *job, const fdiv_report_state *self, fdiv_result *result)
{
    fdiv_result *drifted = fdiv_put_list(result, "drifted");
    fdiv_result *by_column = fdiv_put_record(result, "by_column");
    for (size_t j = 0; j < self->width; j++)
        FDIV_TRY(put_column(job, self, &self->columns[j], by_column, drifted));
    return FDIV_OK;
}
