/* The report: a verdict for the table, then its columns, its pairs of columns and its rows. */

#include "base/numeric.h"
#include "jobs/estimate.h"
#include "jobs/estimate_ratio.h"
#include "jobs/input.h"
#include "jobs/report/columns.h"
#include "jobs/report/dependence.h"
#include "jobs/report/examples.h"
#include "jobs/test.h"
#include "rank/rank.h"
#include "result/run.h"

typedef struct {
    const fdiv_options *options;
    fdiv_input input;
    fdiv_test_outcome test;
    fdiv_divergence divergence;
    fdiv_column_survey survey;
    size_t drifted;
    fdiv_ratio_fit *joint; /* NULL without a joint estimate */
    bool different;
    double bound;              /* that `fail_above` is held against, as users see it */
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

static fdiv_status estimate_jointly(fdiv_job *job, report *self, fdiv_result *record)
{
    double confidence = self->options->confidence;
    fdiv_divergence js;
    FDIV_TRY(fdiv_fit_ratio(job, self->input.pair, NULL, &self->joint));
    fdiv_interval_estimate estimate;
    FDIV_TRY(
        fdiv_ratio_estimate(job, self->joint, &self->divergence, confidence, false, &estimate));
    fdiv_put_estimate(record, &self->divergence, estimate);
    fdiv_put_flag(record, "at_least", estimate.at_least);
    fdiv_put_learners(record, self->joint);
    FDIV_TRY(fdiv_divergence_named(job, "js", &js));
    FDIV_TRY(fdiv_ratio_estimate(job, self->joint, &js, confidence, false, &self->js));
    self->bound = fdiv_divergence_show(&self->divergence, estimate.lower_bound);
    return FDIV_OK;
}

/* No column or direction differs more than the whole table does. The two share the bound's risk. */
static fdiv_status bound_by_parts(fdiv_job *job, report *self, fdiv_result *record)
{
    fdiv_interval_estimate most = self->survey.findings[self->survey.order[0]].figures;
    double bound = 0, confidence = self->options->confidence;
    for (size_t j = 0; j < self->survey.width; j++)
        bound = fmax(bound, self->survey.findings[j].figures.lower_bound);
    if (self->input.profiles->directions.count > 1) {
        fdiv_rank_settings settings = {.divergences = {&self->divergence, 1, false},
                                       .confidence = confidence,
                                       .bound_risk = (1 - confidence) / 2};
        fdiv_rank_result sliced;
        FDIV_TRY(fdiv_rank_directions(job, &settings, &self->input.profiles->units,
                                      &self->input.profiles->directions, &sliced));
        most = sliced.estimates->interval.value > most.value ? sliced.estimates->interval : most;
        bound = fmax(bound, sliced.estimates->interval.lower_bound);
    }
    self->js =
        (fdiv_interval_estimate){.value = self->divergence.family == FDIV_F_js ? most.value : 0,
                                 .low = 0,
                                 .high = INFINITY,
                                 .lower_bound = 0};
    fdiv_put_estimate(
        record, &self->divergence,
        (fdiv_interval_estimate){
            .value = most.value, .low = bound, .high = INFINITY, .lower_bound = bound});
    fdiv_put_flag(record, "at_least", true);
    self->bound = fdiv_divergence_show(&self->divergence, bound);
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
    double pvalue = self->test.pvalue;
    self->different = pvalue <= self->options->level;
    fdiv_put_number(record, "pvalue", pvalue);
    fdiv_put_flag(record, "different", self->different);
    return FDIV_OK;
}

static const char *size_in_words(const report *self)
{
    /* In js: about a normal column moved by 0.2, 0.5, 1.2 and 4 standard deviations. */
    static const struct {
        double below;
        const char *words;
    } sizes[] = {{0.005, "different, but only slightly"},
                 {0.03, "different, by a small amount"},
                 {0.15, "clearly different"},
                 {0.63, "very different"},
                 {INFINITY, "so different that they hardly overlap"}};
    double js = self->js.value;
    if (self->divergence.family == FDIV_F_js) /* no column differs more than all do together */
        js = fmax(js, self->survey.findings[self->survey.order[0]].figures.low);
    size_t size = 0;
    while (js >= sizes[size].below)
        size++;
    return size < 2 && self->js.high > sizes[size + 1].below ? "different, by an uncertain amount"
                                                             : sizes[size].words;
}

static void put_verdict(const report *self, fdiv_result *result)
{
    const char *verdict =
        self->options->joint ? "no difference found" : "no difference found in any one column";
    if (self->different)
        verdict = self->options->joint ? size_in_words(self) : "different";
    else if (self->drifted)
        verdict = "no clear difference in the table as a whole";
    fdiv_put_flag(result, "different", self->different);
    fdiv_put_text(result, "verdict", "%s", verdict);
}

static fdiv_status put_gate(fdiv_job *job, const report *self, fdiv_result *result)
{
    if (!self->options->given.fail_above) {
        fdiv_put_nothing(result, "gate");
        return FDIV_OK;
    }
    fdiv_result *gate = fdiv_put_record(result, "gate");
    fdiv_put_number(gate, "fail_above", self->options->fail_above);
    fdiv_put_number(gate, "lower_bound", self->bound);
    fdiv_put_flag(gate, "failed", self->bound > self->options->fail_above);
    double most = fdiv_divergence_show(&self->divergence, INFINITY);
    if (self->options->fail_above >= most)
        return fdiv_note(job, "%s never exceeds %.3g, so this `fail_above` cannot trip",
                         self->divergence.name, most);
    return FDIV_OK;
}

static void sum_up_columns(report *self)
{
    for (size_t j = 0; j < self->survey.width; j++) {
        const fdiv_column_finding *finding = &self->survey.findings[j];
        self->drifted += finding->drifted;
        self->bound = fmax(self->bound,
                           fdiv_divergence_show(&self->divergence, finding->figures.lower_bound));
    }
    self->different = self->drifted > 0;
}

static fdiv_status read_input(fdiv_job *job, const fdiv_samples *samples, report *self)
{
    bool is_joint = self->options->joint;
    fdiv_input_settings settings = {.effort =
                                        is_joint ? FDIV_SEARCH_THOROUGHLY : FDIV_SEARCH_QUICKLY,
                                    .is_lenient = true,
                                    .wants_directions = is_joint};
    FDIV_TRY(fdiv_read_input(job, samples, self->options, settings, &self->input));
    if (!is_joint || !self->input.profiles || !self->input.pair)
        return FDIV_OK;
    return fdiv_note(job,
                     "the joint estimate, pairs of columns and typical rows rest on %zu rows of P "
                     "and %zu of Q, since a profile keeps only a sample",
                     self->input.pair->side[FDIV_P].rows, self->input.pair->side[FDIV_Q].rows);
}

/* On rows this also bins the columns, and makes the joint test from the same views. */
static fdiv_status test_columns(fdiv_job *job, report *self, fdiv_column_tests *tests)
{
    const fdiv_pair *pair = self->input.pair;
    tests->pvalues = FDIV_NEW(job, double, fdiv_input_width(self->input));
    if (self->input.profiles) {
        tests->binned = self->input.profiles->columns;
        return fdiv_test_counted_columns(job, self->input.profiles, tests->pvalues);
    }
    FDIV_TRY(fdiv_binned_of_pair(job, pair, &tests->binned));
    return fdiv_test_rows(job, pair, self->options, tests, &self->test);
}

/* Puts `pairs` and `examples`. */
static fdiv_status put_rows(fdiv_job *job, const report *self, fdiv_result *result)
{
    fdiv_result *pairs = fdiv_put_list(result, "pairs"),
                *examples = fdiv_put_list(result, "examples");
    if (!self->joint || !self->different)
        return FDIV_OK;
    const fdiv_binned_column *binned = self->survey.binned;
    if (self->input.profiles) { /* the row sample needs ranks of its own */
        fdiv_binned_column *of_sample = NULL;
        FDIV_TRY(fdiv_binned_of_pair(job, self->input.pair, &of_sample));
        for (size_t j = 0; j < self->input.pair->width; j++)
            FDIV_TRY(fdiv_bin_column(job, self->input.pair, j, &of_sample[j]));
        binned = of_sample;
    }
    FDIV_TRY(fdiv_put_dependence(job, self->input.pair, binned, self->options->level, pairs));
    return fdiv_put_examples(job, self->input.pair, self->joint, self->survey.order,
                             self->options->examples, examples);
}

static fdiv_status run_report(fdiv_job *job, const fdiv_options *options, void *samples,
                              fdiv_result *result)
{

    report self = {.options = options};
    FDIV_TRY(fdiv_options_check(options, "report", job->error));
    FDIV_TRY(choose_divergence(job, options, &self.divergence));
    FDIV_TRY(read_input(job, samples, &self));
    fdiv_column_tests tests;
    FDIV_TRY(test_columns(job, &self, &tests));
    double risk = (1 - options->confidence) / (options->joint && !self.input.pair ? 2 : 1);
    FDIV_TRY(
        fdiv_survey_columns(job, self.input, tests, options, &self.divergence, risk, &self.survey));
    sum_up_columns(&self);
    if (options->joint)
        FDIV_TRY(put_joint(job, &self, fdiv_put_record(result, "joint")));
    else
        fdiv_put_nothing(result, "joint");
    put_verdict(&self, result);
    FDIV_TRY(put_gate(job, &self, result));
    fdiv_put_columns(result, &self.divergence, &self.survey);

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
