/* The report: a verdict for the table, then its columns, its pairs of columns and its rows. */
#include "jobs/frontier.h"
#include "jobs/report/parts.h"
#include "jobs/report/state.h"
#include "jobs/test.h"

typedef struct {
    fdiv_samples samples;
    const fdiv_sample *training;
} request;

static fdiv_status read_input(fdiv_job *job, const fdiv_samples *samples, fdiv_report_state *self)
{
    bool is_joint = self->options->joint;
    fdiv_input_settings settings = {.effort = FDIV_SEARCH_BY_COLUMN | FDIV_SEARCH_THOROUGHLY,
                                    .is_lenient = true,
                                    .wants_directions = is_joint,
                                    .wants_as_data = true};
    FDIV_TRY(fdiv_read_input(job, samples, self->options, settings, &self->input));
    if (!is_joint || !self->input.profiles || !self->input.pair)
        return FDIV_OK;
    return fdiv_note(
        job,
        "the joint estimate, pairs of columns and typical rows rest on %zu current rows "
        "and %zu of the reference, since a profile keeps only a sample",
        self->input.pair->side[FDIV_P].rows, self->input.pair->side[FDIV_Q].rows);
}

/* Puts `pairs` and `examples`. */
static fdiv_status put_rows(fdiv_job *job, const fdiv_report_state *self, fdiv_result *result)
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
    return fdiv_put_examples(job, self->input.pair, self->joint, order, self->options, examples);
}

/* With training rows it is there by default. */
static fdiv_status put_frontier(fdiv_job *job, const fdiv_report_state *self, fdiv_result *result)
{
    const fdiv_options *options = self->options;
    if (!(options->is_set.frontier ? options->frontier : self->memorised && self->joint)) {
        fdiv_put_nothing(result, "frontier");
        return FDIV_OK;
    }
    if (!self->joint)
        return FDIV_FAIL(
            job->error, FDIV_BAD_OPTION,
            "`frontier` needs the `joint` estimate, and so of a profile its row `sample`");
    fdiv_frontier *frontier = NULL;
    FDIV_TRY(fdiv_find_frontier(job, self->joint, self->js, options->confidence, &frontier));
    fdiv_put_frontier(result, frontier);
    return FDIV_OK;
}

static fdiv_status run_report(fdiv_job *job, const fdiv_options *options, void *context,
                              fdiv_result *result)
{
    const request *given = context;
    fdiv_report_state self = {.options = options};
    FDIV_TRY(fdiv_options_check(options, "report", job->error));
    FDIV_TRY(fdiv_choose_one_divergence(job, options, "a report", &self.divergence));
    FDIV_TRY(read_input(job, &given->samples, &self));
    self.width = fdiv_input_width(self.input);
    FDIV_TRY(fdiv_report_read_limits(job, &self));
    FDIV_TRY(given->training ? fdiv_report_find_copies(job, &self, given->training) : FDIV_OK);
    FDIV_TRY(fdiv_report_test_columns(job, &self));
    FDIV_TRY(fdiv_report_estimate_columns(job, &self));
    if (options->joint)
        FDIV_TRY(fdiv_put_joint(job, &self, fdiv_put_record(result, "joint")));
    else
        fdiv_put_nothing(result, "joint");
    FDIV_TRY(put_frontier(job, &self, result));
    fdiv_put_memorised(&self, result);
    FDIV_TRY(fdiv_report_narrow_columns(job, &self));
    FDIV_TRY(fdiv_put_gate(job, &self, result));
    fdiv_put_verdict(&self, result);
    FDIV_TRY(fdiv_put_columns(job, &self, result));
    FDIV_TRY(put_rows(job, &self, result));
    fdiv_put_text(result, "divergence", "%s", self.divergence.name);
    fdiv_put_number(result, "most", fdiv_divergence_show(&self.divergence, INFINITY));
    fdiv_put_number(
        result, "half_deviation",
        fdiv_divergence_show(&self.divergence, fdiv_divergence_of_shift(&self.divergence, 0.5)));
    fdiv_put_number(result, "confidence", options->confidence);
    FDIV_TRY(fdiv_put_permutations(job, result, &self.test, options->level));
    fdiv_put_input(result, self.input);
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

fdiv_status fdiv_report(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                        fdiv_result **result, fdiv_error *error)
{
    return fdiv_report_synthetic(p, q, NULL, options, result, error);
}

fdiv_status fdiv_report_synthetic(const fdiv_sample *synthetic, const fdiv_sample *holdout,
                                  const fdiv_sample *training, const fdiv_options *options,
                                  fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "report", run_report,
                               &(request){{synthetic, holdout}, training}, result, error);
}
