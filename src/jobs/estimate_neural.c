/* The method `neural`. */
#include "jobs/method.h"
#include "neural/neural.h"

static bool is(const char *choice, const char *word)
{
    return choice && strcmp(choice, word) == 0;
}

static fdiv_neural_settings settings_of(const fdiv_options *options)
{
    fdiv_neural_preset preset = is(options->preset, "experiment") ? FDIV_PRESET_EXPERIMENT
                                : is(options->preset, "bound")    ? FDIV_PRESET_BOUND
                                : is(options->preset, "barron")   ? FDIV_PRESET_BARRON
                                : options->preset                 ? FDIV_PRESET_CONSISTENT
                                                                  : FDIV_PRESET_NONE;
    double holdout = preset && !options->is_set.holdout ? 0 : options->holdout;
    bool theorem_truncates = preset > FDIV_PRESET_EXPERIMENT && !options->is_set.truncation;
    return (fdiv_neural_settings){.preset = preset,
                                  .relu = is(options->activation, "relu"),
                                  .dual = options->objective ? !is(options->objective, "logistic")
                                                             : holdout == 0 || preset,
                                  .donsker_varadhan = is(options->objective, "donsker_varadhan"),
                                  .width = options->width,
                                  .batch = options->batch,
                                  .epochs = options->epochs,
                                  .weight_limit = options->weight_limit,
                                  .learning_rate = options->learning_rate,
                                  .truncation = theorem_truncates ? 0 : options->truncation,
                                  .holdout = holdout,
                                  .confidence = options->confidence};
}

/* Refuses settings that contradict each other or the divergence. */
static fdiv_status check(const fdiv_neural_settings *settings, const char *preset,
                         const fdiv_divergence *divergence, fdiv_error *error)
{
    fdiv_family family = divergence->family;
    if (family == FDIV_F_OWN)
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "the caller's own f needs `method` rank or sliced, not neural");
    if (settings->donsker_varadhan && family != FDIV_F_kl)
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`objective` donsker_varadhan estimates kl, not %s", divergence->name);
    if (settings->preset > FDIV_PRESET_EXPERIMENT && !fdiv_has_neural_theorem(family))
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`preset` %s covers kl, chi2 and hellinger2, not %s", preset,
                         divergence->name);
    if (settings->preset == FDIV_PRESET_BARRON && settings->weight_limit == 0)
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`preset` barron needs the best critic's Barron norm as `weight_limit`");
    if (settings->preset == FDIV_PRESET_CONSISTENT && settings->weight_limit > 0)
        return FDIV_FAIL(error, FDIV_BAD_OPTION,
                         "`preset` consistent limits every weight to 1: drop `weight_limit`");
    return FDIV_OK;
}

static fdiv_status estimate_by_network(fdiv_job *job, const fdiv_method_input *input,
                                       fdiv_method_estimate *estimates)
{
    fdiv_neural_settings settings = settings_of(input->options);
    for (size_t i = 0; i < input->divergences.count; i++)
        FDIV_TRY(
            check(&settings, input->options->preset, &input->divergences.items[i], job->error));
    fdiv_neural_estimate *own = FDIV_NEW(job, fdiv_neural_estimate, input->divergences.count);
    FDIV_TRY(fdiv_estimate_by_network(job, &settings, input->pair, input->divergences, own));
    for (size_t i = 0; i < input->divergences.count; i++)
        estimates[i] = (fdiv_method_estimate){.interval = own[i].interval, .details = &own[i]};
    return FDIV_OK;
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
                  "as much of the divergence as a network of %zu neurons can show, measured on %s",
                  own->class.shape.width,
                  own->plan.holdout > 0 ? "held-out rows" : "the rows that it was trained on");
    const fdiv_objective *objective = &own->plan.objective;
    fdiv_put_count(record, "width", own->class.shape.width);
    fdiv_put_number(record, "weight_limit", own->class.offset);
    fdiv_put_text(record, "activation", own->class.shape.relu ? "relu" : "sigmoid");
    fdiv_put_text(record, "objective",
                  objective->donsker_varadhan                  ? "donsker_varadhan"
                  : objective->loss.kind == FDIV_LOSS_LOGISTIC ? "logistic"
                                                               : "dual");
    if (objective->loss.kind == FDIV_LOSS_HELLINGER)
        fdiv_put_number(record, "truncation", 1 - objective->high);
    fdiv_put_number(record, "holdout", own->plan.holdout);
    fdiv_put_count(record, "networks", own->networks);
    fdiv_put_count(record, "epochs", own->epochs);
    fdiv_put_count(record, "batch", own->plan.batch);
    put_guarantees(record, own);
    return FDIV_OK;
}

const fdiv_method fdiv_method_neural = {"neural", estimate_by_network, put_details};
