#include "jobs/estimate.h"

#include "base/numeric.h"
#include "jobs/conditional.h"
#include "jobs/frontier.h"

void fdiv_put_estimate(fdiv_result *record, const fdiv_divergence *divergence,
                       fdiv_interval_estimate estimate)
{
    fdiv_put_number(record, "value", fdiv_divergence_show(divergence, estimate.value));
    fdiv_result *interval = fdiv_put_list(record, "interval");
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, estimate.low));
    fdiv_put_number(interval, NULL, fdiv_divergence_show(divergence, estimate.high));
    if (isnan(estimate.lower_bound))
        fdiv_put_nothing(record, "lower_bound");
    else
        fdiv_put_number(record, "lower_bound",
                        fdiv_divergence_show(divergence, estimate.lower_bound));
}

fdiv_status fdiv_put_estimates(fdiv_job *job, const fdiv_method *method,
                               const fdiv_method_input *input,
                               const fdiv_method_estimate *estimates, const fdiv_curve *curves,
                               fdiv_result *result)
{
    for (size_t i = 0; i < input->divergences.count; i++) {
        const fdiv_divergence *divergence = &input->divergences.items[i];
        fdiv_result *record =
            input->divergences.several ? fdiv_put_record(result, divergence->name) : result;
        fdiv_put_text(record, "divergence", "%s", divergence->name);
        fdiv_put_text(record, "method", "%s", method->name);
        fdiv_put_estimate(record, divergence, estimates[i].interval);
        fdiv_put_flag(record, "at_least", estimates[i].interval.at_least);
        fdiv_put_flag(record, "model_based", estimates[i].interval.model_based);
        FDIV_TRY(method->put_details(job, input, i, &estimates[i], record));
        if (estimates[i].frontier)
            fdiv_put_frontier(record, estimates[i].frontier);
        if (curves)
            fdiv_put_curve(record, input->options, curves, i);
        fdiv_put_number(record, "confidence", input->options->confidence);
        fdiv_put_input(record, (fdiv_input){input->pair, input->profiles});
        fdiv_put_notes(record, job);
    }
    return FDIV_OK;
}

/* The option table has checked the name. */
static const fdiv_method *method_named(const char *name)
{
    static const fdiv_method *const methods[] = {&fdiv_method_auto, &fdiv_method_rank,
                                                 &fdiv_method_sliced, &fdiv_method_neural};
    size_t i = 0;
    while (strcmp(name, methods[i]->name) != 0)
        i++;
    return methods[i];
}

/* From profiles, the rank methods take the counts and the others the row sample. */
static fdiv_status read_input(fdiv_job *job, const fdiv_method *method, const fdiv_samples *samples,
                              fdiv_method_input *input)
{
    bool is_rank = method == &fdiv_method_rank || method == &fdiv_method_sliced;
    const fdiv_options *options = input->options;
    /* A few duplicates matter only to a critic that is evaluated on held-out rows. */
    bool holds_out =
        !is_rank && (options->is_set.holdout ? options->holdout > 0 : !options->preset);
    fdiv_input_settings settings = {.effort =
                                        holds_out ? FDIV_SEARCH_THOROUGHLY : FDIV_SEARCH_QUICKLY,
                                    .wants_directions = method == &fdiv_method_sliced,
                                    .wants_as_data = is_rank};
    fdiv_input read;
    FDIV_TRY(fdiv_read_input(job, samples, options, settings, &read));
    input->pair = read.pair;
    input->profiles = is_rank ? read.profiles : NULL;
    for (int side = 0; read.profiles && !is_rank && side < FDIV_SIDES; side++) {
        const char *label = read.profiles->labels[side];
        size_t kept = read.profiles->sample_rows[side], all = read.profiles->units.side[side].rows;
        if (kept == 0)
            return FDIV_FAIL(job->error, FDIV_BAD_INPUT,
                             "%s needs rows, and the profile %s has none: set `method` to sliced "
                             "or rank, or make the profile with a row `sample`",
                             method->name, label);
        if (kept < all)
            FDIV_TRY(fdiv_note(job, "%s is a profile of %zu rows, and only its row sample is used",
                               label, all));
    }
    return FDIV_OK;
}

/* The frontier needs js, which is estimated after the divergences that were asked for. */
static fdiv_status append_js(fdiv_job *job, fdiv_divergences *divergences)
{
    fdiv_divergence *items = FDIV_NEW(job, fdiv_divergence, divergences->count + 1);
    divergences->items = memcpy(items, divergences->items, divergences->count * sizeof *items);
    return fdiv_divergence_named(job, "js", &items[divergences->count++]);
}

static fdiv_status add_frontier(fdiv_job *job, const fdiv_method_input *input,
                                fdiv_method_estimate *estimates)
{
    const fdiv_method_estimate *js = &estimates[input->divergences.count];
    fdiv_frontier *frontier = NULL;
    FDIV_TRY(
        fdiv_find_frontier(job, js->details, js->interval, input->options->confidence, &frontier));
    for (size_t i = 0; i < input->divergences.count; i++)
        estimates[i].frontier = frontier;
    return FDIV_OK;
}

static fdiv_status run_estimate(fdiv_job *job, const fdiv_options *options, void *samples,
                                fdiv_result *result)
{
    const fdiv_method *method = method_named(options->method);
    fdiv_method_input input = {.options = options, .order = options->order};
    FDIV_TRY(fdiv_options_check(options, method->name, job->error));
    FDIV_TRY(fdiv_divergences_chosen(job, options, &input.divergences));
    if (options->frontier && options->given.count)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "`frontier` does not go with `given`");
    FDIV_TRY(read_input(job, method, samples, &input));
    if (options->given.count) {
        FDIV_TRY(fdiv_mark_given(job, options, &input.pair));
        method = &fdiv_method_given;
    }

    fdiv_method_input all = input;
    FDIV_TRY(options->frontier ? append_js(job, &all.divergences) : FDIV_OK);
    fdiv_method_estimate *estimates = FDIV_NEW(job, fdiv_method_estimate, all.divergences.count);
    FDIV_TRY(method->estimate(job, &all, estimates));
    fdiv_curve *curves = NULL;
    if (options->curve || options->is_set.half_width)
        FDIV_TRY(fdiv_trace_curves(job, method, &input, estimates, &curves));
    /* After the curve, which is about the rows: more of them would not settle the reading. */
    FDIV_TRY(fdiv_method_cover_readings(job, method, &all, estimates));
    FDIV_TRY(options->frontier ? add_frontier(job, &input, estimates) : FDIV_OK);
    return fdiv_put_estimates(job, method, &input, estimates, curves, result);
}

fdiv_status fdiv_estimate(const fdiv_sample *p, const fdiv_sample *q, const fdiv_options *options,
                          fdiv_result **result, fdiv_error *error)
{
    return fdiv_run_for_result(options, "estimate", run_estimate, &(fdiv_samples){p, q}, result,
                               error);
}
