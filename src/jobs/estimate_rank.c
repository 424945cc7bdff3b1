/* The methods `rank` and `sliced`. */
#include "jobs/input.h"
#include "jobs/method.h"
#include "rank/bounds.h"
#include "rank/column.h"
#include "rank/sliced.h"

#include <math.h>

typedef struct {
    fdiv_rank_summary summary;
    size_t slices; /* 0 for `rank` */
} rank_details;

static fdiv_rank_settings settings_of(const fdiv_method_input *input)
{
    const fdiv_options *options = input->options;
    return (fdiv_rank_settings){input->divergences,   input->order,        options->exact,
                                options->extrapolate, options->confidence, 1 - options->confidence};
}

static fdiv_status set_estimates(fdiv_job *job, const fdiv_method_input *input, rank_details found,
                                 fdiv_method_estimate *estimates)
{
    rank_details *details = FDIV_NEW(job, rank_details, 1);
    *details = found;
    for (size_t i = 0; i < input->divergences.count; i++) {
        const fdiv_divergence *divergence = &input->divergences.items[i];
        const fdiv_rank_estimate *own = &found.summary.estimates[i];
        fdiv_interval_estimate interval = own->figures;
        interval.at_least = own->diverges && interval.low > 0;
        estimates[i] = (fdiv_method_estimate){interval, found.summary.order, 0, details};
        if (found.slices && !isinf(interval.value))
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
    const fdiv_pair *pair = input->pair;
    FDIV_TRY(fdiv_need_one_column(job, fdiv_input_width((fdiv_input){pair, input->profiles})));
    fdiv_rank_settings settings = settings_of(input);
    rank_details found = {0};
    if (input->profiles) {
        FDIV_TRY(fdiv_summarise_binned(job, &settings, input->profiles->columns, &found.summary));
    } else {
        fdiv_stage(job, "ranking", pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows);
        FDIV_TRY(fdiv_summarise_column(job, &settings, pair, 0, &found.summary));
    }
    return set_estimates(job, input, found, estimates);
}

static fdiv_status slice_rows(fdiv_job *job, const fdiv_method_input *input, rank_details *found)
{
    const fdiv_pair *pair = input->pair;
    fdiv_rank_settings settings = settings_of(input);
    fdiv_projection projection;
    FDIV_TRY(fdiv_projection_choose(
        job, pair, fdiv_projection_asked(input->options, FDIV_SCALE_REFERENCE, settings.exact),
        &projection));
    found->slices = projection.count;
    fdiv_stage(job, "slicing",
               (pair->side[FDIV_P].rows + pair->side[FDIV_Q].rows) * projection.count);
    return fdiv_summarise_slices(job, &settings, pair, &projection, &found->summary);
}

static fdiv_status slice_counts(fdiv_job *job, const fdiv_method_input *input, rank_details *found)
{
    const fdiv_binned_directions *directions = &input->profiles->directions;
    fdiv_rank_settings settings = settings_of(input);
    FDIV_TRY(fdiv_need_directions(job, directions));
    size_t slices = found->slices = directions->count;
    if (input->options->slices && input->options->slices != slices && slices > 1)
        return FDIV_FAIL(job->error, FDIV_BAD_OPTION,
                         "the profile has %zu directions, which is not `slices`", slices);
    if (slices > 1 && (!directions->watched[FDIV_P].sample.rows.count ||
                       !directions->watched[FDIV_Q].sample.rows.count))
        FDIV_TRY(fdiv_note(job, "a profile without a row sample cannot show how directions vary "
                                "together, so its part of the interval is wider than it need be"));
    return fdiv_summarise_directions(job, &settings, &input->profiles->units, directions,
                                     &found->summary);
}

static fdiv_status estimate_by_slices(fdiv_job *job, const fdiv_method_input *input,
                                      fdiv_method_estimate *estimates)
{
    rank_details found = {0};
    FDIV_TRY((input->profiles ? slice_counts : slice_rows)(job, input, &found));
    return set_estimates(job, input, found, estimates);
}

static fdiv_status put_bounds(fdiv_job *job, const fdiv_method_input *input,
                              const fdiv_divergence *divergence, size_t order, fdiv_result *record)
{
    const fdiv_units *units = fdiv_input_units((fdiv_input){input->pair, input->profiles});
    fdiv_rank_bounds bounds = {.lipschitz = INFINITY};
    if (order && !input->options->extrapolate && !divergence->is_renyi &&
        fdiv_rows_are_independent(units))
        FDIV_TRY(fdiv_bound_rank_error(
            job, divergence, order, (size_t[]){units->side[FDIV_P].rows, units->side[FDIV_Q].rows},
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
    if (!details->summary.order) {
        fdiv_put_text(record, "estimand", "the divergence between the shares of the categories");
        return;
    }
    fdiv_put_text(record, "estimand",
                  options->extrapolate
                      ? "2 D^(2K) - D^(K) at K = %zu%s, which is close to the divergence where the "
                        "density ratio is smooth"
                      : "the rank divergence D^(K) at K = %zu%s, which never exceeds the "
                        "divergence itself",
                  details->summary.order,
                  !details->slices ? ""
                  : options->own_directions.values
                      ? ", as a mean over the given directions"
                      : ", as a mean over all directions of the scaled columns");
}

static fdiv_status put_details(fdiv_job *job, const fdiv_method_input *input, size_t index,
                               const fdiv_method_estimate *estimate, fdiv_result *record)
{
    const fdiv_divergence *divergence = &input->divergences.items[index];
    const rank_details *details = estimate->details;
    const fdiv_rank_summary *summary = &details->summary;
    fdiv_put_number(record, "plugin",
                    fdiv_divergence_show(divergence, summary->estimates[index].plugin));
    put_estimand(record, input->options, details);
    if (summary->order) {
        fdiv_put_count(record, "order", summary->order);
        fdiv_put_array(record, "histogram", summary->histogram, summary->order + 1);
    } else {
        fdiv_put_nothing(record, "order");
        fdiv_put_nothing(record, "histogram");
    }
    FDIV_TRY(put_bounds(job, input, divergence, summary->order, record));
    if (details->slices) {
        fdiv_put_count(record, "slices", details->slices);
        fdiv_put_number(record, "directions_error", estimate->directions_error);
    }
    return FDIV_OK;
}

const fdiv_method fdiv_method_rank = {"rank", estimate_by_rank, put_details};
const fdiv_method fdiv_method_sliced = {"sliced", estimate_by_slices, put_details};
