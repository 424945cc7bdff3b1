/* The job of mutual information: for X as a whole, or for each of its columns. */

#include "base/parallel.h"
#include "jobs/estimate.h"
#include "jobs/information_input.h"
#include "jobs/information_methods.h"

typedef struct {
    fdiv_variables read;
    fdiv_information_request request;
    fdiv_information *found;  /* for each column of X, or just one */
    fdiv_shared_state *notes; /* for each column, since parallel tasks cannot add to the job's */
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

/* One column of X with the columns after X, of which `columns` has the names. */
static fdiv_status select_column(fdiv_job *job, const fdiv_variables *read,
                                 const fdiv_column *columns, size_t column, fdiv_pair *pair)
{
    const fdiv_table *from = read->paired.side;
    size_t x_width = read->widths[FDIV_X];
    *pair = read->paired;
    pair->width -= x_width - 1;
    pair->columns = FDIV_NEW(job, fdiv_column, pair->width);
    FDIV_TRY(fdiv_table_new(job, from->label, from->rows, pair->width, pair->side));
    pair->side->in_time_order = from->in_time_order;
    for (size_t k = 0; k < pair->width; k++) {
        size_t j = k ? x_width + k - 1 : column;
        pair->columns[k] = columns[j];
        pair->side->values[k] = from->values[j];
        pair->side->missing[k] = from->missing[j];
    }
    return FDIV_OK;
}

/* Each column has its own units, as if it were alone, and so its own notes. */
static fdiv_status estimate_column(fdiv_job *job, void *context, size_t column)
{
    const information_job *at = context;
    fdiv_arena mark = job->arena;
    fdiv_shared_state *shared = job->shared;
    fdiv_pair pair;
    FDIV_TRY(select_column(job, &at->read, at->read.paired.columns, column, &pair));
    at->notes[column].stage = "finding the units";
    job->shared = &at->notes[column];
    fdiv_status status =
        fdiv_decide_paired_units(job, at->request.options, 1, at->read.has_repeats, &pair);
    job->shared = shared;
    FDIV_TRY(status);
    FDIV_TRY(fdiv_estimate_information(job, &at->request, &pair, &at->found[column]));
    fdiv_arena_rewind(&job->arena, mark);
    return fdiv_advance(job, fdiv_is_bivariate(&pair));
}

static fdiv_status estimate_columns(fdiv_job *job, information_job *at)
{
    const fdiv_pair *paired = &at->read.paired;
    size_t count = at->read.widths[FDIV_X];
    bool are_bivariate = paired->width == count + 1;
    if (are_bivariate) {
        fdiv_codes *y_codes = FDIV_NEW(job, fdiv_codes, 1);
        FDIV_TRY(fdiv_codes_of(job, paired, count, y_codes));
        at->request.y_codes = y_codes;
        fdiv_stage(job, "estimating each column", count);
    }
    if (are_bivariate && !at->request.options->function) {
        double nanoseconds = 300 * (double)count * (double)paired->side->rows;
        return fdiv_parallel(job, fdiv_workers(job, count, nanoseconds), count, estimate_column,
                             at);
    }
    for (size_t j = 0; j < count; j++)
        FDIV_TRY(estimate_column(job, at, j));
    return FDIV_OK;
}

/* A column's record has the job's notes and its own. The result as a whole has the first few. */
static fdiv_status put_columns(fdiv_job *job, const information_job *at, fdiv_result *result)
{
    enum { MOST_NOTES = 20 };
    size_t count = at->read.widths[FDIV_X], common = job->shared->note_count;
    const fdiv_column *columns = at->read.paired.columns;
    fdiv_result *each = fdiv_put_record(result, "each");
    for (size_t j = 0; j < count; j++) {
        fdiv_pair pair;
        for (size_t k = 0; k < at->notes[j].note_count; k++)
            FDIV_TRY(fdiv_note(job, "%s", at->notes[j].notes[k]));
        FDIV_TRY(select_column(job, &at->read, at->read.prefixed, j, &pair));
        FDIV_TRY(put_information(job, &at->request, pair, &at->found[j],
                                 fdiv_put_record(each, columns[j].name)));
        job->shared->note_count = common;
    }
    for (size_t j = 0; j < count && job->shared->note_count < common + MOST_NOTES; j++)
        for (size_t k = 0; k < at->notes[j].note_count; k++)
            FDIV_TRY(fdiv_note(job, "for '%s', %s", columns[j].name, at->notes[j].notes[k]));
    fdiv_put_notes(result, job);
    return FDIV_OK;
}

static fdiv_status estimate_each(fdiv_job *job, information_job *at, fdiv_result *result)
{
    FDIV_TRY(fdiv_find_whole_duplicates(job, at->request.options, &at->read));
    at->notes = FDIV_NEW(job, fdiv_shared_state, at->read.widths[FDIV_X]);
    at->request.x_width = 1;
    fdiv_status status = estimate_columns(job, at);
    if (status == FDIV_OK)
        status = put_columns(job, at, result);
    for (size_t j = 0; j < at->read.widths[FDIV_X]; j++)
        fdiv_arena_free(&at->notes[j].notes_arena);
    return status;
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
    FDIV_TRY(fdiv_decide_paired_units(job, options, at.request.x_width, at.read.has_repeats,
                                      &at.read.paired));
    FDIV_TRY(fdiv_estimate_information(job, &at.request, &at.read.paired, at.found));
    at.read.paired.columns = at.read.prefixed;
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
