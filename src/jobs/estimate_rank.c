/* The methods `rank` and `sliced`. */
#include "jobs/input.h"
#include "jobs/method.h"
#include "jobs/rank_histogram.h"
#include "rank/bounds.h"
#include "rank/rank.h"

#include <math.h>

typedef struct {
    fdiv_rank_result result;
    bool is_sliced;
} rank_details;

static fdiv_status rank_column(fdiv_job *job, const fdiv_method_input *input,
                               const fdiv_rank_settings *settings, fdiv_rank_result *result)
{
    const fdiv_pair *pair = input->pair;
    FDIV_TRY(fdiv_need_one_column(job, fdiv_input_width((fdiv_input){pair, input->profiles})));
    if (input->profiles)
        return fdiv_rank_binned(job, settings, input->profiles->columns, result);
    fdiv_stage(job, "ranking", fdiv_pooled_rows(pair));
    return fdiv_rank_column(job, settings, pair, 0, result);
}

static fdiv_status slice(fdiv_job *job, const fdiv_method_input *input,
                         const fdiv_rank_settings *settings, fdiv_rank_result *result)
{
    const fdiv_pair *pair = input->pair;
    if (!input->profiles) {
        fdiv_projection projection;
        FDIV_TRY(fdiv_projection_choose(job, pair, input->options, FDIV_SCALE_REFERENCE,
                                        settings->exact, &projection));
        fdiv_stage(job, "slicing", fdiv_pooled_rows(pair) * projection.count);
        return fdiv_rank_slices(job, settings, pair, &projection, result);
    }
    const fdiv_views *directions = &input->profiles->directions;
    FDIV_TRY(fdiv_need_directions(job, directions));
    size_t slices = directions->count;
    if (input->options->slices && input->options->slices != slices && slices > 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the profile has %zu directions, which is not `slices`", slices);
    if (slices > 1 &&
        (!directions->sample[FDIV_P].rows.count || !directions->sample[FDIV_Q].rows.count))
        FDIV_TRY(fdiv_note(job, "a profile without a row sample cannot show how directions vary "
                                "together, so its part of the interval is wider than it need be"));
    return fdiv_rank_directions(job, settings, &input->profiles->units, directions, result);
}

static fdiv_status estimate_by(fdiv_job *job, const fdiv_method_input *input, bool is_sliced,
                               fdiv_method_estimate *estimates)
{
    const fdiv_options *options = input->options;
    fdiv_rank_settings settings = {.divergences = input->divergences,
                                   .order = input->order,
                                   .exact = options->exact,
                                   .extrapolate = options->extrapolate,
                                   .confidence = options->confidence,
                                   .bound_risk = 1 - options->confidence};
    rank_details *details = FDIV_NEW(job, rank_details, 1);
    details->is_sliced = is_sliced;
    FDIV_TRY((is_sliced ? slice : rank_column)(job, input, &settings, &details->result));
    for (size_t i = 0; i < input->divergences.count; i++) {
        const fdiv_divergence *divergence = &input->divergences.items[i];
        const fdiv_rank_estimate *own = &details->result.estimates[i];
        fdiv_interval_estimate interval = own->interval;
        estimates[i] = (fdiv_method_estimate){interval, details->result.order, .details = details};
        if (is_sliced && !isinf(interval.value))
            estimates[i].directions_error =
                fdiv_divergence_show(divergence, interval.value + own->views_error) -
                fdiv_divergence_show(divergence, interval.value);
        if (own->diverges)
            FDIV_TRY(fdiv_note(job,
                               "one side lacks a category, so %s may be infinite: the value counts "
                               "half a row there",
                               divergence->name));
    }
    return FDIV_OK;
}

static fdiv_status estimate_by_rank(fdiv_job *job, const fdiv_method_input *input,
                                    fdiv_method_estimate *estimates)
{
    return estimate_by(job, input, false, estimates);
}

static fdiv_status estimate_by_slices(fdiv_job *job, const fdiv_method_input *input,
                                      fdiv_method_estimate *estimates)
{
    return estimate_by(job, input, true, estimates);
}

static fdiv_status put_bounds(fdiv_job *job, const fdiv_method_input *input,
                              const fdiv_divergence *divergence, size_t order, fdiv_result *record)
{
    const fdiv_units *units = fdiv_input_units((fdiv_input){input->pair, input->profiles});
    fdiv_rank_bounds bounds = {.lipschitz = INFINITY};
    if (order && !input->options->extrapolate && !divergence->is_renyi &&
        fdiv_rows_are_independent(units))
        FDIV_TRY(fdiv_bound_rank_error(job, divergence, order, units,
                                       1 - input->options->confidence, &bounds));
    if (isinf(bounds.lipschitz)) {
        fdiv_put_nothing(record, "bounds");
        return FDIV_OK;
    }
    fdiv_result *fields = fdiv_put_record(record, "bounds");
    fdiv_put_number(fields, "lipschitz", bounds.lipschitz);
    fdiv_put_number(fields, "mean_error", bounds.mean_error);
    fdiv_put_number(fields, "deviation", bounds.deviation);
    fdiv_put_flag(fields, "vacuous", bounds.vacuous);
    return FDIV_OK;
}

static void put_estimand(fdiv_result *record, const fdiv_options *options,
                         const rank_details *details)
{
    if (!details->result.order) {
        fdiv_put_text(record, "estimand", "the divergence between the shares of the categories");
        return;
    }
    fdiv_put_text(record, "estimand",
                  options->extrapolate
                      ? "2 D^(2K) - D^(K) at K = %zu%s, which is close to the divergence where the "
                        "density ratio is smooth"
                      : "the rank divergence D^(K) at K = %zu%s, which never exceeds the "
                        "divergence itself",
                  details->result.order,
                  !details->is_sliced ? ""
                  : options->own_directions.values
                      ? ", as a mean over the given directions"
                      : ", as a mean over all directions of the scaled columns");
}

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    const fdiv_divergence *divergence = &input->divergences.items[index];
    const rank_details *details = estimate->details;
    const fdiv_rank_result *result = &details->result;
    fdiv_put_number(record, "plugin",
                    fdiv_divergence_show(divergence, result->estimates[index].plugin));
    put_estimand(record, input->options, details);
    fdiv_put_rank_histogram(record, result->order, result->histogram);
    FDIV_TRY(put_bounds(job, input, divergence, result->order, record));
    if (details->is_sliced) {
        fdiv_put_count(record, "slices", result->views);
        fdiv_put_number(record, "directions_error", estimate->directions_error);
    }
    return FDIV_OK;
}

const fdiv_method fdiv_method_rank = {"rank", estimate_by_rank, put_details};
const fdiv_method fdiv_method_sliced = {"sliced", estimate_by_slices, put_details};
