#include "jobs/estimate_ratio.h"

#include "density/estimate.h"
#include "jobs/estimate.h"

fdiv_status fdiv_ratio_intervals(fdiv_job *job, const fdiv_method_input *input,
                                 const fdiv_ratio_fit *fit, fdiv_interval_estimate *intervals)
{
    for (size_t i = 0; i < input->divergences.count; i++)
        FDIV_TRY(fdiv_ratio_estimate(job, fit, &input->divergences.items[i],
                                     input->options->confidence, false, &intervals[i]));
    return fdiv_estimate_by_models(job, fit, input->divergences, input->options->confidence,
                                   intervals);
}

static fdiv_status estimate_by_ratio(fdiv_job *job, const fdiv_method_input *input,
                                     fdiv_method_estimate *estimates)
{
    fdiv_ratio_fit *fit = NULL;
    fdiv_interval_estimate *intervals =
        FDIV_NEW(job, fdiv_interval_estimate, input->divergences.count);
    FDIV_TRY(fdiv_fit_ratio(job, input->pair, NULL, &fit));
    FDIV_TRY(fdiv_ratio_intervals(job, input, fit, intervals));
    for (size_t i = 0; i < input->divergences.count; i++)
        estimates[i] = (fdiv_method_estimate){.interval = intervals[i], .details = fit};
    return FDIV_OK;
}

void fdiv_put_learners(fdiv_result *record, const fdiv_ratio_fit *fit)
{
    fdiv_result *learners = fdiv_put_record(record, "learners");
    const double *weights = fit->ensemble.full.stack.weights;
    for (size_t l = 0; l < FDIV_LEARNERS; l++)
        if (weights[l] > 0)
            fdiv_put_number(learners, fdiv_learners[l].name, weights[l]);
}

void fdiv_put_model_failure(fdiv_result *record, const fdiv_interval_estimate *estimate)
{
    if (estimate->model_failure)
        fdiv_put_text(record, "model_failure", "%s", estimate->model_failure);
    else
        fdiv_put_nothing(record, "model_failure");
}

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    (void)job, (void)input, (void)index;
    const fdiv_ratio_fit *fit = estimate->details;
    fdiv_put_learners(record, fit);
    fdiv_put_model_failure(record, &estimate->interval);
    fdiv_put_text(
        record, "estimand",
        "the divergence of the current data from the reference, over all compared columns "
        "together");
    return FDIV_OK;
}

const fdiv_method fdiv_method_auto = {"auto", estimate_by_ratio, put_details};

fdiv_status fdiv_check_ratio_options(fdiv_job *job, const fdiv_options *options, const char *use,
                                     fdiv_divergences *divergences)
{
    if (strcmp(options->method, fdiv_method_auto.name) != 0)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION, "only `method` auto fits a density ratio");
    FDIV_TRY(fdiv_options_check(options, use, job->error));
    return fdiv_divergences_chosen(job, options, divergences);
}

fdiv_status fdiv_put_ratio_estimates(fdiv_job *job, const fdiv_method_input *input,
                                     const fdiv_ratio_fit *fit, const fdiv_pair *read,
                                     fdiv_estimator *refit, const void *context,
                                     fdiv_result *result)
{
    size_t count = input->divergences.count;
    fdiv_interval_estimate *intervals = FDIV_NEW(job, fdiv_interval_estimate, count);
    fdiv_method_estimate *estimates = FDIV_NEW(job, fdiv_method_estimate, count);
    FDIV_TRY(fdiv_ratio_intervals(job, input, fit, intervals));
    FDIV_TRY(fdiv_cover_other_readings(job, (fdiv_input){.pair = read}, refit, context, count,
                                       intervals));
    for (size_t i = 0; i < count; i++)
        estimates[i] = (fdiv_method_estimate){.interval = intervals[i], .details = fit};
    return fdiv_put_estimates(job, &fdiv_method_auto, input, estimates, NULL, result);
}
