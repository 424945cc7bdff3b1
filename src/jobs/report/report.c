/* The report: a verdict for the table, then its columns, its pairs of columns and its rows. */

#include "base/numeric.h"
#include "base/parallel.h"
#include "inference/tuning.h"
#include "jobs/duplicates.h"
#include "jobs/estimate.h"
#include "jobs/estimate_ratio.h"
#include "jobs/input.h"
#include "jobs/report/parts.h"
#include "jobs/test.h"
#include "rank/rank.h"

#include <stdlib.h>

typedef struct {
    size_t column;
    fdiv_interval_estimate estimate; /* the lower bounds of all columns hold together */
    size_t order;                    /* 0 for a frequency table */
    double *histogram;
    bool drifted;
} column_estimate;

typedef struct {
    const fdiv_options *options;
    fdiv_input input;
    fdiv_test_outcome test;
    fdiv_divergence divergence;
    size_t width;
    fdiv_column_tests by_column;
    fdiv_rank_settings for_columns;
    column_estimate *columns; /* those that drifted, then the rest, each from the most changed */
    fdiv_ratio_fit *joint;    /* NULL without a joint estimate */
    bool different;
    double bound;              /* that `fail_above` is held against */
    fdiv_interval_estimate js; /* of the joint estimate */
} report;

static fdiv_status choose_divergence(fdiv_job *job, const fdiv_options *options,
                                     fdiv_divergence *divergence)
{
    if (!options->given.divergence && !options->function)
        return fdiv_divergence_named(job, "js", divergence);
    fdiv_divergences chosen;
    FDIV_TRY(fdiv_divergences_chosen(job, options, &chosen));
    if (chosen.count != 1 || options->function)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "a report takes one named `divergence`, such as js, hellinger2 or tv");
    *divergence = chosen.items[0];
    return FDIV_OK;
}

/* ---- Each column alone --------------------------------------------------------------------- */

/* On rows this also bins the columns, and makes the joint test from the same views. */
static fdiv_status test_columns(fdiv_job *job, report *self)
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

/* The settings for one of so many lower bounds that hold together, by Bonferroni's inequality. */
static fdiv_rank_settings settings_of(report *self, size_t bounds)
{
    double confidence = self->options->confidence;
    return (fdiv_rank_settings){.divergences = {&self->divergence, 1, false},
                                .confidence = confidence,
                                .bound_risk = (1 - confidence) / (double)bounds};
}

typedef struct {
    const fdiv_rank_settings *settings;
    size_t column;
} column_task;

/* Ranks among Q need finer bins than the binned columns have, where there are rows to count. */
static fdiv_status rank_column(fdiv_job *job, const column_task *task, fdiv_input input,
                               fdiv_rank_result *summary)
{
    if (input.profiles)
        return fdiv_rank_binned(job, task->settings, &input.profiles->columns[task->column],
                                summary);
    return fdiv_rank_column(job, task->settings, input.pair, task->column, summary);
}

static fdiv_status column_again(fdiv_job *job, const void *task, fdiv_input input,
                                fdiv_interval_estimate *estimate)
{
    fdiv_rank_result summary;
    FDIV_TRY(rank_column(job, task, input, &summary));
    *estimate = summary.estimates->interval;
    return FDIV_OK;
}

static fdiv_status estimate_column(fdiv_job *job, void *context, size_t column)
{
    report *self = context;
    column_task task = {&self->for_columns, column};
    column_estimate *it = &self->columns[column];
    fdiv_rank_result summary;
    FDIV_TRY(rank_column(job, &task, self->input, &summary));
    *it = (column_estimate){column, summary.estimates->interval, summary.order, it->histogram,
                            self->by_column.pvalues[column] <= self->options->level};
    if (summary.order)
        memcpy(it->histogram, summary.histogram, (summary.order + 1) * sizeof(double));
    return fdiv_cover_duplicates_as_data(job, self->input, column_again, &task, 1, &it->estimate);
}

static int most_changed_first(const void *left, const void *right)
{
    const column_estimate *a = left, *b = right;
    if (a->drifted != b->drifted)
        return a->drifted ? -1 : 1;
    if (a->estimate.value != b->estimate.value)
        return a->estimate.value > b->estimate.value ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

static fdiv_status estimate_columns(fdiv_job *job, report *self)
{
    const fdiv_units *units = fdiv_input_units(self->input);
    size_t width = self->width, rows = units->side[FDIV_P].rows + units->side[FDIV_Q].rows;
    size_t bars = fdiv_largest_order(units) + 1;
    double *histograms = FDIV_NEW(job, double, width *bars);
    self->columns = FDIV_NEW(job, column_estimate, width);
    for (size_t j = 0; j < width; j++)
        self->columns[j].histogram = histograms + j * bars;
    bool shares_risk = self->options->joint && !self->input.pair; /* with the directions */
    self->for_columns = settings_of(self, width * (shares_risk ? 2 : 1));
    if (!self->input.profiles && !self->input.pair->column_units)
        FDIV_TRY(fdiv_rank_share_sample(job, units, &self->for_columns));
    fdiv_stage(job, "measuring columns", width * rows);
    size_t workers = fdiv_workers(job, width, (double)width * (1e5 + 8.0 * (double)rows));
    FDIV_TRY(fdiv_parallel(job, workers, width, estimate_column, self));
    qsort(self->columns, width, sizeof *self->columns, most_changed_first);
    for (size_t j = 0; j < width; j++)
        self->bound = fmax(self->bound, self->columns[j].estimate.lower_bound);
    self->different = self->columns->drifted;
    return FDIV_OK;
}

static void put_column(const report *self, const column_estimate *it, fdiv_result *by_column,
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
    fdiv_put_flag(record, "drifted", it->drifted);
    fdiv_put_changes(record, binned, it->drifted);
    fdiv_result *missing = fdiv_put_list(record, "missing");
    for (int side = 0; side < FDIV_SIDES; side++)
        fdiv_put_count(missing, NULL, fdiv_input_missing(self->input, it->column, side));
    if (it->order) {
        fdiv_put_count(record, "order", it->order);
        fdiv_put_array(record, "histogram", it->histogram, it->order + 1);
    } else {
        fdiv_put_nothing(record, "order");
        fdiv_put_nothing(record, "histogram");
    }
    fdiv_put_chart(record, binned);
}

/* ---- The whole table ----------------------------------------------------------------------- */

/* In the chosen divergence, and then in js. */
static fdiv_status read_joint(fdiv_job *job, const report *self, fdiv_ratio_fit *fit,
                              fdiv_interval_estimate estimates[2])
{
    fdiv_divergence both[2] = {self->divergence};
    FDIV_TRY(fdiv_divergence_named(job, "js", &both[1]));
    for (size_t k = 0; k < FDIV_COUNT(both); k++)
        FDIV_TRY(fdiv_ratio_estimate(job, fit, &both[k], self->options->confidence, false,
                                     &estimates[k]));
    return FDIV_OK;
}

static fdiv_status joint_again(fdiv_job *job, const void *context, fdiv_input input,
                               fdiv_interval_estimate *estimates)
{
    fdiv_ratio_fit *fit = NULL;
    FDIV_TRY(fdiv_fit_ratio(job, input.pair, NULL, &fit));
    return read_joint(job, context, fit, estimates);
}

static fdiv_status estimate_jointly(fdiv_job *job, report *self, fdiv_result *record)
{
    fdiv_interval_estimate estimates[2];
    FDIV_TRY(fdiv_fit_ratio(job, self->input.pair, NULL, &self->joint));
    FDIV_TRY(read_joint(job, self, self->joint, estimates));
    FDIV_TRY(fdiv_cover_duplicates_as_data(job, (fdiv_input){.pair = self->input.pair}, joint_again,
                                           self, FDIV_COUNT(estimates), estimates));
    fdiv_put_estimate(record, &self->divergence, estimates[0]);
    fdiv_put_flag(record, "at_least", estimates[0].at_least);
    fdiv_put_learners(record, self->joint);
    self->bound = estimates[0].lower_bound;
    self->js = estimates[1];
    return FDIV_OK;
}

/* No column or direction differs more than the whole table does. The two share the bound's risk. */
static fdiv_status bound_by_parts(fdiv_job *job, report *self, fdiv_result *record)
{
    fdiv_interval_estimate most = self->columns->estimate;
    if (self->input.profiles->directions.count > 1) {
        fdiv_rank_settings settings = settings_of(self, 2);
        fdiv_rank_result sliced;
        FDIV_TRY(fdiv_rank_directions(job, &settings, &self->input.profiles->units,
                                      &self->input.profiles->directions, &sliced));
        most = sliced.estimates->interval.value > most.value ? sliced.estimates->interval : most;
        self->bound = fmax(self->bound, sliced.estimates->interval.lower_bound);
    }
    self->js.value = self->divergence.family == FDIV_F_js ? most.value : 0;
    self->js.high = INFINITY;
    most = (fdiv_interval_estimate){
        .value = most.value, .low = self->bound, .high = INFINITY, .lower_bound = self->bound};
    fdiv_put_estimate(record, &self->divergence, most);
    fdiv_put_flag(record, "at_least", true);
    return fdiv_note(job, "without a row `sample`, the joint figure is only that of the part which "
                          "differs most, and pairs of columns and typical rows are left out");
}

static fdiv_status put_joint(fdiv_job *job, report *self, fdiv_result *record)
{
    fdiv_put_text(record, "divergence", "%s", self->divergence.name);
    fdiv_put_number(record, "confidence", self->options->confidence);
    FDIV_TRY((self->input.pair ? estimate_jointly : bound_by_parts)(job, self, record));
    if (self->input.profiles)
        FDIV_TRY(fdiv_test_counts(job, self->input.profiles, self->options, &self->test));
    fdiv_put_finding(record, &self->test);
    self->different = self->test.pvalue <= self->options->level;
    fdiv_put_number(record, "pvalue", self->test.pvalue);
    fdiv_put_flag(record, "different", self->different);
    return FDIV_OK;
}

/* Puts `verdict` and `size` for a joint difference. */
static void put_size(const report *self, fdiv_result *result)
{
    const double below[] = {FDIV_TUNED(size_slight), FDIV_TUNED(size_small), FDIV_TUNED(size_clear),
                            FDIV_TUNED(size_large), INFINITY};
    static const char *const words[] = {"different, but only slightly",
                                        "different, by a small amount", "clearly different",
                                        "very different", "so different that they hardly overlap"};
    double js = self->js.value;
    if (self->divergence.family == FDIV_F_js) /* no column differs more than all do together */
        js = fmax(js, self->columns->estimate.low);
    size_t size = 0;
    while (js >= below[size])
        size++;
    bool is_uncertain = size < 2 && self->js.high > below[size + 1];
    fdiv_put_text(result, "verdict", "%s",
                  is_uncertain ? "different, by an uncertain amount" : words[size]);
    fdiv_put_count(result, "size", size + 1);
}

static void put_verdict(const report *self, fdiv_result *result)
{
    fdiv_put_flag(result, "different", self->different);
    if (self->different && self->options->joint) {
        put_size(self, result);
        return;
    }
    /* The tests count a row and its duplicates once, so they cannot see that a side has them. */
    const fdiv_side_units *sides = fdiv_input_units(self->input)->side;
    bool has_duplicates = sides[FDIV_P].duplicates || sides[FDIV_Q].duplicates;
    if (self->columns->drifted)
        fdiv_put_text(result, "verdict",
                      self->different ? "different"
                                      : "no clear difference in the table as a whole");
    else
        fdiv_put_text(result, "verdict", "no difference found%s%s",
                      self->options->joint ? "" : " in any one column",
                      has_duplicates ? ", apart from duplicate rows" : "");
    fdiv_put_nothing(result, "size");
}

static fdiv_status read_input(fdiv_job *job, const fdiv_samples *samples, report *self)
{
    bool is_joint = self->options->joint;
    fdiv_input_settings settings = {
        .effort = FDIV_SEARCH_BY_COLUMN | (is_joint ? FDIV_SEARCH_THOROUGHLY : FDIV_SEARCH_QUICKLY),
        .is_lenient = true,
        .wants_directions = is_joint,
        .wants_as_data = true};
    FDIV_TRY(fdiv_read_input(job, samples, self->options, settings, &self->input));
    if (!is_joint || !self->input.profiles || !self->input.pair)
        return FDIV_OK;
    return fdiv_note(job,
                     "the joint estimate, pairs of columns and typical rows rest on %zu rows of P "
                     "and %zu of Q, since a profile keeps only a sample",
                     self->input.pair->side[FDIV_P].rows, self->input.pair->side[FDIV_Q].rows);
}

/* Puts `pairs` and `examples`. */
static fdiv_status put_rows(fdiv_job *job, const report *self, fdiv_result *result)
{
    fdiv_result *pairs = fdiv_put_list(result, "pairs"),
                *examples = fdiv_put_list(result, "examples");
    if (!self->joint || !self->different)
        return FDIV_OK;
    const fdiv_binned_column *binned = self->by_column.binned;
    if (self->input.profiles) { /* the row sample needs ranks of its own */
        fdiv_binned_column *of_sample = NULL;
        FDIV_TRY(fdiv_binned_of_pair(job, self->input.pair, &of_sample));
        for (size_t j = 0; j < self->input.pair->width; j++)
            FDIV_TRY(fdiv_bin_column(job, self->input.pair, j, &of_sample[j]));
        binned = of_sample;
    }
    FDIV_TRY(fdiv_put_correlations(job, self->input.pair, binned, self->options->level, pairs));
    size_t *order = FDIV_NEW(job, size_t, self->width);
    for (size_t j = 0; j < self->width; j++)
        order[j] = self->columns[j].column;
    return fdiv_put_examples(job, self->input.pair, self->joint, order, self->options->examples,
                             examples);
}

static fdiv_status run_report(fdiv_job *job, const fdiv_options *options, void *samples,
                              fdiv_result *result)
{
    report self = {.options = options};
    FDIV_TRY(fdiv_options_check(options, "report", job->error));
    FDIV_TRY(choose_divergence(job, options, &self.divergence));
    FDIV_TRY(read_input(job, samples, &self));
    self.width = fdiv_input_width(self.input);
    FDIV_TRY(test_columns(job, &self));
    FDIV_TRY(estimate_columns(job, &self));
    if (options->joint)
        FDIV_TRY(put_joint(job, &self, fdiv_put_record(result, "joint")));
    else
        fdiv_put_nothing(result, "joint");
    put_verdict(&self, result);
    FDIV_TRY(fdiv_put_gate(job, options, self.input, &self.divergence, self.bound, result));
    fdiv_result *drifted = fdiv_put_list(result, "drifted");
    fdiv_result *by_column = fdiv_put_record(result, "by_column");
    for (size_t j = 0; j < self.width; j++)
        put_column(&self, &self.columns[j], by_column, drifted);
    FDIV_TRY(put_rows(job, &self, result));
    fdiv_put_text(result, "divergence", "%s", self.divergence.name);
    fdiv_put_number(result, "most", fdiv_divergence_show(&self.divergence, INFINITY));
    fdiv_put_number(result, "confidence", options->confidence);
    FDIV_TRY(fdiv_put_permutations(job, result, &self.test, options->level));
    fdiv_put_input(result, self.input);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_report(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                        fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "report", run_report, &(fdiv_samples){p, q}, result, error);
}
