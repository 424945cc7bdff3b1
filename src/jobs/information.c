/* The job of mutual information: for X as a whole, or for each of its columns. */

#include "base/parallel.h"
#include "jobs/estimate.h"
#include "jobs/information_input.h"
#include "jobs/information_methods.h"

typedef struct {
    fdiv_variables read;
    fdiv_information_request request;
    fdiv_information *found; /* for each column of X, or just one */
} information_job;

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    (void)job, (void)index;
    const fdiv_information *found = estimate->details;
    fdiv_result *learners = fdiv_put_record(record, "learners");
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (found->learners[l].weight > 0)
            fdiv_put_number(learners, found->learners[l].name, found->learners[l].weight);
    fdiv_put_model_failure(record, &estimate->interval);
    fdiv_put_text(record, "estimand", "%s",
                  input->pair->columns[input->pair->width - 1].is_given
                      ? "the mutual information of X and Y among rows with the same given values"
                      : "the mutual information of X and Y: the divergence of paired rows from "
                        "shuffled ones");
    return FDIV_OK;
}

static fdiv_status put_information(fdiv_job *job, const fdiv_information_request *request,
                                   fdiv_pair pair, const fdiv_information *found,
                                   fdiv_result *result)
{
    fdiv_method_input input = {&pair, NULL, request->options, .divergences = request->divergences};
    fdiv_method_estimate *estimates = FDIV_NEW(job, fdiv_method_estimate, input.divergences.count);
    for (size_t i = 0; i < input.divergences.count; i++)
        estimates[i] = (fdiv_method_estimate){.interval = found->intervals[i], .details = found};
    pair.units = found->units;
    pair.side[FDIV_P].label = "as paired";
    fdiv_table *q = &pair.side[FDIV_Q];
    FDIV_TRY(fdiv_table_new(job, "shuffled", pair.units.side[FDIV_Q].rows, pair.width, q));
    for (size_t j = 0; j < pair.width; j++)
        q->missing[j] = q->rows / pair.side[FDIV_P].rows * pair.side[FDIV_P].missing[j];
    return fdiv_put_estimates(job, &(fdiv_method){.name = "auto", .put_details = put_details},
                              &input, estimates, NULL, result);
}

/* One column of X with the columns after X, and the units of the most dependent of them. */
static fdiv_status select_column(fdiv_job *job, const fdiv_pair *from, size_t x_width,
                                 size_t column, fdiv_pair *pair)
{
    *pair = *from;
    pair->width = 1 + from->width - x_width;
    pair->columns = FDIV_NEW(job, fdiv_column, pair->width);
    pair->column_units = NULL;
    pair->testable = NULL;
    FDIV_TRY(fdiv_table_new(job, from->side->label, from->side->rows, pair->width, pair->side));
    pair->units = *fdiv_units_of_column(from, column);
    bool has_short_series = false;
    for (size_t k = 0; k < pair->width; k++) {
        size_t j = k ? x_width + k - 1 : column;
        pair->columns[k] = from->columns[j];
        pair->side->values[k] = from->side->values[j];
        pair->side->missing[k] = from->side->missing[j];
        if (fdiv_units_of_column(from, j)->side->size > pair->units.side->size)
            pair->units = *fdiv_units_of_column(from, j);
        has_short_series |= fdiv_is_short_series(from, j);
    }
    pair->side[FDIV_Q] = pair->side[FDIV_P];
    if (!has_short_series)
        return FDIV_OK;
    fdiv_pair *testable = FDIV_NEW(job, fdiv_pair, 1);
    pair->testable = testable;
    return select_column(job, from->testable, x_width, column, testable);
}

static fdiv_status estimate_column(fdiv_job *job, void *context, size_t column)
{
    const information_job *at = context;
    fdiv_pair pair;
    FDIV_TRY(select_column(job, &at->read.paired, at->read.widths[FDIV_X], column, &pair));
    FDIV_TRY(fdiv_estimate_information(job, &at->request, &pair, &at->found[column]));
    return fdiv_advance(job, fdiv_is_bivariate(&pair));
}

static fdiv_status estimate_each(fdiv_job *job, information_job *at, fdiv_result *result)
{
    const fdiv_pair *paired = &at->read.paired;
    size_t count = at->read.widths[FDIV_X];
    bool are_bivariate = paired->width == count + 1;
    fdiv_codes y_codes;
    at->request.x_width = 1;
    if (are_bivariate) {
        FDIV_TRY(fdiv_codes_of(job, paired, count, &y_codes));
        at->request.y_codes = &y_codes;
        fdiv_stage(job, "estimating each column", count);
    }
    if (are_bivariate && !at->request.options->function) {
        double nanoseconds = 300 * (double)count * (double)paired->side->rows;
        FDIV_TRY(
            fdiv_parallel(job, fdiv_workers(job, count, nanoseconds), count, estimate_column, at));
    } else {
        for (size_t j = 0; j < count; j++)
            FDIV_TRY(estimate_column(job, at, j));
    }
    at->request.y_codes = NULL;
    fdiv_result *each = fdiv_put_record(result, "each");
    for (size_t j = 0; j < count; j++) {
        fdiv_pair pair;
        FDIV_TRY(select_column(job, paired, count, j, &pair));
        FDIV_TRY(put_information(job, &at->request, pair, &at->found[j],
                                 fdiv_put_record(each, at->read.x_names[j])));
    }
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

static fdiv_status run_information(fdiv_job *job, const fdiv_options *options, void *samples,
                                   fdiv_result *result)
{
    information_job at = {.request.options = options};
    FDIV_TRY(fdiv_check_ratio_options(job, options, "mi", &at.request.divergences));
    FDIV_TRY(fdiv_read_variables(job, options, samples, &at.read));
    at.request.x_width = at.read.widths[FDIV_X];
    at.request.y_width = at.read.widths[FDIV_Y];
    size_t count = options->each ? at.request.x_width : 1;
    at.found = FDIV_NEW(job, fdiv_information, count);
    for (size_t j = 0; j < count; j++)
        at.found[j].intervals = FDIV_NEW(job, fdiv_interval_estimate, at.request.divergences.count);
    if (options->each)
        return estimate_each(job, &at, result);
    FDIV_TRY(fdiv_estimate_information(job, &at.request, &at.read.paired, at.found));
    return put_information(job, &at.request, at.read.paired, at.found, result);
}

fdiv_status fdiv_conditional_information(const fdiv_sample *x, const fdiv_sample *y,
                                         const fdiv_sample *z, const fdiv_options *options,
                                         fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", run_information,
                               (const fdiv_sample *[]){x, y, z}, result, error);
}

fdiv_status fdiv_mutual_information(const fdiv_sample *x, const fdiv_sample *y,
                                    const fdiv_options *options, fdiv_result **result,
                                    fdiv_error *error)
{
    return fdiv_conditional_information(x, y, NULL, options, result, error);
}
