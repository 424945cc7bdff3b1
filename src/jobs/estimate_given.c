/* The method `auto`, given some columns. */
#include "conditional/estimate.h"
#include "jobs/conditional.h"
#include "jobs/estimate_ratio.h"

static fdiv_status estimate_given(fdiv_job *job, const fdiv_method_input *input,
                                  fdiv_method_estimate *estimates)
{
    fdiv_conditional_fit *fit = FDIV_NEW(job, fdiv_conditional_fit, 1);
    double confidence = input->options->confidence;
    FDIV_TRY(fdiv_fit_conditional(job, input->pair, confidence, fit));
    for (size_t i = 0; i < input->divergences.count; i++) {
        estimates[i].details = fit;
        FDIV_TRY(fdiv_conditional_estimate(job, fit, &input->divergences.items[i], confidence,
                                           &estimates[i].interval));
    }
    return FDIV_OK;
}

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    const fdiv_conditional_fit *fit = estimate->details;
    fdiv_put_learners(record, fit->fit);
    fdiv_put_text(
        record, "estimand",
        "the divergence of the other columns, conditional on the given ones and averaged over the "
        "current data%s",
        fit->state.balance.unsupported > 0 ? " where the reference has rows" : "");
    fdiv_put_given(record, input->pair, fit->state.outcome.outside);
    return index == 0 ? fdiv_note_given(job, &fit->state.outcome) : FDIV_OK;
}

const fdiv_method fdiv_method_given = {"auto", estimate_given, put_details};
