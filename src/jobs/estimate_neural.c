/* The method `neural`. */
#include "jobs/method.h"
#include "neural/neural.h"

static fdiv_status estimate_by_network(fdiv_job *job, const fdiv_method_input *input,
                                       fdiv_method_estimate *estimates)
{
    fdiv_neural_estimate *own = FDIV_NEW(job, fdiv_neural_estimate, input->divergences.count);
    if (!own)
        return FDIV_NO_MEMORY;
    FDIV_TRY(fdiv_estimate_by_network(job, input->options, input->pair, input->divergences, own));
    for (size_t i = 0; i < input->divergences.count; i++)
        estimates[i] = (fdiv_method_estimate){.interval = own[i].interval, .details = &own[i]};
    return FDIV_OK;
}

static void put_settings(fdiv_result *record, const fdiv_neural_estimate *own)
{
    const fdiv_objective *objective = &own->objective;
    fdiv_put_count(record, "width", own->class.shape.width);
    fdiv_put_number(record, "weight_limit", own->class.offset);
    fdiv_put_text(record, "activation", own->class.shape.relu ? "relu" : "sigmoid");
    fdiv_put_text(record, "objective",
                  objective->donsker_varadhan                  ? "donsker_varadhan"
                  : objective->loss.kind == FDIV_LOSS_LOGISTIC ? "logistic"
                                                               : "dual");
    if (objective->loss.kind == FDIV_LOSS_HELLINGER)
        fdiv_put_number(record, "truncation", 1 - objective->high);
    fdiv_put_number(record, "holdout", own->holdout);
    fdiv_put_count(record, "networks", own->networks);
    fdiv_put_count(record, "epochs", own->epochs);
    fdiv_put_count(record, "batch", own->batch);
}

static void put_guarantees(fdiv_result *record, const fdiv_neural_estimate *own)
{
    if (own->has_bound) {
        fdiv_result *bounds = fdiv_put_record(record, "bounds");
        fdiv_put_number(bounds, "mean_error", own->bound.mean_error);
        fdiv_put_number(bounds, "deviation", own->bound.deviation);
        fdiv_put_flag(bounds, "vacuous", own->bound.vacuous);
    } else {
        fdiv_put_nothing(record, "bounds");
    }
    if (own->rate.formula) {
        fdiv_result *rate = fdiv_put_record(record, "rate");
        fdiv_put_text(rate, "formula", "%s", own->rate.formula);
        fdiv_put_number(rate, "value", own->rate.value);
        fdiv_put_flag(rate, "up_to_constant", true);
        fdiv_put_text(rate, "assumes", "%s", own->rate.assumption);
    } else {
        fdiv_put_nothing(record, "rate");
    }
}

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    (void)job, (void)input, (void)index;
    const fdiv_neural_estimate *own = estimate->details;
    fdiv_put_text(record, "estimand",
                  "as much of the divergence as a network of %zu units can show, measured on %s",
                  own->class.shape.width,
                  own->holdout > 0 ? "held-out rows" : "the rows that it was trained on");
    put_settings(record, own);
    put_guarantees(record, own);
    return FDIV_OK;
}

const fdiv_method fdiv_method_neural = {"neural", estimate_by_network, put_details};
